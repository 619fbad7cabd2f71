//! The frame of every page: its head, its style and its content security policy.

use std::io::Read;

use maud::{Markup, PreEscaped, html};

/// How every page that any release has written begins, so it cannot change. By its policy the page could
/// fetch nothing and send nothing, even if escaping ever failed.
const START: &str = concat!(
    r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">"#,
    r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#,
    r#"<meta name="color-scheme" content="light dark">"#,
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; "#,
    r#"style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; base-uri 'none'; "#,
    r#"form-action 'none'"><link rel="icon" href="data:,">"#,
);

/// Whether this is a heatmap or a comparison that this crate wrote.
pub fn is_own_page(mut page: impl Read) -> bool {
    let mut start = [0; START.len()];
    page.read_exact(&mut start).is_ok() && start == START.as_bytes()
}

const COMMON_SCRIPTS: &str =
    concat!(include_str!("scripts/address.js"), include_str!("scripts/tables.js"));

/// A whole page in the report's style. Its `main` holds views, of which the first is shown first.
pub fn page(title: &str, body: Markup, scripts: &str) -> Markup {
    html! {
        (PreEscaped(START))
        title { (title) }
        style { (PreEscaped(include_str!("report.css"))) }
        (PreEscaped("</head>"))
        body {
            // Before anything is drawn, so that the other views never flash by.
            script { "document.documentElement.className = 'js'" }
            (body)
            script { "'use strict';\n" (PreEscaped(COMMON_SCRIPTS)) (PreEscaped(scripts)) "route();" }
        }
        (PreEscaped("</html>"))
    }
}
