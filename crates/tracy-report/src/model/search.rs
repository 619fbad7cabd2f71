//! The text that a user looks for.

/// Finds its text in either case. One such as `id=25` means a whole value, and so does not find `id=250`.
pub struct Search {
    text: String,
    is_value: bool,
}

impl Search {
    pub fn new(text: &str) -> Self {
        let is_value = text.contains('=') && text.ends_with(|c: char| c.is_ascii_digit());
        Self { text: text.to_lowercase(), is_value }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let is_whole = |at: usize| !text[at + self.text.len()..].starts_with(char::is_alphanumeric);
        text.match_indices(&self.text).any(|(at, _)| !self.is_value || is_whole(at))
    }
}
