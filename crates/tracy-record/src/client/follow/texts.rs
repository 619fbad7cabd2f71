//! The names of what a client does.

use tracy_builder::Location;

/// What the client has said is at its addresses.
pub trait Texts {
    fn text(&self, address: u64) -> Option<&[u8]>;
    fn location(&self, address: u64) -> Option<Location<&[u8]>>;
}

/// `request{id=7}` is `request`. Bevy's spans differ only in their fields, which stay.
pub fn without_fields(name: &[u8]) -> &[u8] {
    let Some(brace) = name.iter().position(|&byte| byte == b'{').filter(|_| name.ends_with(b"}"))
    else {
        return name;
    };
    let (span, fields) = name.split_at(brace);
    let is_bevys = matches!(span, b"system" | b"schedule");
    if span.is_empty() || span.ends_with(b"::") || is_bevys || !fields.contains(&b'=') {
        name
    } else {
        span
    }
}
