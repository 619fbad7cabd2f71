//! The files that programs have mapped. Each is opened at once, since it may soon be deleted or replaced.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::linux::elf::{Elf, open_regular};
use crate::linux::procfs::{self, Mapping};
use crate::linux::unwind::Tables;

const VDSO: &str = "[vdso]";
/// A build starts the same few programs again and again, so this many files stay loaded while none uses them.
const MAX_UNUSED: usize = 32;

/// Tells one file from another, and from itself once it has been written to.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

pub struct Module {
    pub id: FileId,
    pub elf: Arc<Elf>,
    pub tables: Tables,
}

#[derive(Default)]
pub struct Modules {
    /// With the number of the look-up that last found each.
    files: FxHashMap<FileId, (Rc<Module>, u64)>,
    lookups: u64,
    vdso: OnceCell<Option<Rc<Module>>>,
}

impl Modules {
    /// The file behind a mapping of `thread`'s process, if it is one that can be read.
    pub fn find(&mut self, thread: u32, mapping: &Mapping) -> Option<Rc<Module>> {
        if mapping.path.as_os_str() == VDSO {
            // That of a 32-bit program is another.
            let is_like_ours = mapping.range.start > u32::MAX.into();
            return self.vdso.get_or_init(own_vdso).clone().filter(|_| is_like_ours);
        }
        let file = open(thread, mapping)?;
        let metadata = file.metadata().ok()?;
        let id = FileId {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        };
        let module = match self.files.remove(&id) {
            Some((known, _)) => known,
            None => {
                self.drop_oldest_unused();
                module(id, Elf::new(file, mapping.path.clone())?)
            }
        };
        self.lookups += 1;
        self.files.insert(id, (module.clone(), self.lookups));
        Some(module)
    }

    fn drop_oldest_unused(&mut self) {
        let unused = self.files.values().filter(|(module, _)| Rc::strong_count(module) == 1);
        let mut unused: Vec<_> = unused.map(|(module, lookup)| (*lookup, module.id)).collect();
        unused.sort_unstable_by_key(|&(lookup, _)| lookup);
        for (_, id) in unused.iter().rev().skip(MAX_UNUSED) {
            self.files.remove(id);
        }
    }
}

fn module(id: FileId, elf: Elf) -> Rc<Module> {
    Rc::new(Module { id, elf: Arc::new(elf), tables: Tables::default() })
}

fn open(thread: u32, mapping: &Mapping) -> Option<File> {
    if mapping.inode == 0 {
        return None;
    }
    // The process may be in a container, and it may have ended.
    let in_its_root =
        OsString::from_iter([format!("/proc/{thread}/root").as_ref(), mapping.path.as_os_str()]);
    let by_name = [PathBuf::from(in_its_root), mapping.path.clone()];
    let by_process = [
        format!("/proc/{thread}/exe").into(),
        format!("/proc/{thread}/map_files/{:x}-{:x}", mapping.range.start, mapping.range.end)
            .into(),
    ];
    let is_same = |file: &File| file.metadata().is_ok_and(|file| file.ino() == mapping.inode);
    let same =
        by_name.iter().chain(&by_process).filter_map(|path| open_regular(path)).find(is_same);
    // An overlay can give a file another number than its mapping has.
    same.or_else(|| open_regular(&by_name[0]).filter(|_| !mapping.is_deleted))
}

/// The kernel gives every process the same one, and has no file for it.
fn own_vdso() -> Option<Rc<Module>> {
    let mappings = procfs::mappings(std::process::id());
    let range = &mappings.iter().find(|mapping| mapping.path.as_os_str() == VDSO)?.range;
    let mut bytes = vec![0; (range.end - range.start) as usize];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, range.start).ok()?;
    let mut file =
        File::from(rustix::fs::memfd_create("vdso", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
    file.write_all(&bytes).ok()?;
    let mut elf = Elf::new(file, VDSO.into())?;
    elf.date = 0;
    Some(module(FileId::default(), elf))
}
