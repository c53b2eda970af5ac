//! The exercises of the course. In each lesson's folder, `exercise.rs` is yours, and `mod.rs` grades it.

mod divergence;
mod grading;
mod passes;
mod reconvergence;
mod registers;
mod scheduling;
mod selection;
mod ssa;
mod tokens;
mod trees;
mod versions;

/// Guards the course itself: no exercise may pass as it is handed out. It fails once you have solved one.
#[test]
fn every_starter_fails() {
    let mut starters = std::process::Command::new(std::env::current_exe().unwrap());
    let output = starters.arg("--ignored").env("INSTA_UPDATE", "no").env_remove("INSTA_FORCE_PASS").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(" 0 passed; 10 failed;"), "{report}");
}
