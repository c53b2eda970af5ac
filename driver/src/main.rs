//! The `warpc` command. All of it is in the library.

fn main() -> std::process::ExitCode {
    warpc::command_main()
}
