//! Reading, writing and converting whole files.

mod conventions;
mod damage;
mod reference;
mod sample;
mod versions;
mod walker;

use tracy_trace::{Error, FileVersion, Record, Writer};

/// Every release that has a file layout or a version of its own in the catalog.
fn releases() -> impl Iterator<Item = FileVersion> {
    [(10, 0), (11, 0), (11, 1), (12, 0), (12, 2), (13, 0), (13, 1), (14, 0), (14, 1), (15, 0)]
        .into_iter()
        .map(|(minor, patch)| FileVersion(0, minor, patch))
}

fn write(records: &[Record], version: FileVersion) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), version).unwrap();
    records.iter().for_each(|record| writer.write_record(record.clone()).unwrap());
    writer.finish().unwrap()
}

fn read(file: &[u8]) -> Result<Vec<Record>, Error> {
    let mut records = Vec::new();
    tracy_trace::for_each(file, |record| records.push(record)).map(|_| records)
}

/// A file's decompressed bytes, by a route that shares nothing with the reader.
fn unpack(file: &[u8]) -> Vec<u8> {
    let (is_zstd, streams, mut rest) = match &file[..4] {
        b"tZst" => (true, 1, &file[4..]),
        b"tlZ\x04" => (false, 1, &file[4..]),
        _ => (file[4] == 1, usize::from(file[5]), &file[6..]),
    };
    let mut decoders: Vec<_> =
        (0..streams).map(|_| zstd::stream::write::Decoder::new(Vec::new()).unwrap()).collect();
    let mut blocks: Vec<Vec<u8>> = Vec::new();
    while let Some((size, after)) = rest.split_first_chunk() {
        let (packed, later_blocks) = after.split_at(u32::from_le_bytes(*size) as usize);
        rest = later_blocks;
        blocks.push(if is_zstd {
            use std::io::Write;
            let decoder = &mut decoders[blocks.len() % streams];
            decoder.write_all(packed).and_then(|()| decoder.flush()).unwrap();
            std::mem::take(decoder.get_mut())
        } else {
            let previous =
                blocks.len().checked_sub(streams).map_or(&[][..], |block| &blocks[block]);
            lz4_flex::block::decompress_with_dict(packed, 1 << 16, previous).unwrap()
        });
    }
    assert!(
        blocks.iter().rev().skip(1).all(|block| block.len() == 1 << 16),
        "only the last block may be short"
    );
    blocks.concat()
}

/// As [`pack`], in the container of Tracy 0.10 and before.
fn pack_old(bytes: &[u8]) -> Vec<u8> {
    [b"tlZ\x04", &pack(bytes, 1)[6..]].concat()
}

/// A file with these decompressed bytes, in LZ4 blocks that refer to the previous one of their stream.
fn pack(bytes: &[u8], streams: u8) -> Vec<u8> {
    let mut file = vec![b't', b'r', 0xFD, b'P', 0, streams];
    let blocks: Vec<_> = bytes.chunks(1 << 16).collect();
    for (position, block) in blocks.iter().enumerate() {
        let previous = position.checked_sub(streams.into()).map_or(&[][..], |block| blocks[block]);
        let packed = lz4_flex::block::compress_with_dict(block, previous);
        file.extend((packed.len() as u32).to_le_bytes());
        file.extend(packed);
    }
    file
}
