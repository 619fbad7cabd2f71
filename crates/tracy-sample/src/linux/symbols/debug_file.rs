//! Finds the debug information that was taken out of an executable, where GDB would look for it.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::Object;

use crate::linux::elf::Elf;

const SYSTEM_FOLDER: &str = "/usr/lib/debug";

fn build_id(elf: &Elf) -> Option<Vec<u8>> {
    elf.parse(|parsed| Some(parsed.build_id().ok()??.to_vec()))
}

fn path_for(build_id: &[u8]) -> Option<PathBuf> {
    let hex: String = build_id.iter().map(|byte| format!("{byte:02x}")).collect();
    let (folder, name) = hex.split_at_checked(2)?;
    Some(format!("{SYSTEM_FOLDER}/.build-id/{folder}/{name}.debug").into())
}

/// Whether a package of the system has its debug information.
pub fn is_installed(elf: &Elf) -> bool {
    build_id(elf).as_deref().and_then(path_for).is_some_and(|path| path.exists())
}

fn checksum(elf: &Elf) -> Option<u32> {
    let mut reader = flate2::CrcReader::new(elf.cursor());
    io::copy(&mut reader, &mut io::sink()).ok()?;
    Some(reader.crc().sum())
}

/// The file that its build id or its debug link names. One from another build is passed over.
pub fn separate(elf: &Elf) -> Option<Elf> {
    let id = build_id(elf);
    let link = elf.parse(|parsed| {
        let (name, checksum) = parsed.gnu_debuglink().ok()??;
        Some((OsStr::from_bytes(name).to_owned(), checksum))
    });
    let folder = elf.path.parent()?;
    let installed = Path::new(SYSTEM_FOLDER).join(folder.strip_prefix("/").ok()?);
    let folders = [folder.into(), folder.join(".debug"), installed];
    let linked =
        link.iter().flat_map(|(name, _)| folders.iter().map(move |folder| folder.join(name)));
    let paths = id.as_deref().and_then(path_for).into_iter().chain(linked);
    paths.filter(|path| *path != elf.path).filter_map(|path| Elf::open(&path)).find(|found| {
        match &id {
            Some(_) => build_id(found) == id,
            None => checksum(found) == link.as_ref().map(|&(_, checksum)| checksum),
        }
    })
}

/// The file in which `dwz` has put what several debug files share.
pub fn supplement(debug: &Elf) -> Option<Elf> {
    let (path, id) = debug.parse(|parsed| {
        let (path, id) = parsed.gnu_debugaltlink().ok()??;
        Some((PathBuf::from(OsStr::from_bytes(path)), id.to_vec()))
    })?;
    let beside = debug.path.canonicalize().ok()?.parent()?.join(path);
    let mut found = [Some(beside), path_for(&id)].into_iter().filter_map(|path| Elf::open(&path?));
    found.find(|found| build_id(found).as_ref() == Some(&id))
}
