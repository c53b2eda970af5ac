//! Prints the IR of a PTX file: `cargo run -p warpc-ptx --example lift -- FILE.ptx`.

use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: lift FILE.ptx")?;
    match warpc_ptx::read(&path, &std::fs::read_to_string(&path)?) {
        Ok(module) => print!("{module}"),
        Err(errors) => {
            errors.iter().for_each(|error| eprintln!("{error}"));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
