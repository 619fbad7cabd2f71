//! `tracy-tools`.

fn main() -> std::process::ExitCode {
    tracy_tools::main(tracy_tools::Invocation::Direct)
}
