//! Paths as Windows and Linux spell them. Wine's `C:` is a folder of the prefix, and `Z:` is the root.

use std::path::{Path, PathBuf};

pub struct Drives {
    pub c: PathBuf,
}

impl Drives {
    pub fn new(c: PathBuf) -> Self {
        Self { c }
    }

    /// `path` is absolute.
    pub fn to_windows(&self, path: &Path) -> String {
        let with_drive = match path.strip_prefix(&self.c) {
            Ok(below) => format!("C:/{}", below.display()),
            Err(_) => format!("Z:{}", path.display()),
        };
        with_drive.replace('/', r"\")
    }

    /// Converts the absolute path that ends `text`, if there is one: alone, after `=`, or in brackets.
    pub fn text_to_windows(&self, text: &str) -> String {
        let starts_path = |&(at, _): &(usize, &str)| {
            let top_folder = text[at + 1..].split_once('/').map(|(name, _)| name);
            (at == 0 || text[..at].ends_with(['=', '(']))
                && top_folder
                    .is_some_and(|name| !name.is_empty() && Path::new("/").join(name).is_dir())
        };
        match text.match_indices('/').find(starts_path) {
            Some((at, _)) => format!("{}{}", &text[..at], self.to_windows(text[at..].as_ref())),
            None => text.into(),
        }
    }

    /// Converts the path with a drive that ends `text`, if there is one.
    pub fn text_to_linux(&self, text: &str) -> String {
        for (drive, root) in [(r"C:\", &*self.c), (r"Z:\", Path::new("/"))] {
            if let Some((before, below)) = text.split_once(drive) {
                let before = before.trim_end_matches(r"\\?\");
                return format!("{before}{}", root.join(below.replace('\\', "/")).display());
            }
        }
        text.into()
    }
}

#[cfg(target_os = "linux")]
#[test]
fn paths_convert_both_ways_and_other_text_stays() {
    let drives = Drives::new("/usr/prefix/drive_c".into());
    for (linux, windows) in [
        ("/usr/prefix/drive_c/a é/b", r"C:\a é\b"),
        ("native=/usr/lib/a", r"native=Z:\usr\lib\a"),
        ("game v0.1.0 (/usr/game)", r"game v0.1.0 (Z:\usr\game)"),
        ("path+file:///usr/game#0.1.0", "path+file:///usr/game#0.1.0"),
        ("/// A comment", "/// A comment"),
        ("src/main.rs", "src/main.rs"),
    ] {
        assert_eq!(drives.text_to_windows(linux), windows);
        assert_eq!(drives.text_to_linux(windows), linux);
    }
    assert_eq!(drives.text_to_linux(r"\\?\Z:\usr"), "/usr");
}
