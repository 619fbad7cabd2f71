//! Recognising Tracy's executables by their file names, in archives and installed packages.

use std::fs;
use std::path::{Path, PathBuf};

use crate::tool::Tool;

/// The tool that a file is named after, even with a packager's prefix or suffix.
pub(crate) fn tool_from_file_name(path: &Path) -> Option<Tool> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    let matching = Tool::ALL.iter().copied().filter(|tool| name.contains(tool.short_name()));
    matching.max_by_key(|tool| tool.name().len()).or((name == "tracy").then_some(Tool::Profiler))
}

/// Looks for `tool` in an archive's folder, a package's prefix or an app bundle.
pub(crate) fn find_tool(folder: &Path, tool: Tool) -> Option<PathBuf> {
    let mut names = vec![tool.file_name()];
    if tool == Tool::Profiler {
        let others =
            ["tracy-profiler-x86_64.AppImage", "tracy-profiler.app/Contents/MacOS/tracy-profiler"];
        names.extend(others.into_iter().chain(["tracy"]).map(String::from));
    }
    let places = [folder.to_owned(), folder.join("bin"), folder.join("Contents/MacOS")];
    let exact = places.iter().flat_map(|place| names.iter().map(move |name| place.join(name)));
    let suffix = format!("-{}", tool.file_name());
    let prefixed = (places.iter().flat_map(fs::read_dir).flatten().flatten())
        .filter(|item| item.file_name().to_string_lossy().ends_with(&suffix))
        .map(|item| item.path());
    exact.chain(prefixed).find(|path| path.is_file())
}
