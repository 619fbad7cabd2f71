//! Writing reproducible archives.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::write::GzEncoder;

/// An archive's files by name. Only contents and modes are kept, so equal files make equal archives.
#[derive(Default)]
pub struct Files(BTreeMap<String, (Vec<u8>, Mode)>);

/// A file's Unix permissions.
#[derive(Clone, Copy)]
pub enum Mode {
    Regular = 0o644,
    Executable = 0o755,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, name: &str, content: Vec<u8>, mode: Mode) {
        self.0.insert(name.into(), (content, mode));
    }

    pub fn add_file(&mut self, name: &str, path: &Path, mode: Mode) -> Result<()> {
        let content =
            fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
        self.add(name, content, mode);
        Ok(())
    }

    /// Leaves out hidden files.
    pub fn add_folder(&mut self, name: &str, folder: &Path) -> Result<()> {
        for entry in
            fs::read_dir(folder).with_context(|| format!("cannot list `{}`", folder.display()))?
        {
            let entry = entry?;
            match entry.file_name().to_string_lossy() {
                hidden if hidden.starts_with('.') => {}
                inner if entry.path().is_dir() => {
                    self.add_folder(&format!("{name}/{inner}"), &entry.path())?
                }
                inner => self.add_file(&format!("{name}/{inner}"), &entry.path(), Mode::Regular)?,
            }
        }
        Ok(())
    }

    pub fn to_tar_gz(&self, top: &str, date: u64) -> Result<Vec<u8>> {
        let mut archive =
            tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::default()));
        for (name, (content, mode)) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_mode(*mode as u32);
            header.set_size(content.len() as u64);
            header.set_mtime(date);
            archive.append_data(&mut header, format!("{top}/{name}"), &content[..])?;
        }
        Ok(archive.into_inner()?.finish()?)
    }

    pub fn to_zip(&self) -> Result<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options =
            zip::write::SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
        for (name, (content, mode)) in &self.0 {
            archive.start_file(name, options.unix_permissions(*mode as u32))?;
            archive.write_all(content)?;
        }
        Ok(archive.finish()?.into_inner())
    }
}
