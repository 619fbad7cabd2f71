//! Names for files where there is no room for their paths.

use super::heat::File;

/// For each file, the shortest ending of its path that no other file's path has.
pub fn short_paths(files: &[File]) -> Vec<&str> {
    fn endings(file: &File) -> impl Iterator<Item = &str> {
        file.path
            .rmatch_indices('/')
            .map(|(slash, _)| &file.path[slash + 1..])
            .chain([&file.path[..]])
    }
    let mut uses = rustc_hash::FxHashMap::<&str, usize>::default();
    files.iter().flat_map(endings).for_each(|ending| *uses.entry(ending).or_default() += 1);
    // Every folder of a Rust crate has one of these.
    let is_distinctive = |ending: &&str| uses[ending] == 1 && *ending != "mod.rs";
    files.iter().map(|file| endings(file).find(is_distinctive).unwrap_or(&file.path)).collect()
}
