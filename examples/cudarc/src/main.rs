//! Runs the PTX that `build.rs` made. The program needs NVIDIA's driver and a GPU, and holds nothing of warpc.

use cudarc::driver::{CudaContext, DriverError, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/hypotenuse.ptx"));

fn main() -> Result<(), DriverError> {
    let context = CudaContext::new(0)?;
    let stream = context.default_stream();
    let kernel = context.load_module(Ptx::from_src(PTX))?.load_function("hypotenuse")?;

    let (a, b) = (stream.clone_htod(&[3.0f32, 5.0, 8.0])?, stream.clone_htod(&[4.0f32, 12.0, 15.0])?);
    let (mut c, count) = (stream.alloc_zeros::<f32>(3)?, 3u32);
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&a).arg(&b).arg(&mut c).arg(&count);
    // SAFETY: the arguments are those that the kernel takes, and each buffer holds `count` floats.
    unsafe { launch.launch(LaunchConfig::for_num_elems(count)) }?;

    let c = stream.clone_dtoh(&c)?;
    assert_eq!(c, [5.0, 13.0, 17.0]);
    println!("{c:?} on the {}", context.name()?);
    Ok(())
}
