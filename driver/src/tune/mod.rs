//! Searches for the settings with which one launch runs fastest.

mod settings;
mod workload;

use warpc_ir::Function;

pub use self::settings::Settings;
use self::workload::Input;
pub use self::workload::Workload;
use crate::device::Backend;
use crate::{Device, Error, Launch, Module, Program};

/// The register counts above which a multiprocessor holds fewer warps.
const BUDGETS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255];

/// A smaller gain than this may be noise, and the defaults stay.
const LEAST_GAIN: f32 = 1.005;

pub struct Candidate {
    pub settings: Settings,
    /// The median, unless its results differ from those of the defaults.
    pub milliseconds: Option<f32>,
}

/// The first candidate has the default settings.
pub fn winner(candidates: &[Candidate]) -> &Candidate {
    let time = |candidate: &Candidate| candidate.milliseconds.unwrap_or(f32::INFINITY);
    let fastest = candidates.iter().min_by(|a, b| time(a).total_cmp(&time(b)));
    fastest.filter(|fastest| time(fastest) * LEAST_GAIN < time(&candidates[0])).unwrap_or(&candidates[0])
}

/// Every setting that gives different machine code, with that code's program.
fn variants(program: &Program) -> Result<Vec<(Settings, Program)>, Error> {
    let (mut cubins, mut distinct) = (Vec::new(), Vec::new());
    for opt_level in [3, 1] {
        for registers in std::iter::once(None).chain(BUDGETS.map(Some)) {
            let settings = Settings::new(opt_level, registers);
            let mut variant = program.clone();
            variant.session.options.tuning = Some(settings);
            let cubin = variant.cubin()?;
            if !cubins.contains(&cubin) {
                cubins.push(cubin);
                distinct.push((settings, variant));
            }
        }
    }
    Ok(distinct)
}

/// Checks each candidate's results against the defaults', and times those that agree, in turns.
pub fn search(device: &Device, program: &Program, workload: &Workload, rounds: u32) -> Result<Vec<Candidate>, Error> {
    let (mut all_settings, mut modules) = (Vec::new(), Vec::new());
    for (settings, variant) in variants(program)? {
        all_settings.push(settings);
        modules.push(device.load(&variant)?);
    }
    let name = kernel_name(program, workload)?;
    let mut backend = device.backend();
    let mut bench = Bench::new(&mut *backend, modules[0].kernel(name)?, name, workload)?;

    // A candidate whose results differ gets no list of times.
    let wanted = bench.results(&modules[0])?;
    let mut times: Vec<Option<Vec<f32>>> = vec![Some(Vec::new())];
    for module in &modules[1..] {
        let got = bench.results(module)?;
        times.push(bench.agree(&got, &wanted).then(Vec::new));
    }
    for _ in 0..rounds {
        for (module, times) in modules.iter().zip(&mut times) {
            let Some(times) = times else { continue };
            times.push(bench.time(module)?);
        }
    }

    let timed = all_settings.into_iter().zip(times);
    Ok(timed.map(|(settings, times)| Candidate { settings, milliseconds: times.map(median) }).collect())
}

fn kernel_name<'a>(program: &'a Program, workload: &'a Workload) -> Result<&'a str, Error> {
    match (&workload.kernel, &program.kernels()[..]) {
        (Some(name), _) => Ok(name),
        (None, &[only]) => Ok(only),
        _ => Err(Error::plain("the launch must name its `kernel`, since the source has more than one, or none")),
    }
}

fn median(mut times: Vec<f32>) -> f32 {
    times.sort_by(f32::total_cmp);
    times[times.len() / 2]
}

/// A buffer on the device, with a copy of how it starts.
struct Buffer<'a> {
    input: &'a Input,
    live: u64,
    pristine: u64,
    bytes: usize,
}

/// The workload on the device, ready to be launched from any candidate's module.
struct Bench<'a> {
    backend: &'a mut dyn Backend,
    symbol: &'a str,
    shape: Launch,
    /// The bytes of each parameter.
    values: Vec<Vec<u8>>,
    buffers: Vec<Buffer<'a>>,
}

impl<'a> Bench<'a> {
    fn new(
        backend: &'a mut dyn Backend,
        kernel: &'a Function,
        name: &str,
        workload: &'a Workload,
    ) -> Result<Bench<'a>, Error> {
        let shape = workload.shape().map_err(Error::plain)?;
        shape.check(kernel).map_err(Error::plain)?;

        let mut random = warpc_sim::Random::new(1);
        let (mut buffers, mut values) = (Vec::new(), Vec::new());
        for input in &workload.args {
            let bytes = input.generate(&mut random).map_err(Error::plain)?;
            if input.is_buffer() {
                let (live, pristine) = (backend.upload(&bytes, true)?, backend.upload(&bytes, true)?);
                buffers.push(Buffer { input, live, pristine, bytes: bytes.len() });
                values.push(live.to_le_bytes().to_vec());
            } else {
                values.push(bytes);
            }
        }

        let parameter_sizes = kernel.params.iter().map(|param| param.layout().0 as usize);
        if !parameter_sizes.eq(values.iter().map(Vec::len)) {
            return Err(Error::plain(format!("the launch's `args` do not match the parameters of `{name}`")));
        }
        if !buffers.iter().any(|buffer| buffer.input.output) {
            return Err(Error::plain("no buffer of the launch is an `output`, so there is nothing to compare"));
        }
        Ok(Bench { backend, symbol: &kernel.name, shape, values, buffers })
    }

    /// What each output holds after a launch on fresh inputs.
    fn results(&mut self, module: &Module) -> Result<Vec<Vec<u8>>, Error> {
        for buffer in &self.buffers {
            self.backend.copy(buffer.live, buffer.pristine, buffer.bytes)?;
        }
        self.backend.launch(module.id, self.symbol, self.shape, &self.values)?;

        let mut results = Vec::new();
        for buffer in outputs(&self.buffers) {
            let mut contents = vec![0; buffer.bytes];
            self.backend.download(buffer.live, &mut contents)?;
            results.push(contents);
        }
        Ok(results)
    }

    fn agree(&self, got: &[Vec<u8>], wanted: &[Vec<u8>]) -> bool {
        outputs(&self.buffers).zip(got.iter().zip(wanted)).all(|(buffer, (got, want))| buffer.input.agrees(got, want))
    }

    /// The milliseconds of one launch on fresh outputs.
    fn time(&mut self, module: &Module) -> Result<f32, Error> {
        for buffer in outputs(&self.buffers) {
            self.backend.copy(buffer.live, buffer.pristine, buffer.bytes)?;
        }
        self.backend.time(module.id, self.symbol, self.shape, &self.values)
    }
}

fn outputs<'a>(buffers: &'a [Buffer<'a>]) -> impl Iterator<Item = &'a Buffer<'a>> {
    buffers.iter().filter(|buffer| buffer.input.output)
}
