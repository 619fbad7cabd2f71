//! The single files that a project downloads by itself, with `file(DOWNLOAD)`.
//!
//! That command cannot be replaced as CPM's can, so they are learnt from CMake's trace.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, files};

/// One download.
#[derive(Clone, Debug)]
pub(crate) struct FileDownload {
    pub(crate) url: String,
    /// Where the project saves it.
    pub(crate) path: PathBuf,
    /// Where it is kept for later builds, relative to the download cache.
    pub(crate) kept_as: Option<PathBuf>,
}

impl FileDownload {
    pub(crate) fn is_there(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| file.len() > 0)
    }
}

/// The file downloads of one build folder.
pub(super) struct FileDownloads {
    pub(super) trace: PathBuf,
    pub(super) build_dir: PathBuf,
    pub(super) cache: PathBuf,
    /// The folder for those that go to the build folder, relative to `cache`.
    pub(super) kept_dir: PathBuf,
}

impl FileDownloads {
    pub(super) fn trace_arguments(&self) -> [OsString; 3] {
        let mut redirect = OsString::from("--trace-redirect=");
        redirect.push(&self.trace);
        ["--trace-expand".into(), "--trace-format=json-v1".into(), redirect]
    }

    /// Puts what an earlier build folder had downloaded into this one.
    pub(super) fn restore(&self) -> Result<(), Error> {
        let kept = self.cache.join(&self.kept_dir);
        if kept.is_dir() { files::copy_sources(&kept, &self.build_dir) } else { Ok(()) }
    }

    /// Saves a download that went to the build folder.
    pub(super) fn keep(&self, download: &FileDownload) -> Result<(), Error> {
        match &download.kept_as {
            Some(kept_as) if download.is_there() && !download.path.starts_with(&self.cache) => {
                files::write_if_changed(&self.cache.join(kept_as), &files::read(&download.path)?)
            }
            _ => Ok(()),
        }
    }

    /// What the last configure tried to download. This removes the trace, which is large.
    pub(super) fn take(&self) -> Vec<FileDownload> {
        let Ok(trace) = File::open(&self.trace) else { return Vec::new() };
        let lines = BufReader::new(trace).split(b'\n').map_while(Result::ok);
        let downloads = lines.filter_map(|line| self.parse(&line)).collect();
        let _ = fs::remove_file(&self.trace);
        downloads
    }

    fn parse(&self, line: &[u8]) -> Option<FileDownload> {
        #[derive(Deserialize)]
        struct Call {
            cmd: String,
            args: Vec<String>,
        }
        // CMake writes the arguments first, and most lines are of no interest.
        line.starts_with(br#"{"args":["DOWNLOAD""#).then_some(())?;
        let call: Call = serde_json::from_slice(line).ok()?;
        let [_, url, path, ..] = call.args.as_slice() else { return None };
        let path = Path::new(path);
        let in_build = path.strip_prefix(&self.build_dir).map(|rest| self.kept_dir.join(rest));
        let kept_as = in_build.or(path.strip_prefix(&self.cache).map(Path::to_owned)).ok();
        (call.cmd.eq_ignore_ascii_case("file") && path.is_absolute()).then(|| FileDownload {
            url: url.clone(),
            path: path.to_owned(),
            kept_as,
        })
    }
}
