//! The page of `warpc explain`.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let kernels = [files("bench/plain", "cu"), files("bench/full", "cu")].concat();
    let mut in_browser = for_each_file("explain_in_browser", kernels, |source| draws(&page_of(source)?).map(drop));
    in_browser.push(Trial::test("explain_in_browser::a_large_profiled_program", draws_a_large_profiled_program));
    let mut trials = needing("chromium", in_browser);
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

fn draws_a_large_profiled_program() -> Outcome {
    let step = |step| format!("if (x[{step}] < threadIdx.x) x[threadIdx.x] = sqrtf(x[threadIdx.x]); // <img src=x>\n");
    let steps: String = (0..250).map(step).collect();
    let main = "int main() { float *x; cudaMallocManaged(&x, 1000); memset(x, 0, 1000); k<<<1, 32>>>(x); }";
    let folder = tempfile::tempdir()?;
    let (source, profile) = (folder.path().join("k.cu"), folder.path().join("profile.txt"));
    std::fs::write(&source, format!("template <class T> __global__ void k(T *x) {{\n{steps}}}\n{main}"))?;
    std::fs::write(&profile, warpc().current_dir(folder.path()).args(["run", "k.cu", "--profile"]).output()?.stderr)?;

    let drawn = draws(&stdout_of(warpc().arg("explain").arg(source).args(["-o", "-", "--profile"]).arg(profile))?)?;
    assert!(drawn.contains("Profile: "));
    assert!(drawn.contains("gutter heat") && drawn.contains("k&lt;float&gt;"));
    assert!(drawn.contains("&lt;img src=x&gt;") && !drawn.contains("<img"));
    Ok(())
}

/// Visits every view and points at a line, then gives what the scripts left in the document.
fn draws(html: &str) -> Outcome<String> {
    const VISIT: &str = r##"<script>
        for (const view of ["passes", "flow", "resources", "stages"]) { history.pushState(null, "", `#${view}`); show(); }
        panes.ir.rows.find(row => row.textContent.includes(" store.")).click();
    </script></body>"##;
    let folder = tempfile::tempdir()?;
    let page = folder.path().join("page.html");
    std::fs::write(&page, html.replace("</body>", VISIT))?;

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
    Ok(drawn.to_owned())
}
