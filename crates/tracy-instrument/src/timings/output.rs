//! A snapshot as a table and as JSON.

use std::fmt::{self, Display, Formatter, Write as _};
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use super::Snapshot;

const FORMAT_VERSION: u32 = 1;

impl Snapshot {
    /// Writes [`Self::to_json`] to a file, whole or not at all, for `cargo tracy report` and `diff`.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. An older file at `path` is then left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        static SAVES: AtomicU32 = AtomicU32::new(0);
        let path = path.as_ref();
        let process = std::process::id();
        let save = SAVES.fetch_add(1, Ordering::Relaxed);
        // The date tells apart processes with one id, as in containers that share a folder.
        let nanos = self.date.duration_since(UNIX_EPOCH).unwrap_or_default().subsec_nanos();
        let partial = path.with_file_name(format!(".timings-{process}-{nanos}-{save}.partial"));
        let replace = |mut file: File| {
            let written = file.write_all(self.to_json().as_bytes()).and_then(|()| file.sync_all());
            drop(file);
            written.and_then(|()| fs::rename(&partial, path)).inspect_err(|_| {
                let _ = fs::remove_file(&partial);
            })
        };
        File::create_new(&partial).and_then(replace).map_err(|error| {
            let message = format!("cannot save the timings to `{}`: {error}", path.display());
            io::Error::new(error.kind(), message)
        })
    }

    /// The text that [`Self::save`] writes, for sending elsewhere.
    pub fn to_json(&self) -> String {
        let executable = std::env::current_exe().unwrap_or_default();
        let name = if cfg!(windows) { executable.file_stem() } else { executable.file_name() };
        let zones = self.zones().iter().map(|zone| {
            format!(
                "\n  {{\"name\": {}, \"file\": {}, \"line\": {}, \"count\": {}, \
                 \"outermost_ns\": {}, \"self_ns\": {}, \"saved_ns\": {}}}",
                JsonString(zone.name()),
                JsonString(zone.file()),
                zone.line(),
                zone.count(),
                zone.total_time().as_nanos(),
                zone.self_time().as_nanos(),
                zone.saved_time().as_nanos(),
            )
        });
        format!(
            "{{\"tracy_timings\": {FORMAT_VERSION}, \"program\": {}, \"recorded_at_unix_s\": {}, \
             \"duration_ns\": {}, \"zones\": [{}]}}\n",
            JsonString(&name.unwrap_or_default().to_string_lossy()),
            self.date.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            self.duration().as_nanos(),
            zones.collect::<Vec<_>>().join(","),
        )
    }
}

impl Display for Snapshot {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.zones().is_empty() {
            return out.write_str(match super::ENABLED {
                true => "No zone ran.",
                false => "No timings: the `timings` feature of `tracy-instrument` is off.",
            });
        }
        write!(out, "{:>10} {:>10} {:>10} {:>12}  Zone", "Self", "Total", "Saved", "Count")?;
        for zone in self.zones() {
            let [own, total, saved] =
                [zone.self_time(), zone.total_time(), zone.saved_time()].map(format_time);
            let label = format!("{} ({}:{})", zone.name(), zone.file(), zone.line());
            let label = label.replace(char::is_control, "\u{fffd}");
            write!(out, "\n{own:>10} {total:>10} {saved:>10} {:>12}  {label}", zone.count())?;
        }
        Ok(())
    }
}

fn format_time(time: Duration) -> String {
    if time.is_zero() { "-".into() } else { format!("{time:.2?}") }
}

struct JsonString<'a>(&'a str);

impl Display for JsonString<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                _ if character.is_control() => write!(out, "\\u{:04x}", u32::from(character))?,
                _ => out.write_char(character)?,
            }
        }
        out.write_char('"')
    }
}
