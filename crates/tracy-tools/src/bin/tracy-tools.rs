//! `tracy-tools`.

fn main() -> std::process::ExitCode {
    tracy_tools::main(false)
}
