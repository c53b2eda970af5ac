//! The one integration-test binary. Each module contributes trials, mostly one for each file of some folder.

mod conformance;
mod docs;
mod explain;
mod faults;
mod files;
mod found_on_hardware;
mod library;
mod machine;
mod mutation;
mod nvdisasm;
mod passes;
mod programs;
mod project;
mod ptx;
mod snapshots;
mod support;

fn main() -> std::process::ExitCode {
    let trials = [
        snapshots::trials(),
        passes::trials(),
        ptx::trials(),
        machine::trials(),
        mutation::trials(),
        nvdisasm::trials(),
        docs::trials(),
        explain::trials(),
        faults::trials(),
        conformance::trials(),
        programs::trials(),
        files::trials(),
        found_on_hardware::trials(),
        library::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
