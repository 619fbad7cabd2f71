use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use crate::Profile;

impl Profile {
    /// Writes the `top` zones by self time as a table.
    pub fn write_text(&self, top: usize, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}: {} zones", Harmless(&self.program), self.zone_count())?;
        writeln!(out, "{:>12} {:>12} {:>10}  zone", "self ms", "total ms", "count")?;
        for zone in self.zones.iter().take(top) {
            let [own, total] = [zone.self_ns, zone.outermost_ns].map(|ns| ns as f64 / 1e6);
            let (name, file) = (Harmless(&zone.name), Harmless(&zone.file));
            writeln!(
                out,
                "{own:>12.3} {total:>12.3} {:>10}  {name}  {file}:{}",
                zone.count, zone.line
            )?;
        }
        Ok(())
    }
}

/// Shows text with the characters that steer a terminal written as escapes.
pub struct Harmless<'a>(pub &'a str);

impl Display for Harmless<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || reorders_text {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}
