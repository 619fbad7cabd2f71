//! `cargo tracy`: the same program as `tracy-tools`, under the name that Cargo looks for.

fn main() -> std::process::ExitCode {
    tracy_tools::main(tracy_tools::Invocation::CargoSubcommand)
}
