//! The names that `tracing-tracy` gives to spans, such as `request{id=7}`, and which of them count as one.

use std::borrow::Cow;

use crate::demangle::demangle;

/// The name of the cost centre that a zone of this name and file belongs to.
pub fn centre_name(zone_name: &str, file: &str) -> String {
    let name = without_field_styles(zone_name);
    let length = centre_key(name.as_bytes(), file.as_bytes()).len();
    demangle(&name[..length]).into_owned()
}

/// The start of a zone's name that decides its cost centre. It is cheap enough for every zone.
pub fn centre_key<'a>(zone_name: &'a [u8], file: &[u8]) -> &'a [u8] {
    let span = without_fields(zone_name);
    let fields = &zone_name[span.len()..];
    let is_named = fields.starts_with(b"{name=") || fields.starts_with(b"{\x1b[3mname\x1b[0m");
    if is_named && keeps_fields(file) { zone_name } else { span }
}

/// Bevy's spans are all called `system` or `schedule`, and told apart by their fields.
pub fn keeps_fields(file: &[u8]) -> bool {
    file.windows(4).any(|part| part == b"bevy")
}

/// `request{id=7}` is `request`.
pub fn without_fields(name: &[u8]) -> &[u8] {
    let brace = name.iter().position(|&byte| byte == b'{').unwrap_or(name.len());
    let (span, fields) = name.split_at(brace);
    let is_span = !span.is_empty() && !span.ends_with(b"::");
    if is_span && fields.ends_with(b"}") && fields.contains(&b'=') { span } else { name }
}

/// `tracing-tracy` takes a span's fields as another layer has formatted them, which may be for a terminal.
pub fn without_field_styles(name: &str) -> Cow<'_, str> {
    const STYLES: [&str; 3] = ["\x1b[3m", "\x1b[2m", "\x1b[0m"];
    if !name.ends_with('}') || !name.contains(STYLES[0]) {
        return name.into();
    }
    STYLES.iter().fold(name.to_owned(), |name, style| name.replace(style, "")).into()
}

#[test]
fn a_terminals_styles_are_no_part_of_a_name() {
    let styled = "system{\x1b[3mname\x1b[0m\x1b[2m=\x1b[0m\"audio\"}";
    assert_eq!(centre_name(styled, "bevy_ecs/src/a.rs"), "system{name=\"audio\"}");
    assert_eq!(centre_key(styled.as_bytes(), b"bevy_ecs/src/a.rs"), styled.as_bytes());
    assert_eq!(centre_name(styled, "main.rs"), "system");
    assert_eq!(centre_name("\x1b[3mplain", "main.rs"), "\x1b[3mplain");
}

#[test]
fn span_fields_are_no_part_of_a_name() {
    assert_eq!(centre_name("request{id=7 user={a}}", "main.rs"), "request");
    assert_eq!(centre_name("schedule{id=7}", "main.rs"), "schedule");
    for (kept, file) in [
        ("main::{{closure}}", "main.rs"),
        ("{x=1}", "main.rs"),
        ("system{name=\"a::b\"}", "bevy_ecs-0.15.0/src/a.rs"),
        ("system_commands{name=\"a::b\"}", "bevy_ecs-0.15.0/src/a.rs"),
    ] {
        assert_eq!(centre_name(kept, file), kept);
    }
}
