//! Unpacking archives without trusting them.
//!
//! No link is ever created, so a path of plain names cannot lead out of the folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use tar::EntryType;

use crate::error::{Error, failed_to};

const MAX_ENTRIES: usize = 100_000;
const MAX_RATIO: u64 = 100;
const MIN_ALLOWANCE: u64 = 32 << 20;
const MAX_ALLOWANCE: u64 = 2 << 30;

/// Unpacks a `.zip` or `.tar.gz` into the new folder `into`, and returns its top folder.
pub(super) fn unpack(archive: &Path, name: &str, into: &Path) -> Result<PathBuf, Error> {
    let file = File::open(archive).map_err(failed_to("read", archive))?;
    let size = file.metadata().map_err(failed_to("read", archive))?.len();
    let allowance = size.saturating_mul(MAX_RATIO).clamp(MIN_ALLOWANCE, MAX_ALLOWANCE);
    let mut out = Output { root: into, allowance, written: 0, entries: 0, links: Vec::new() };
    let run = || -> io::Result<PathBuf> {
        fs::create_dir(into)?;
        if name.ends_with(".zip") { out.zip(file) } else { out.tar(file) }?;
        out.copy_links()?;
        let top: Vec<_> = fs::read_dir(into)?.collect::<io::Result<_>>()?;
        Ok(match top.as_slice() {
            [only] if only.path().is_dir() && only.path().extension() != Some("app".as_ref()) => {
                only.path()
            }
            _ => into.to_owned(),
        })
    };
    run().map_err(failed_to("unpack", Path::new(name)))
}

struct Output<'a> {
    root: &'a Path,
    allowance: u64,
    written: u64,
    entries: usize,
    /// Each link's path and target, relative to `root`.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Output<'_> {
    fn tar(&mut self, file: File) -> io::Result<()> {
        // Long names are read into memory, so the whole stream needs the bound too.
        let stream = flate2::read::MultiGzDecoder::new(file).take(2 * self.allowance);
        for entry in tar::Archive::new(stream).entries()? {
            let mut entry = entry?;
            let path = self.admit(&entry.path()?)?;
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            match entry.header().entry_type() {
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
                    self.file(&path, &mut entry, is_executable)?;
                }
                EntryType::Directory => fs::create_dir_all(self.root.join(path))?,
                EntryType::Symlink => self.symlink(path, &target)?,
                EntryType::Link => self.link(path, &target)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn zip(&mut self, file: File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = self.admit(Path::new(&entry.name().replace('\\', "/")))?;
            if entry.is_dir() {
                fs::create_dir_all(self.root.join(path))?;
            } else if entry.is_symlink() {
                let target = io::read_to_string(entry.by_ref().take(4096))?;
                self.symlink(path, Path::new(&target))?;
            } else {
                // Upstream's zips hold executables, but may lack the bit.
                self.file(&path, &mut entry, true)?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than {MAX_ENTRIES} entries")));
        }
        inside(path).ok_or_else(|| {
            io::Error::other(format!(
                "its entry `{:.200}` is outside its folder",
                path.to_string_lossy()
            ))
        })
    }

    fn file(&mut self, path: &Path, data: &mut dyn Read, is_executable: bool) -> io::Result<()> {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(self.root))?;
        let mut file = create(&path, is_executable)?;
        self.written += io::copy(&mut data.take(self.allowance - self.written + 1), &mut file)?;
        if self.written > self.allowance {
            let megabytes = self.allowance / 1_000_000;
            return Err(io::Error::other(format!("it expands to more than {megabytes} MB")));
        }
        Ok(())
    }

    fn symlink(&mut self, path: PathBuf, target: &Path) -> io::Result<()> {
        let target = path.parent().unwrap_or(Path::new("")).join(target);
        self.link(path, &target)
    }

    fn link(&mut self, path: PathBuf, target: &Path) -> io::Result<()> {
        let escapes =
            || format!("its link `{:.200}` leads outside its folder", path.to_string_lossy());
        let target = inside(target).ok_or_else(|| io::Error::other(escapes()))?;
        self.links.push((path, target));
        Ok(())
    }

    /// A link to a file becomes a copy of it. Links to anything else are left out.
    fn copy_links(&mut self) -> io::Result<()> {
        for (path, target) in std::mem::take(&mut self.links) {
            let target = self.root.join(target);
            if target.is_file() && !self.root.join(&path).exists() {
                self.file(&path, &mut File::open(&target)?, false)?;
                fs::set_permissions(self.root.join(path), fs::metadata(target)?.permissions())?;
            }
        }
        Ok(())
    }
}

/// `path` as plain names, unless it leaves the folder that it starts in.
fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            // On Windows a colon names a drive or a stream.
            Component::Normal(name) if cfg!(windows) && name.as_encoded_bytes().contains(&b':') => {
                return None;
            }
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir => plain.pop().then_some(())?,
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(plain)
}

#[cfg(unix)]
fn create(path: &Path, is_executable: bool) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let mode = if is_executable { 0o755 } else { 0o644 };
    File::options().write(true).create(true).truncate(true).mode(mode).open(path)
}

#[cfg(not(unix))]
fn create(path: &Path, _is_executable: bool) -> io::Result<File> {
    File::create(path)
}
