//! Searches for the settings with which one launch runs fastest, and keeps them for later builds.

mod workload;

use serde::{Deserialize, Serialize};

pub use self::workload::Workload;
use crate::device::Backend;
use crate::{Device, Error, Program};

/// The version of the settings file. A later release reads every earlier one.
const FORMAT: u32 = 1;

/// The register counts above which a multiprocessor holds fewer warps.
const BUDGETS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255];

/// A smaller gain than this may be noise, and the defaults stay.
const LEAST_GAIN: f32 = 1.005;

/// Choices that change only speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    format: u32,
    pub opt_level: u8,
    /// The register budget to schedule for. Without one, the back end's cost model chooses.
    pub registers: Option<u32>,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Settings, String> {
        let settings: Settings = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if settings.format != FORMAT {
            return Err(format!("its format is {}, and this warpc reads {FORMAT}", settings.format));
        }
        let is_valid = settings.opt_level <= 3 && settings.registers.is_none_or(|count| (24..=255).contains(&count));
        if is_valid { Ok(settings) } else { Err("its level or register budget is out of range".to_owned()) }
    }
}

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
    let budgets = || std::iter::once(None).chain(BUDGETS.map(Some));
    let all = [3, 1]
        .into_iter()
        .flat_map(|opt_level| budgets().map(move |registers| Settings { format: FORMAT, opt_level, registers }));
    let (mut cubins, mut distinct) = (Vec::new(), Vec::new());
    for settings in all {
        let mut variant = program.clone();
        variant.session.options.tuning = Some(settings);
        let cubin = variant.cubin()?;
        if !cubins.contains(&cubin) {
            cubins.push(cubin);
            distinct.push((settings, variant));
        }
    }
    Ok(distinct)
}

/// A buffer on the device, with a copy of how it starts.
struct Buffer {
    input: usize,
    live: u64,
    pristine: u64,
    bytes: usize,
}

fn restore<'a>(backend: &mut dyn Backend, buffers: impl IntoIterator<Item = &'a Buffer>) -> Result<(), Error> {
    buffers.into_iter().try_for_each(|buffer| backend.copy(buffer.live, buffer.pristine, buffer.bytes))
}

/// Checks each candidate's results against the defaults', and times those that agree, in turns.
pub fn search(device: &Device, program: &Program, workload: &Workload, rounds: u32) -> Result<Vec<Candidate>, Error> {
    let mut modules = Vec::new();
    for (settings, variant) in variants(program)? {
        modules.push((settings, device.load(&variant)?));
    }
    let name = match (&workload.kernel, &program.kernels()[..]) {
        (Some(name), _) => name.clone(),
        (None, [only]) => (*only).to_owned(),
        _ => {
            return Err(Error::plain("the launch must name its `kernel`, since the source has more than one, or none"));
        }
    };
    let (kernel, shape) = (modules[0].1.kernel(&name)?, workload.shape());
    shape.check(kernel).map_err(Error::plain)?;

    let mut locked = device.backend();
    let backend = &mut *locked;
    let (mut random, mut buffers, mut values) = (warpc_sim::Random::new(1), Vec::new(), Vec::new());
    for (index, input) in workload.args.iter().enumerate() {
        let mut bytes = input.generate(&mut random).map_err(Error::plain)?;
        if input.is_buffer() {
            let (live, pristine) = (backend.upload(&bytes, true)?, backend.upload(&bytes, true)?);
            buffers.push(Buffer { input: index, live, pristine, bytes: bytes.len() });
            bytes = live.to_le_bytes().to_vec();
        }
        values.push(bytes);
    }
    if !kernel.params.iter().map(|param| param.layout().0 as usize).eq(values.iter().map(Vec::len)) {
        return Err(Error::plain(format!("the launch's `args` do not match the parameters of `{name}`")));
    }
    let outputs: Vec<&Buffer> = buffers.iter().filter(|buffer| workload.args[buffer.input].output).collect();
    if outputs.is_empty() {
        return Err(Error::plain("no buffer of the launch is an `output`, so there is nothing to compare"));
    }

    let mut wanted: Vec<Vec<u8>> = Vec::new();
    let mut times: Vec<Option<Vec<f32>>> = Vec::new();
    for (_, module) in &modules {
        restore(backend, &buffers)?;
        backend.launch(module.id, &kernel.name, shape, &values)?;
        let mut agrees = true;
        for (position, buffer) in outputs.iter().enumerate() {
            let mut got = vec![0; buffer.bytes];
            backend.download(buffer.live, &mut got)?;
            match wanted.get(position) {
                Some(want) => agrees &= workload.args[buffer.input].agrees(&got, want),
                None => wanted.push(got),
            }
        }
        times.push(agrees.then(Vec::new));
    }
    for _ in 0..rounds {
        for ((_, module), times) in modules.iter().zip(&mut times) {
            let Some(times) = times else { continue };
            restore(backend, outputs.iter().copied())?;
            times.push(backend.time(module.id, &kernel.name, shape, &values)?);
        }
    }

    let median = |mut times: Vec<f32>| {
        times.sort_by(f32::total_cmp);
        times[times.len() / 2]
    };
    let timed = modules.iter().zip(times);
    Ok(timed.map(|((settings, _), times)| Candidate { settings: *settings, milliseconds: times.map(median) }).collect())
}
