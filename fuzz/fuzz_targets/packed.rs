/// An input that starts as decompressed bytes do is packed, so that mutations reach the records and not only
/// the codecs.
pub fn trace_of(input: &[u8]) -> Vec<u8> {
    if !input.starts_with(b"tracy") {
        return input.into();
    }
    let mut packed = b"tr\xfdP\0\x01".to_vec();
    for block in input.chunks(1 << 16).map(lz4_flex::block::compress) {
        packed.extend((block.len() as u32).to_le_bytes());
        packed.extend(block);
    }
    packed
}
