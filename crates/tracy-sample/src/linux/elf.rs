//! An executable, a library or a file of debug information.
//!
//! It is read and not mapped, since a build may overwrite it while we look.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::{CompressedData, CompressionFormat, Object, ObjectSection, ObjectSegment, ReadCache};

/// A section's bytes, as `gimli` reads them.
pub type Bytes = gimli::EndianArcSlice<gimli::LittleEndian>;
pub type Parsed<'a, 'b> = object::File<'a, &'a ReadCache<Cursor<'b>>>;

pub struct Elf {
    /// As the program knows it.
    pub path: PathBuf,
    /// In seconds since 1970.
    pub date: u64,
    pub is_64_bit: bool,
    file: File,
    size: u64,
    segments: Vec<Segment>,
}

struct Segment {
    address: u64,
    file_offset: u64,
    size: u64,
    is_code: bool,
}

impl Elf {
    /// `None` for anything but a regular ELF file.
    pub fn open(path: &Path) -> Option<Self> {
        Self::new(open_regular(path)?, path.into())
    }

    pub fn new(file: File, path: PathBuf) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        let date = metadata.mtime().max(0) as u64;
        let elf =
            Self { path, date, is_64_bit: true, file, size: metadata.len(), segments: Vec::new() };
        let (is_64_bit, segments) = elf.parse(|parsed| {
            let segments = parsed.segments().map(|segment| {
                let (file_offset, size) = segment.file_range();
                let is_code = segment.permissions().executable();
                Segment { address: segment.address(), file_offset, size, is_code }
            });
            Some((parsed.is_64(), segments.collect()))
        })?;
        Some(Self { is_64_bit, segments, ..elf })
    }

    /// Runs `read` on the file's headers. What it reads through them is freed afterwards.
    pub fn parse<T>(&self, read: impl FnOnce(&Parsed) -> Option<T>) -> Option<T> {
        let cache = ReadCache::new(self.cursor());
        read(&object::File::parse(&cache).ok()?)
    }

    /// The address in the file's own terms of a mapping of code that starts at `file_offset`.
    pub fn address_of(&self, file_offset: u64, length: u64) -> Option<u64> {
        // Segments can share a page of the file, so the offset alone does not tell.
        let overlaps = |segment: &&Segment| {
            segment.file_offset < file_offset.saturating_add(length)
                && file_offset < segment.file_offset.saturating_add(segment.size)
        };
        let segment =
            self.segments.iter().filter(overlaps).min_by_key(|segment| !segment.is_code)?;
        Some(segment.address.wrapping_sub(segment.file_offset).wrapping_add(file_offset))
    }

    /// The addresses of its segments, in its own terms.
    pub fn extent(&self) -> (u64, u64) {
        let starts = self.segments.iter().map(|segment| segment.address);
        let ends = self.segments.iter().map(|segment| segment.address.saturating_add(segment.size));
        (starts.min().unwrap_or(0), ends.max().unwrap_or(0))
    }

    pub fn code(&self, address: u64, size: u64) -> Option<Vec<u8>> {
        let holds = |segment: &&Segment| address.wrapping_sub(segment.address) < segment.size;
        let segment = self.segments.iter().find(holds)?;
        let offset = segment.file_offset.checked_add(address.wrapping_sub(segment.address))?;
        Some(self.read(offset, size)?.to_vec())
    }

    /// The bytes and the address of a section that has any.
    pub fn section(&self, parsed: &Parsed, name: &str) -> Option<(Bytes, u64)> {
        let section = parsed.section_by_name(name)?;
        let range =
            section.compressed_file_range().ok().filter(|range| range.compressed_size > 0)?;
        let mut bytes = self.read(range.offset, range.compressed_size)?;
        if range.format != CompressionFormat::None {
            let uncompressed_size = range.uncompressed_size;
            let compressed =
                CompressedData { format: range.format, data: &bytes, uncompressed_size };
            bytes = Arc::from(&*compressed.decompress().ok()?);
        }
        Some((Bytes::new(bytes, gimli::LittleEndian), section.address()))
    }

    fn read(&self, offset: u64, size: u64) -> Option<Arc<[u8]>> {
        if size > self.size {
            return None;
        }
        let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, size as usize).collect();
        self.file.read_exact_at(Arc::get_mut(&mut bytes)?, offset).ok()?;
        Some(bytes)
    }

    /// All of its bytes.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { elf: self, offset: 0 }
    }
}

/// Opening a pipe or a device could wait forever.
pub fn open_regular(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// Two threads read each file, so they cannot share its own position.
pub struct Cursor<'a> {
    elf: &'a Elf,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.elf.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.offset = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(distance) => self.elf.size.saturating_add_signed(distance),
            SeekFrom::Current(distance) => self.offset.saturating_add_signed(distance),
        };
        Ok(self.offset)
    }
}
