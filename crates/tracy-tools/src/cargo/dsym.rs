//! Lets a client on macOS find its program's debug information.
//!
//! The client of the executable `X` reads `X.dSYM/Contents/Resources/DWARF/X`. Cargo links `X-HASH` and then renames
//! the executable and the bundle, but not the file in that.

use std::fs;
use std::io;
use std::path::Path;

use crate::platform::link_file;

/// Gives that file its second name. An executable with no bundle needs none.
pub fn name_after(executable: &Path) -> io::Result<()> {
    let folder = executable.with_added_extension("dSYM").join("Contents/Resources/DWARF");
    let (Ok(entries), Some(name)) = (fs::read_dir(&folder), executable.file_name()) else {
        return Ok(());
    };
    let link = folder.join(name);
    let mut others = entries.flatten().map(|entry| entry.file_name());
    let Some(file) = others.find(|other| other != name && !is_hidden(other)) else { return Ok(()) };
    // A symbolic link, since each build replaces the file.
    match link_file(file.as_ref(), &link) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

/// Such as the Finder's `.DS_Store`.
fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// As Cargo lays it out: the bundle beside the executable is a link to the one in `deps`.
    #[test]
    fn the_client_finds_the_file_of_each_build_under_its_programs_name() {
        let target = tempfile::tempdir().unwrap();
        let files = target.path().join("deps/my_game-0123.dSYM/Contents/Resources/DWARF");
        fs::create_dir_all(&files).unwrap();
        fs::write(files.join(".DS_Store"), "").unwrap();
        test_support::symlink("deps/my_game-0123.dSYM", target.path().join("my-game.dSYM"));
        for build in ["first", "second"] {
            let _ = fs::remove_file(files.join("my_game-0123"));
            fs::write(files.join("my_game-0123"), build).unwrap();
            name_after(&target.path().join("my-game")).unwrap();
            let wanted = target.path().join("my-game.dSYM/Contents/Resources/DWARF/my-game");
            assert_eq!(fs::read_to_string(wanted).unwrap(), build);
        }

        // A test is run from `deps`, under the name that its file has already.
        name_after(&target.path().join("deps/my_game-0123")).unwrap();
        name_after(&target.path().join("without-bundle")).unwrap();
        assert!(files.join("my_game-0123").symlink_metadata().unwrap().is_file());
        assert_eq!(fs::read_dir(files).unwrap().count(), 3);
    }
}
