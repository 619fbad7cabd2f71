//! Recognising Tracy's executables by their file names, in archives and installed packages.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use crate::tool::Tool;

/// What Tracy's makefiles, up to 0.10, put after an executable's name. Packagers take it off.
const MAKE_SUFFIXES: [&str; 3] = ["", "-release", "-debug"];

/// The tool that a file is named after, even with a packager's prefix or suffix.
pub(crate) fn tool_from_file_name(path: &Path) -> Option<Tool> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    let matching = Tool::ALL.iter().copied().filter(|tool| name.contains(tool.short_name()));
    let is_viewer = MAKE_SUFFIXES.iter().any(|suffix| name.strip_suffix(suffix) == Some("tracy"));
    matching.max_by_key(|tool| tool.name().len()).or(is_viewer.then_some(Tool::Profiler))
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
    exact.chain(prefixed).find(|path| path.is_file()).or_else(|| find_old_tool(&places, tool))
}

/// Looks for `tool` under its name up to Tracy 0.10, also where a build leaves it in the source tree.
fn find_old_tool(places: &[PathBuf], tool: Tool) -> Option<PathBuf> {
    let (name, usage) = match tool {
        Tool::Capture => ("capture", "capture -o output.tracy"),
        Tool::CsvExport => ("csvexport", "Extract statistics from a trace"),
        Tool::Update => ("update", "input.tracy output.tracy"),
        Tool::ImportChrome => ("import-chrome", "input.json output.tracy"),
        Tool::Profiler => ("Tracy", "Tracy Profiler"),
        _ => return None,
    };
    let build = places.first()?.join(tool.short_name()).join("build");
    let in_tree = [build.join("unix"), build.join("win32/x64/Release")];
    let names = MAKE_SUFFIXES.map(|suffix| format!("{name}{suffix}{EXE_SUFFIX}"));
    let mut paths = (places.iter().chain(&in_tree))
        .flat_map(|place| names.iter().map(move |name| place.join(name)));
    // What is found gets run, and an `update` in a folder of programs can be anyone's.
    paths.find(|path| path.is_file() && holds_text(path, usage))
}

fn holds_text(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|bytes| bytes.windows(text.len()).any(|part| part == text.as_bytes()))
}
