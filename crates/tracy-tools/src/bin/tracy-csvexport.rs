//! Becomes upstream's `tracy-csvexport`, in the version that the project needs.

fn main() -> std::process::ExitCode {
    tracy_tools::shim_main(tracy_install::Tool::CsvExport)
}
