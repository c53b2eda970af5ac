//! Gives the library NVRTC's soname.

fn main() {
    // The loader takes a preloaded library with this name for NVRTC itself.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libnvrtc.so.13");
    }
}
