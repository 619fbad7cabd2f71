//! `install`: download or build Tracy's own tools and its client.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tracy_install::{ClientHeaders, Digest, Installer, Pack, Store, Tool, WindowSystem, defines};
use tracy_report::Escaped;
use tracy_versions::Version;

use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::{cargo, resolve, toolchain, ui};

#[derive(clap::Args)]
#[group(id = "install")]
pub struct Args {
    /// The Tracy version [default: that of --source or --from, or else the project's]
    version: Option<Version>,
    /// `all` executables, or some of capture, csvexport, profiler, update, merge, import-chrome,
    /// import-fuchsia, capture-daemon and client [default: capture,csvexport, or those of --from]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_tool)]
    tools: Vec<ToolArg>,
    /// Build this copy of Tracy's source in place of an archive
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Build from a file that --pack wrote, with no network
    #[arg(long, value_name = "FILE", conflicts_with = "source")]
    from: Option<PathBuf>,
    /// Install nothing, but write Tracy's source and all that its build downloads to one file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["defines", "undefines"])]
    pack: Option<PathBuf>,
    /// Accept the prebuilt archive, pack or source archive with this digest, in place of the catalog's
    #[arg(long, value_name = "DIGEST", conflicts_with = "source")]
    sha256: Option<Digest>,
    /// Use only earlier downloads and a file:// mirror
    #[arg(long)]
    offline: bool,
    /// Build from source, and pass an argument to CMake (repeatable)
    #[arg(long = "cmake-arg", value_name = "ARG", allow_hyphen_values = true)]
    cmake_args: Vec<OsString>,
    /// Compile the client with an option, such as TRACY_FIBERS (repeatable)
    #[arg(long = "define", value_name = "NAME[=VALUE]", value_parser = defines::parse)]
    defines: Vec<String>,
    /// Drop one of the client's default options, such as TRACY_ONLY_LOCALHOST (repeatable)
    #[arg(long = "undefine", value_name = "NAME", value_parser = defines::OPTIONAL)]
    undefines: Vec<String>,
    /// Replace tools that are already installed
    #[arg(long)]
    force: bool,
    /// Get a GUI for Wayland, whichever desktop is in use
    #[arg(long, conflicts_with = "x11")]
    wayland: bool,
    /// Get a GUI for X11, whichever desktop is in use
    #[arg(long)]
    x11: bool,
}

#[derive(Clone, Copy)]
enum ToolArg {
    All,
    One(Tool),
}

fn parse_tool(text: &str) -> Result<ToolArg, String> {
    if text == "all" {
        return Ok(ToolArg::All);
    }
    Tool::parse_with_client(text).map(ToolArg::One).map_err(|error| format!("{error}, or `all`"))
}

pub fn install(args: Args) -> Result<()> {
    let packed =
        args.from.as_deref().map(Pack::describe).transpose().map_err(toolchain::store_error)?;
    let (packed_version, packed_tools) = packed.unzip();
    let version = match (args.version.or(packed_version), &args.source) {
        (Some(version), _) => version,
        (None, Some(tree)) => ClientHeaders::read(&tree.join("public"))?.version,
        (None, None) => {
            let resolved = resolve::resolve(None)?;
            resolved.warnings.iter().for_each(ui::diagnostic);
            ui::note(resolved.origin());
            resolved.version
        }
    };
    let is_chosen = |tool: &Tool| {
        args.tools.iter().any(|choice| match choice {
            ToolArg::All => Tool::ALL.contains(tool) && tool.is_in(version),
            ToolArg::One(one) => one == tool,
        })
    };
    let tools = match packed_tools {
        _ if !args.tools.is_empty() => Tool::with_client().filter(is_chosen).collect(),
        Some(tools) => tools,
        None => vec![Tool::Capture, Tool::CsvExport],
    };
    let has_defines = !(args.defines.is_empty() && args.undefines.is_empty());
    if has_defines && !tools.contains(&Tool::Client) {
        return Err(Diagnostic::usage("`--define` and `--undefine` are options of the client")
            .hint("add `--tools client`"));
    }
    let mut installer = Installer::new(version, &tools);
    installer.source = args.source;
    installer.pack = args.from;
    installer.sha256 = args.sha256;
    installer.offline = args.offline;
    installer.cmake_args = args.cmake_args;
    installer.defines = defines::resolve(&args.defines, &args.undefines);
    installer.find_crate = Some(cargo::find_client_crate);
    installer.force = args.force;
    installer.window_system =
        args.wayland.then_some(WindowSystem::Wayland).or(args.x11.then_some(WindowSystem::X11));
    match &args.pack {
        Some(file) => write_pack(&installer, file),
        None => {
            toolchain::install(&installer, &Store::from_env()?)?;
            if tools.contains(&Tool::Client) {
                note_other_version(version);
            }
            Ok(())
        }
    }
}

/// Otherwise `which client` would give another client in silence.
fn note_other_version(installed: Version) {
    if let Some(resolved) =
        resolve::resolve(None).ok().filter(|resolved| resolved.version != installed)
    {
        let note =
            Diagnostic::new(Severity::Note, format!("in this folder, {}", resolved.origin()));
        ui::diagnostic(&note.hint(format!(
            "for `which client` to give {installed}, put that in the project's `.tracy-version`"
        )));
    }
}

/// Prints the digest as `sha256sum` does.
fn write_pack(installer: &Installer, file: &Path) -> Result<()> {
    let packed = toolchain::write_pack(installer, file, &Store::from_env()?)?;
    for (package, reason) in &packed.left_out {
        let warning = Diagnostic::warning(format!("the pack lacks {package}: {reason}"));
        ui::diagnostic(&warning.note("this machine does without it, but another may not"));
    }
    if let Some(first) = packed.outside.first() {
        ui::warning(format!(
            "the pack lacks what links lead to outside their folder, such as `{}`",
            first.display()
        ));
    }
    let version = installer.version;
    let parts = [format!("Tracy {version}")].into_iter().chain(packed.packages);
    ui::status("Packed", parts.collect::<Vec<_>>().join(", "));
    ui::note(format!(
        "build it with `cargo tracy install --from FILE`.\nOn a mirror, name it `{}`, and pass this digest to `--sha256`",
        tracy_install::mirror_name_of_pack(version)
    ));
    ui::print_line(format_args!("{}  {}", packed.sha256, Escaped(&file.to_string_lossy())))
}
