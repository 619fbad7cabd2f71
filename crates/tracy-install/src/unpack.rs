//! Unpacking archives without trusting them.
//!
//! No link is ever created, so a path of plain names cannot lead out of the folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use bytesize::{ByteSize, GIB, MIB};
use tar::EntryType;

use crate::error::{Action, Error, failed_to};
use crate::files;

const MAX_ENTRIES: usize = 100_000;
/// An archive may expand to this many times its size, within the two limits below.
const MAX_RATIO: u64 = 100;
const MIN_SIZE_LIMIT: u64 = 32 * MIB;
const MAX_SIZE_LIMIT: u64 = 2 * GIB;

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Zip,
    TarGz,
}

/// Unpacks an archive into the new folder `into`, and returns its top folder.
pub(crate) fn unpack(
    archive: &Path,
    name: &str,
    format: Format,
    into: &Path,
) -> Result<PathBuf, Error> {
    let file = File::open(archive).map_err(failed_to(Action::Read, archive))?;
    let size = file.metadata().map_err(failed_to(Action::Read, archive))?.len();
    let size_limit = size_limit(size);
    let extractor = Extractor { root: into, size_limit, written: 0, entries: 0, links: Vec::new() };
    extractor
        .extract(file, format)
        .and_then(|()| top_folder(into))
        .map_err(failed_to(Action::Unpack, Path::new(name)))
}

/// Makes `root` the top folder of a `.tar.gz`, unless it exists. `check` can refuse it first.
pub(crate) fn unpack_once(
    archive: &Path,
    name: &str,
    root: &Path,
    check: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<(), Error> {
    files::create_whole(root, |draft| {
        let top = unpack(archive, name, Format::TarGz, &draft.with_file_name("archive"))?;
        check(&top)?;
        fs::rename(top, draft).map_err(failed_to(Action::Write, root))
    })
}

/// The start of the file `name` in the top folder of a `.tar.gz`.
pub(crate) fn read_top_file(archive: File, name: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let size_limit = size_limit(archive.metadata()?.len());
    let stream = flate2::read::MultiGzDecoder::new(archive).take(2 * size_limit);
    for entry in tar::Archive::new(stream).entries()? {
        let entry = entry?;
        let path = normalize(&entry.path()?).unwrap_or_default();
        if path.ends_with(name) && path.iter().count() <= 2 {
            let mut bytes = Vec::new();
            entry.take(limit).read_to_end(&mut bytes)?;
            return Ok(Some(bytes));
        }
    }
    Ok(None)
}

fn size_limit(archive_size: u64) -> u64 {
    archive_size.saturating_mul(MAX_RATIO).clamp(MIN_SIZE_LIMIT, MAX_SIZE_LIMIT)
}

/// The only folder in `root`, unless that is an app bundle. Otherwise `root` itself.
fn top_folder(root: &Path) -> io::Result<PathBuf> {
    let paths = fs::read_dir(root)?.map(|entry| Ok(entry?.path()));
    let paths: Vec<_> = paths.collect::<io::Result<_>>()?;
    Ok(match paths.as_slice() {
        [only] if only.is_dir() && only.extension() != Some("app".as_ref()) => only.clone(),
        _ => root.to_owned(),
    })
}

#[derive(Clone, Copy)]
enum FileMode {
    Regular,
    Executable,
}

struct Extractor<'a> {
    root: &'a Path,
    size_limit: u64,
    written: u64,
    entries: usize,
    /// Each link's path and target, relative to `root`.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Extractor<'_> {
    fn extract(mut self, file: File, format: Format) -> io::Result<()> {
        fs::create_dir(self.root)?;
        match format {
            Format::Zip => self.extract_zip(file)?,
            Format::TarGz => self.extract_tar(file)?,
        }
        self.copy_links()
    }

    fn extract_tar(&mut self, file: File) -> io::Result<()> {
        // Long names are read into memory, so the whole stream needs the bound too.
        let stream = flate2::read::MultiGzDecoder::new(file).take(2 * self.size_limit);
        for entry in tar::Archive::new(stream).entries()? {
            let mut entry = entry?;
            let path = self.check_entry(&entry.path()?)?;
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            match entry.header().entry_type() {
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
                    let mode = if is_executable { FileMode::Executable } else { FileMode::Regular };
                    self.write_file(&path, &mut entry, mode)?;
                }
                EntryType::Directory => fs::create_dir_all(self.root.join(path))?,
                EntryType::Symlink => self.add_symlink(path, &target)?,
                EntryType::Link => self.add_link(path, &target)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn extract_zip(&mut self, file: File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = self.check_entry(Path::new(&entry.name().replace('\\', "/")))?;
            if entry.is_dir() {
                fs::create_dir_all(self.root.join(path))?;
            } else if entry.is_symlink() {
                let target = io::read_to_string(entry.by_ref().take(4096))?;
                self.add_symlink(path, Path::new(&target))?;
            } else {
                // Upstream's zips hold executables, but may lack the bit.
                self.write_file(&path, &mut entry, FileMode::Executable)?;
            }
        }
        Ok(())
    }

    /// Counts an entry, and returns its path if that is safe to write to.
    fn check_entry(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than {MAX_ENTRIES} entries")));
        }
        normalize(path).ok_or_else(|| {
            io::Error::other(format!(
                "its entry `{:.200}` is outside its folder",
                path.to_string_lossy()
            ))
        })
    }

    fn write_file(&mut self, path: &Path, data: &mut dyn Read, mode: FileMode) -> io::Result<()> {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(self.root))?;
        let mut file = create(&path, mode)?;
        self.written += io::copy(&mut data.take(self.size_limit - self.written + 1), &mut file)?;
        if self.written > self.size_limit {
            let limit = ByteSize(self.size_limit);
            return Err(io::Error::other(format!("it expands to more than {limit}")));
        }
        Ok(())
    }

    fn add_symlink(&mut self, path: PathBuf, target: &Path) -> io::Result<()> {
        let target = path.parent().unwrap_or(Path::new("")).join(target);
        self.add_link(path, &target)
    }

    fn add_link(&mut self, path: PathBuf, target: &Path) -> io::Result<()> {
        let escapes =
            || format!("its link `{:.200}` leads outside its folder", path.to_string_lossy());
        let target = normalize(target).ok_or_else(|| io::Error::other(escapes()))?;
        self.links.push((path, target));
        Ok(())
    }

    /// A link to a file becomes a copy of it. Links to anything else are left out.
    fn copy_links(&mut self) -> io::Result<()> {
        for (path, target) in std::mem::take(&mut self.links) {
            let target = self.root.join(target);
            if target.is_file() && !self.root.join(&path).exists() {
                self.write_file(&path, &mut File::open(&target)?, FileMode::Regular)?;
                fs::set_permissions(self.root.join(path), fs::metadata(target)?.permissions())?;
            }
        }
        Ok(())
    }
}

/// `path` without `.` and `..`, unless it leaves the folder that it starts in.
fn normalize(path: &Path) -> Option<PathBuf> {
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
fn create(path: &Path, mode: FileMode) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let mode = match mode {
        FileMode::Regular => 0o644,
        FileMode::Executable => 0o755,
    };
    File::options().write(true).create(true).truncate(true).mode(mode).open(path)
}

#[cfg(not(unix))]
fn create(path: &Path, _mode: FileMode) -> io::Result<File> {
    File::create(path)
}
