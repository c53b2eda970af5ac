//! The `warpc` command, built here because a test can only find its own package's binaries.

fn main() -> std::process::ExitCode {
    warpc::command_main()
}
