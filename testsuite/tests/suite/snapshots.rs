//! Snapshots of the compiler's stages. Each `// show: NAME OPTIONS` line of a file in `snapshots` makes one.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    for_each_file("snapshots", [files("snapshots", "cu"), files("snapshots", "ptx")].concat(), check)
}

fn check(path: &Path) -> Outcome {
    let text = std::fs::read_to_string(path)?;
    assert!(directives(&text, "show").next().is_some(), "the file has no `show:` line");
    for line in directives(&text, "show") {
        let (name, options) = line.split_once(' ').ok_or("expected a name and options")?;
        let mut command = warpc();
        command
            .current_dir(path.parent().unwrap())
            .arg(path.file_name().unwrap())
            .args(options.split(' '))
            .args(["-o", "-"]);
        let output = command.output()?;
        assert_eq!(output.status.success(), name != "errors", "{}", String::from_utf8_lossy(&output.stderr));
        assert_snapshot(
            path,
            &format!("{}.{name}", stem(path)),
            &String::from_utf8([output.stderr, output.stdout].concat())?,
        );
    }
    Ok(())
}
