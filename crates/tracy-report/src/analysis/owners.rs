//! Whose code each frame of a call stack is.
//!
//! A file's path does not always tell: the C library's debug information has relative paths, which look like
//! the user's. So code in an installed library is not the user's, unless something shows that it is.

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::records::{FrameFunction, StackFrame};
use tracy_trace::{Names, StringId};

use super::files::{Files, Owner};
use super::stacks::Stacks;

const SYSTEM_FOLDERS: [&str; 6] =
    ["/lib/", "/lib64/", "/usr/lib", "/System/", "/nix/store/", "<kernel>"];

/// By image and file.
pub struct Owners(FxHashMap<(StringId, StringId), Owner>);

impl Owners {
    pub fn new(stacks: &Stacks, names: &Names, files: &Files, program: &str) -> Self {
        let text = |id: StringId| names.text(id).unwrap_or_default();
        let pairs: FxHashSet<_> = (stacks.frames())
            .flat_map(|frame| frame.functions.iter().map(|function| (frame.image, function.file)))
            .collect();
        let users_images: FxHashSet<_> = (pairs.iter())
            .filter(|&&(image, file)| {
                !is_system_library(&text(image), program) || files.is_in_project(&text(file))
            })
            .map(|&(image, _)| text(image))
            .collect();
        let owner = |(image, file)| {
            let is_users = users_images.contains(&text(image));
            ((image, file), if is_users { files.owner(&text(file)) } else { Owner::ThirdParty })
        };
        Self(pairs.into_iter().map(owner).collect())
    }

    pub fn of(&self, frame: &StackFrame, function: &FrameFunction) -> Owner {
        if function.line == 0 { Owner::ThirdParty } else { self.0[&(frame.image, function.file)] }
    }
}

/// The program's own executable is none, wherever it is installed.
fn is_system_library(image: &str, program: &str) -> bool {
    let name = image.rsplit('/').next().unwrap_or_default();
    // Nix moves a program that it wraps to `.NAME-wrapped`.
    let is_program = name == program || name == format!(".{program}-wrapped");
    !is_program && SYSTEM_FOLDERS.iter().any(|folder| image.starts_with(folder))
}
