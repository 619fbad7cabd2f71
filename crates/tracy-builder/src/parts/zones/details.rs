use tracy_trace::StackId;

/// Texts added to one zone beyond this are dropped, so that a loop that adds them stays bounded.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// What few zones have, and the file calls an extra.
#[derive(Default)]
pub struct Details {
    pub stack: StackId,
    pub name: Option<Box<[u8]>>,
    pub color: u32,
    pub(super) text: Option<Vec<u8>>,
}

impl Details {
    pub fn add_text(&mut self, line: &[u8]) {
        match &mut self.text {
            Some(text) if text.len() >= MAX_TEXT_BYTES => {}
            Some(text) => {
                text.push(b'\n');
                text.extend_from_slice(line);
            }
            None => self.text = Some(line.to_vec()),
        }
    }
}
