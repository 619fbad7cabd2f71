use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

const PAGE_BYTES: usize = if cfg!(test) { 16 } else { 4096 };
/// How much stays in memory before anything goes to the file.
const HEAD_BYTES: usize = 512 * PAGE_BYTES;
/// How much is written to the file at once.
const WRITE_BYTES: usize = 16 * PAGE_BYTES;
const CACHED_PAGES: usize = 256;

/// Bytes that are appended, and read back from any place. They lie in three parts: a head in memory, whole
/// pages in a file, and a tail in memory.
#[derive(Default)]
pub struct SpillBytes {
    head: Vec<u8>,
    file: Option<Mutex<PagedFile>>,
    file_bytes: u64,
    tail: Vec<u8>,
    /// After a failed write, the tail takes all the rest.
    has_failed: bool,
}

struct PagedFile {
    file: File,
    /// A page's place here is its number modulo the length.
    cache: Vec<Option<Page>>,
}

struct Page {
    number: u64,
    bytes: Box<[u8; PAGE_BYTES]>,
}

impl SpillBytes {
    /// How many bytes it has.
    #[allow(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> u64 {
        self.head.len() as u64 + self.file_bytes + self.tail.len() as u64
    }

    /// Adds bytes at the end.
    pub fn append(&mut self, bytes: &[u8]) {
        let (for_head, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend_from_slice(for_head);
        self.tail.extend_from_slice(rest);
        if self.tail.len() >= WRITE_BYTES && !self.has_failed {
            self.has_failed = self.write_tail().is_err();
        }
    }

    fn write_tail(&mut self) -> io::Result<()> {
        let paged = match &mut self.file {
            Some(paged) => paged,
            empty => empty.insert(Mutex::new(PagedFile::create()?)),
        };
        let file = &mut paged.get_mut().map_err(|_| io::ErrorKind::Other)?.file;
        let whole_pages = self.tail.len() / PAGE_BYTES * PAGE_BYTES;
        file.seek(SeekFrom::Start(self.file_bytes))?;
        file.write_all(&self.tail[..whole_pages])?;
        self.file_bytes += whole_pages as u64;
        self.tail.drain(..whole_pages);
        Ok(())
    }

    /// The `length` bytes from `start`, unless they are out of range or the file fails.
    pub fn get(&self, start: u64, length: usize) -> Option<Cow<'_, [u8]>> {
        let end = start.checked_add(length as u64).filter(|&end| end <= self.len())?;
        if end <= self.head.len() as u64 {
            return Some(self.head[start as usize..end as usize].into());
        }
        let mut bytes = vec![0; length];
        self.copy_to(start, &mut bytes).ok()?;
        Some(bytes.into())
    }

    /// Fills `out` with the bytes from `start`.
    pub fn copy_to(&self, mut start: u64, mut out: &mut [u8]) -> io::Result<()> {
        while !out.is_empty() {
            let copied = self.copy_from_one_part(start, out)?;
            if copied == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            start += copied as u64;
            out = &mut out[copied..];
        }
        Ok(())
    }

    fn copy_from_one_part(&self, start: u64, out: &mut [u8]) -> io::Result<usize> {
        let Some(in_file) = start.checked_sub(self.head.len() as u64) else {
            return (&self.head[start as usize..]).read(out);
        };
        match &self.file {
            Some(paged) if in_file < self.file_bytes => {
                let mut paged = paged.lock().map_err(|_| io::ErrorKind::Other)?;
                let page = paged.page(in_file / PAGE_BYTES as u64)?;
                (&page[(in_file % PAGE_BYTES as u64) as usize..]).read(out)
            }
            _ => {
                let in_tail = usize::try_from(in_file - self.file_bytes).unwrap_or(usize::MAX);
                self.tail.get(in_tail..).unwrap_or_default().read(out)
            }
        }
    }
}

impl PagedFile {
    fn create() -> io::Result<Self> {
        let cache = std::iter::repeat_with(|| None).take(CACHED_PAGES).collect();
        Ok(Self { file: tempfile::tempfile()?, cache })
    }

    fn page(&mut self, number: u64) -> io::Result<&[u8]> {
        let slot = &mut self.cache[(number % CACHED_PAGES as u64) as usize];
        let page = match slot.take() {
            Some(page) if page.number == number => page,
            other => {
                let mut bytes = other.map_or_else(|| Box::new([0; PAGE_BYTES]), |old| old.bytes);
                self.file.seek(SeekFrom::Start(number * PAGE_BYTES as u64))?;
                self.file.read_exact(&mut bytes[..])?;
                Page { number, bytes }
            }
        };
        Ok(&slot.insert(page).bytes[..])
    }
}

#[test]
fn any_range_comes_back_with_and_without_a_file() {
    let all: Vec<u8> = (0..30_000u32).map(|number| (number * number / 7) as u8).collect();
    for has_failed in [false, true] {
        let mut bytes = SpillBytes { has_failed, ..SpillBytes::default() };
        all.chunks(37).for_each(|chunk| bytes.append(chunk));
        assert_eq!(bytes.file_bytes == 0, has_failed);
        for start in (0..all.len()).step_by(13).rev() {
            let length = start % 101;
            assert_eq!(bytes.get(start as u64, length).as_deref(), all.get(start..start + length));
        }
        assert_eq!(bytes.get(0, all.len()).as_deref(), Some(&all[..]));
        assert_eq!(bytes.get(u64::MAX, 1), None);
    }
}
