//! Compiles the kernel to PTX for `main.rs` to include, with no CUDA toolkit.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let program = warpc::compile(&warpc::Source::file("src/hypotenuse.cu"), &warpc::Options::default())?;
    for file in program.files_read() {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for warning in program.warnings() {
        println!("cargo::warning={}", warning.message);
    }
    std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("hypotenuse.ptx"), program.ptx()?)?;
    Ok(())
}
