use std::fs::File;
use std::path::{Path, PathBuf};

use tracy_report::Profile;
use tracy_trace::FileVersion;

use crate::error::{Error, Result};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The trace to read
    trace: PathBuf,
    /// What to make of it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Where to write the report [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// How many zones the text lists
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn report(args: Args) -> Result<u8> {
    let profile = load(&args.trace)?;
    terminal::to_output(args.output.as_deref(), |out| match args.format {
        Format::Text => profile.write_text(args.top, out),
        Format::Json => profile.write_json(out),
    })?;
    if matches!(args.format, Format::Text) {
        profile.warnings.iter().for_each(|warning| terminal::warning(&warning.message));
    }
    Ok(0)
}

pub fn load(path: &Path) -> Result<Profile> {
    File::open(path)
        .map_err(Into::into)
        .and_then(Profile::read)
        .map_err(|error| unreadable(path, error))
}

/// Adds the path and the fix to a reader's error.
pub fn unreadable(path: &Path, cause: tracy_trace::Error) -> Error {
    use tracy_trace::Error::{Damaged, NotATrace, UnsupportedVersion};
    let error = Error::new(format!("cannot read `{}`: {cause}", path.display()));
    match cause {
        NotATrace if path.extension().is_some_and(|extension| extension == "partial") => {
            error.hint(format!("make a trace of it with `tracy-tools recover {} -o FILE`", path.display()))
        }
        NotATrace => error.hint("give a `.tracy` file"),
        UnsupportedVersion(version) if version > FileVersion::NEWEST => {
            error.hint("update with `cargo install tracy-tools`, or open it in the Tracy that wrote it")
        }
        UnsupportedVersion(_) => error.hint("upgrade it with the `tracy-update` of a Tracy from 0.11 to 0.14, which reads back to 0.9"),
        Damaged { .. } => error.hint("copy or download it again; if its recorder left a `.partial` file, `recover` that"),
        _ => error,
    }
}
