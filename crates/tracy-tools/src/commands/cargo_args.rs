//! Cargo's own flags, as our commands take them.

use std::path::PathBuf;

use crate::cargo::{CargoOptions, Reporting, Targets};

const PACKAGES: &str = "Package selection";
const TARGETS: &str = "Target selection";
const FEATURES: &str = "Feature selection";
const BUILD: &str = "Build options";
const OUTPUT: &str = "Cargo's output";

#[derive(clap::Args)]
pub struct CargoArgs {
    /// Package to build
    #[arg(short, long, value_name = "SPEC", help_heading = PACKAGES)]
    package: Vec<String>,
    /// Build every package of the workspace
    #[arg(long, help_heading = PACKAGES)]
    workspace: bool,
    /// Leave a package out of `--workspace`
    #[arg(long, value_name = "SPEC", requires = "workspace", help_heading = PACKAGES)]
    exclude: Vec<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH", help_heading = PACKAGES)]
    manifest_path: Option<PathBuf>,

    /// This binary
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    bin: Vec<String>,
    /// This example
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    example: Vec<String>,
    /// This integration test
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    test: Vec<String>,
    /// This benchmark
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    bench: Vec<String>,
    /// The library
    #[arg(long, help_heading = TARGETS)]
    lib: bool,
    /// All binaries
    #[arg(long, help_heading = TARGETS)]
    bins: bool,
    /// All examples
    #[arg(long, help_heading = TARGETS)]
    examples: bool,
    /// All tests
    #[arg(long, help_heading = TARGETS)]
    tests: bool,
    /// All benchmarks
    #[arg(long, help_heading = TARGETS)]
    benches: bool,
    /// All targets
    #[arg(long, help_heading = TARGETS)]
    all_targets: bool,

    /// Features to turn on besides `tracy`, separated by spaces or commas
    #[arg(short = 'F', long, help_heading = FEATURES)]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long, help_heading = FEATURES)]
    all_features: bool,
    /// Leave the `default` feature off
    #[arg(long, help_heading = FEATURES)]
    no_default_features: bool,
    /// Leave the Tracy features of Bevy and `profiling` off
    #[arg(long, help_heading = FEATURES)]
    no_dependency_features: bool,

    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile", help_heading = BUILD)]
    release: bool,
    /// Build with this profile, plus line tables [default: release; for benchmarks, bench]
    #[arg(long, value_name = "NAME", help_heading = BUILD)]
    profile: Option<String>,
    /// Build for this platform
    #[arg(long, value_name = "TRIPLE", help_heading = BUILD)]
    pub target: Option<String>,
    /// Cargo's target folder; the build goes in `tracy-build` inside it
    #[arg(long, value_name = "DIR", help_heading = BUILD)]
    target_dir: Option<PathBuf>,
    /// Number of parallel jobs
    #[arg(short, long, value_name = "N", allow_negative_numbers = true, help_heading = BUILD)]
    jobs: Option<String>,
    /// Override a value of Cargo's configuration
    #[arg(long, value_name = "KEY=VALUE|PATH", help_heading = BUILD)]
    config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, help_heading = BUILD)]
    locked: bool,
    /// Do not use the network
    #[arg(long, help_heading = BUILD)]
    offline: bool,
    /// Both `--locked` and `--offline`
    #[arg(long, help_heading = BUILD)]
    frozen: bool,
    /// Build packages that ask for a newer Rust
    #[arg(long, help_heading = BUILD)]
    ignore_rust_version: bool,
    /// Go on with other crates after one fails to compile
    #[arg(long, help_heading = BUILD)]
    keep_going: bool,
    /// An unstable flag of Cargo
    #[arg(short = 'Z', value_name = "FLAG", help_heading = BUILD)]
    unstable: Vec<String>,

    /// Print no progress and no notes
    #[arg(short, long, conflicts_with = "verbose", help_heading = OUTPUT)]
    quiet: bool,
    /// Have Cargo say more; twice for more still
    #[arg(short, long, action = clap::ArgAction::Count, help_heading = OUTPUT)]
    verbose: u8,
    /// When to use colours, in the summary too
    #[arg(long, value_name = "WHEN", value_parser = ["auto", "always", "never"], help_heading = OUTPUT)]
    color: Option<String>,
    /// The format of the compiler's messages, such as `short` or `json`
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', help_heading = OUTPUT)]
    message_format: Vec<String>,
    /// Write Cargo's report of how long each crate took
    #[arg(long, value_name = "FORMATS", help_heading = OUTPUT)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "")]
    timings: Option<String>,

    /// Check against this Tracy in place of the project's, so that a mismatch only warns
    #[arg(long = "tracy", value_name = "VERSION")]
    pub explicit: Option<tracy_versions::Version>,
}

impl From<CargoArgs> for CargoOptions {
    fn from(args: CargoArgs) -> Self {
        Self {
            packages: args.package,
            workspace: args.workspace,
            exclude: args.exclude,
            manifest_path: args.manifest_path,
            targets: Targets {
                bin: args.bin,
                example: args.example,
                test: args.test,
                bench: args.bench,
                lib: args.lib,
                bins: args.bins,
                examples: args.examples,
                tests: args.tests,
                benches: args.benches,
                all_targets: args.all_targets,
            },
            features: args.features,
            all_features: args.all_features,
            no_default_features: args.no_default_features,
            profile: if args.release { Some("release".into()) } else { args.profile },
            platform: args.target,
            target_dir: args.target_dir,
            jobs: args.jobs,
            config: args.config,
            locked: args.locked,
            offline: args.offline,
            frozen: args.frozen,
            ignore_rust_version: args.ignore_rust_version,
            keep_going: args.keep_going,
            unstable: args.unstable,
            reporting: Reporting {
                quiet: args.quiet,
                verbose: args.verbose,
                color: args.color,
                message_format: args.message_format,
                timings: args.timings,
            },
            no_dependency_features: args.no_dependency_features,
        }
    }
}
