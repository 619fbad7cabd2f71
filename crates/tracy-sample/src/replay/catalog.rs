//! What a feed says about its threads and its code.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::Builder;
use tracy_trace::SourceRoots;
use tracy_trace::conventions::is_profiler_thread;

use crate::event::{Event, Function, Instruction, Symbol};
use crate::feed::Feed;

/// What lies below these is installed, and not what the user has just built.
const SYSTEM_FOLDERS: [&str; 5] = ["/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "["];

#[derive(Default)]
pub struct Catalog {
    thread_names: FxHashMap<u32, String>,
    pub sampled_threads: FxHashSet<u32>,
    instructions: FxHashMap<u64, Instruction>,
    symbols: FxHashMap<u64, Symbol>,
    pub lost: u64,
    pub refusal: Option<String>,
    pub has_end: bool,
    pub is_damaged: bool,
}

/// How much is known of an instruction in code that may be the user's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Nothing,
    Function,
    Line,
}

impl Catalog {
    pub fn read(feed: &Feed) -> io::Result<Self> {
        let mut catalog = Self::default();
        let mut events = feed.events();
        while let Some(event) = events.next_event()? {
            match event {
                Event::ThreadName { thread, name } => _ = catalog.thread_names.insert(thread, name),
                // One with no count only sets the stack that the next is stored as a difference from.
                Event::Sample(sample) if sample.count > 0 => {
                    _ = catalog.sampled_threads.insert(sample.thread)
                }
                Event::Instruction(one) => _ = catalog.instructions.insert(one.address, one),
                Event::Symbol(one) => _ = catalog.symbols.insert(one.function.symbol, one),
                Event::Lost(count) => catalog.lost = catalog.lost.saturating_add(count),
                Event::Refused(reason) => catalog.refusal = Some(reason),
                Event::Ended(_) => catalog.has_end = true,
                _ => {}
            }
        }
        catalog.is_damaged = events.is_damaged;
        Ok(catalog)
    }

    pub fn threads(&self) -> impl Iterator<Item = u32> {
        self.thread_names.keys().copied()
    }

    pub fn thread_name(&self, thread: u32) -> Option<&str> {
        self.thread_names.get(&thread).map(String::as_str)
    }

    pub fn is_profilers(&self, thread: u32) -> bool {
        self.thread_name(thread).is_some_and(is_profiler_thread)
    }

    pub fn detail(&self, address: u64) -> Detail {
        // After a recorder was killed, the last few are missing. That is no fault of the build.
        let Some(instruction) = self.instructions.get(&address) else { return Detail::Line };
        if is_installed(&instruction.image) {
            return Detail::Nothing;
        }
        let detail = |function: &Function| match function {
            // Rust's standard library brings lines of its own into a build that has none.
            Function { line: 1.., file, .. } if !file.starts_with("/rust") => Detail::Line,
            Function { symbol: 1.., .. } => Detail::Function,
            _ => Detail::Nothing,
        };
        instruction.functions.iter().map(detail).max().unwrap_or(Detail::Nothing)
    }

    /// A client has already described the addresses of its own stacks, and the builder does not list those again.
    ///
    /// Returns how many had not been looked up.
    pub fn describe_new_addresses(&self, builder: &mut Builder) -> usize {
        let mut unknown_count = 0;
        for address in builder.take_new_addresses() {
            // A frame with no function at all would give its time to its caller.
            let instruction =
                self.instructions.get(&address).map(Cow::Borrowed).unwrap_or_else(|| {
                    unknown_count += 1;
                    Cow::Owned(Instruction::unknown(address))
                });
            let handle = builder.add_instruction(address, instruction.image.as_bytes());
            for (depth, function) in instruction.functions.iter().enumerate() {
                let inlined = depth + 1 < instruction.functions.len();
                let is_new = !inlined && !builder.has_symbol(function.symbol);
                builder.add_function(
                    handle,
                    tracy_builder::Function { inlined, ..borrowed(function) },
                );
                if let Some(symbol) = self.symbols.get(&function.symbol).filter(|_| is_new) {
                    add_symbol(builder, symbol);
                }
            }
        }
        unknown_count
    }

    pub fn add_source_files(&self, builder: &mut Builder, roots: &[PathBuf]) {
        let roots = SourceRoots::new(roots);
        // A file that has changed since is not what the program was built from. Dates are rounded down.
        let newest = self.symbols.values().map(|symbol| symbol.image_date).max().unwrap_or(0);
        let built =
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(newest.saturating_add(1)));
        for path in builder.take_new_files() {
            let file = str::from_utf8(&path).ok().and_then(|path| roots.read(path));
            if let Some(file) = file.filter(|file| Some(file.modified) <= built) {
                builder.add_source_file(&path, &file.content);
            }
        }
    }
}

pub fn is_installed(image: &str) -> bool {
    SYSTEM_FOLDERS.iter().any(|start| image.starts_with(start))
}

fn add_symbol(builder: &mut Builder, symbol: &Symbol) {
    let Function { file, line, symbol: address, .. } = &symbol.function;
    builder.set_symbol_source(*address, file.as_bytes(), *line);
    if !symbol.code.is_empty() {
        builder.add_symbol_code(*address, &symbol.code);
    }
    for neighbour in &symbol.neighbour {
        builder.add_neighbour(borrowed(neighbour), symbol.image.as_bytes());
    }
}

fn borrowed(function: &Function) -> tracy_builder::Function<'_> {
    let Function { ref name, ref file, line, symbol, size } = *function;
    let [name, file] = [name, file].map(String::as_bytes);
    tracy_builder::Function { name, file, line, symbol, size, inlined: false }
}
