//! The page of `warpc explain`.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let kernels = [files("bench/plain", "cu"), files("bench/full", "cu")].concat();
    let mut trials = needing("chromium", for_each_file("explain_in_browser", kernels, draws));
    trials.push(Trial::test("explain::source_stays_text", source_stays_text));
    trials
}

fn page_of(source: &Path) -> Outcome<String> {
    stdout_of(warpc().arg("explain").arg(source).args(["-o", "-"]))
}

fn source_stays_text() -> Outcome {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("<b>.cu");
    std::fs::write(&source, "__global__ void k(int *x) { *x = 1; } // </script><img src=x> <!-- /* data */\n")?;
    let page = page_of(&source)?;
    assert!(page.contains(r"\u003c/script>\u003cimg src=x> \u003c!-- /* data */"));
    assert_eq!((page.matches("</script>").count(), page.contains("<b>.cu")), (2, false));
    Ok(())
}

/// Visits every view and points at a line, then reads what the scripts left in the document.
fn draws(source: &Path) -> Outcome {
    const VISIT: &str = r##"<script>
        for (const view of ["passes", "flow", "resources", "stages"]) { history.pushState(null, "", `#${view}`); show(); }
        panes.ir.rows.find(row => row.textContent.includes(" store.")).click();
    </script></body>"##;
    let folder = tempfile::tempdir()?;
    let page = folder.path().join("page.html");
    std::fs::write(&page, page_of(source)?.replace("</body>", VISIT))?;

    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    browser.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    // Chromium refuses to start as root with its sandbox.
    if stdout_of(Command::new("id").arg("-u"))?.trim() == "0" {
        browser.arg("--no-sandbox");
    }
    let document =
        stdout_of(browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display())).arg(&page))?;
    let drawn = document.split_once("<script").ok_or("the page has no script")?.0;
    for part in [" lit\"", "class=\"line added\"", "<rect ", "class=\"area\"", "machine instructions."] {
        assert!(drawn.contains(part), "the page lacks {part}");
    }
    Ok(())
}
