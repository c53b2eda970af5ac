//! `warpc simulate`: the simulator as a process, which a built program starts when it has no GPU.
//!
//! Standard input is a socket to the program's runtime, and standard output is the file that holds device memory.
//! `runtime/src/simulator.h` is the other end, and lists the requests in the same order.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::time::Duration;

use clap::Parser;
use warpc_sim::{AddressMode, AddressSpace, Device, KernelId, Kind, MemoryKind, ModuleId, Shape, TexelFormat, Texture};

use super::{Console, profile};
use crate::compile::optimize::Goal;
use crate::compile::{Failure, Language, Staged, fail, guard};
use crate::{Diagnostic, SimulatorOptions};

/// A later release serves every earlier version.
const PROTOCOL: u64 = 1;

/// The most findings that are printed. The rest are only counted.
const FINDINGS_SHOWN: u64 = 50;

// Statuses of the driver API.
const INVALID_VALUE: u64 = 1;
const OUT_OF_MEMORY: u64 = 2;
const INVALID_PTX: u64 = 218;
const INVALID_HANDLE: u64 = 400;
const NOT_FOUND: u64 = 500;

#[derive(Parser)]
pub struct Arguments {
    protocol: u64,
    /// Where the program has mapped device memory
    base: u64,
}

/// A request or a reply.
#[derive(Default)]
struct Message {
    code: u64,
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl Message {
    fn read(from: &mut impl Read) -> io::Result<Message> {
        let mut read_words = |count: u64| -> io::Result<Vec<u64>> {
            let mut words = vec![0; count.min(64) as usize];
            from.read_exact(bytemuck::cast_slice_mut(&mut words)).map(|()| words)
        };
        let header = read_words(3)?;
        let mut message = Message { code: header[0], words: read_words(header[1])?, bytes: Vec::new() };
        from.take(header[2]).read_to_end(&mut message.bytes)?;
        Ok(message)
    }

    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let header = [self.code, self.words.len() as u64, self.bytes.len() as u64];
        to.write_all(&[bytemuck::cast_slice(&header), bytemuck::cast_slice(&self.words), &self.bytes].concat())
    }
}

/// A reply, or a status other than success.
type Answer = Result<Message, u64>;

fn words(words: impl IntoIterator<Item = u64>) -> Answer {
    Ok(Message { words: words.into_iter().collect(), ..Message::default() })
}

fn settings_from_environment() -> Staged<warpc_sim::Settings> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
    let seed = match std::env::var("WARPC_SEED") {
        Ok(text) if !text.is_empty() => Some(text.parse().or_else(|_| fail("WARPC_SEED must be a number"))?),
        _ => None,
    };
    let options = SimulatorOptions { check: is_set("WARPC_CHECK"), seed, machine_code: false };
    Ok(warpc_sim::Settings {
        profile: is_set("WARPC_PROFILE"),
        check_analyses: is_set("WARPC_CHECK_ANALYSES"),
        ..options.settings()
    })
}

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<()> {
    if arguments.protocol != PROTOCOL {
        return fail("this program was built by a newer warpc than the one that is to simulate it");
    }
    let settings = settings_from_environment()?;
    let is_checking = settings.check;
    let connect = || -> io::Result<(UnixStream, Device)> {
        let memory = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let device = Device::new(settings, AddressSpace::shared(&memory, arguments.base)?)?;
        Ok((io::stdin().as_fd().try_clone_to_owned()?.into(), device))
    };
    let (socket, device) = connect().or_else(|error| fail(format!("cannot start the simulator: {error}")))?;

    // A kernel that never ends must not outlive its program.
    let program = parent_id();
    std::thread::spawn(move || {
        while parent_id() == program {
            std::thread::sleep(Duration::from_millis(200));
        }
        std::process::exit(1);
    });

    let mut server = Server { console, device, is_checking, findings: 0 };
    let mut requests = BufReader::new(&socket);
    while let Ok(request) = Message::read(&mut requests) {
        let reply = guard("the simulator", || Ok(server.answer(&request)))?;
        if reply.unwrap_or_else(|code| Message { code, ..Message::default() }).write(&mut &socket).is_err() {
            break;
        }
    }
    Ok(())
}

struct Server<'a> {
    console: &'a mut Console,
    device: Device,
    is_checking: bool,
    findings: u64,
}

impl Server<'_> {
    fn answer(&mut self, request: &Message) -> Answer {
        const LOAD: u64 = 0;
        const FIND_KERNEL: u64 = 1;
        const FIND_VARIABLE: u64 = 2;
        const ALLOCATE: u64 = 3;
        const FREE: u64 = 4;
        const WRITTEN: u64 = 5;
        const COPIED: u64 = 6;
        const LAUNCH: u64 = 7;
        const CREATE_TEXTURE: u64 = 8;
        const DESTROY_TEXTURE: u64 = 9;
        const SET_HEAP_SIZE: u64 = 10;
        const RESET: u64 = 11;
        const FINISH: u64 = 12;

        // The forms of code that `LOAD` takes, besides a cubin.
        const IR: u64 = 0;
        const PTX: u64 = 1;

        let device = &mut self.device;
        let name = || String::from_utf8_lossy(&request.bytes);
        match (request.code, &request.words[..]) {
            (LOAD, &[form, level]) => {
                let loaded = match form {
                    IR => self.load(Language::Ir, level as u8, &request.bytes),
                    PTX => self.load(Language::Ptx, level as u8, &request.bytes),
                    _ => device.load_machine_code(&request.bytes).map_err(Failure::from),
                };
                let ModuleId(module) = loaded.map_err(|failure| self.refuse(failure))?;
                return words([module as u64]);
            }
            (FIND_KERNEL, &[module]) => return self.find_kernel(ModuleId(module as usize), &name()),
            (FIND_VARIABLE, &[module]) => {
                let variable = device.variable(ModuleId(module as usize), &name()).ok_or(NOT_FOUND)?;
                return words([variable.address, variable.size, variable.is_managed.into()]);
            }
            (ALLOCATE, &[bytes, kind @ 0..3]) => {
                let kind = [MemoryKind::Device, MemoryKind::Managed, MemoryKind::Pinned][kind as usize];
                return words([device.allocate(bytes, kind).ok_or(OUT_OF_MEMORY)?]);
            }
            (FREE, &[address]) => device.free(address).then_some(()).ok_or(INVALID_VALUE)?,
            (WRITTEN, &[to, pitch, bytes, rows]) => {
                (0..rows).for_each(|row| device.note_written(to + row * pitch, bytes))
            }
            (COPIED, &[to, pitch, bytes, rows, from, from_pitch]) => {
                (0..rows).for_each(|row| device.note_copied(to + row * pitch, from + row * from_pitch, bytes));
            }
            (LAUNCH, &[kernel, gx, gy, gz, bx, by, bz, shared]) => {
                let [grid, block] = [[gx, gy, gz], [bx, by, bz]].map(|size| size.map(|length| length as u32));
                let shape = Shape { grid, block, dynamic_shared_bytes: shared as u32 };
                return self.launch(KernelId(kernel as usize), shape, &request.bytes);
            }
            (CREATE_TEXTURE, _) => return words([device.create_texture(texture(request).ok_or(INVALID_VALUE)?)]),
            (DESTROY_TEXTURE, &[handle]) => device.destroy_texture(handle).then_some(()).ok_or(INVALID_VALUE)?,
            (SET_HEAP_SIZE, &[bytes]) => device.set_heap_limit(bytes),
            (RESET, []) => device.reset(),
            (FINISH, []) => return words([self.finish()]),
            _ => return Err(INVALID_VALUE),
        }
        words([])
    }

    fn refuse(&mut self, failure: Failure) -> u64 {
        self.console.show_failure(failure);
        INVALID_PTX
    }

    fn load(&mut self, language: Language, opt_level: u8, text: &[u8]) -> Staged<ModuleId> {
        let (session, name) = (&mut self.console.session, Path::new("<module>"));
        session.options.opt_level = opt_level;
        session.files.add(name, text.to_vec());
        let module = session.lower(name, language)?.module;
        let module = session.optimize(module, if self.is_checking { Goal::Checker } else { Goal::Simulator })?;
        Ok(self.device.load(module)?)
    }

    /// Replies with the fields of `CUfunc_st`, and then the size of each parameter.
    fn find_kernel(&mut self, module: ModuleId, name: &str) -> Answer {
        // The IR uses no registers, so every kernel reports a number that leaves full occupancy.
        const REGISTERS: u64 = 32;
        let found = self.device.kernel(module, name);
        let kernel = found.map_err(|error| self.refuse(error.into()))?.ok_or(NOT_FOUND)?;
        let fields = [
            kernel.id.0 as u64,
            kernel.max_threads.into(),
            kernel.static_shared_bytes,
            kernel.constant_bytes,
            kernel.local_bytes,
            REGISTERS,
        ];
        words(fields.into_iter().chain(kernel.parameter_bytes.into_iter().map(u64::from)))
    }

    fn launch(&mut self, kernel: KernelId, shape: Shape, arguments: &[u8]) -> Answer {
        let outcome = self.device.launch(kernel, shape, arguments).ok_or(INVALID_HANDLE)?;
        for finding in outcome.findings {
            self.findings += u64::from(match finding.kind {
                // The program asked for these itself, and hears of them as it would on a GPU.
                Kind::Assertion | Kind::Trap => false,
                // For these a GPU gives no error that a program could look for.
                Kind::Deadlock | Kind::BarrierDivergence | Kind::BadMask | Kind::Hazard => true,
                _ => self.is_checking,
            });
            if self.findings <= FINDINGS_SHOWN || outcome.failure.is_some() {
                self.console.show(&Diagnostic::of_finding(finding, &self.console.session.files));
            }
        }
        Ok(Message {
            code: outcome.failure.map_or(0, |failure| failure as u64),
            words: Vec::new(),
            bytes: outcome.printed,
        })
    }

    /// Prints the summaries, and returns how many findings are to fail the program.
    fn finish(&mut self) -> u64 {
        let mut summary = profile::render(self.device.profiles(), &self.console.session.files);
        let findings = self.findings;
        if findings > 0 {
            summary += &format!("warpc: {findings} finding{}\n", if findings == 1 { "" } else { "s" });
        }
        let _ = io::stderr().write_all(summary.as_bytes());
        findings
    }
}

/// Reads what `cuTexObjectCreate` sends. Formats, modes and flags have the numbers of `cuda.h`.
fn texture(request: &Message) -> Option<Texture> {
    const FILTER_LINEAR: u64 = 1;
    const READ_AS_INTEGER: u64 = 1;
    const NORMALIZED_COORDINATES: u64 = 2;

    let &[texels, format, channels, width, height, depth, row_pitch, u, v, w, filter, flags] = &request.words[..]
    else {
        return None;
    };
    let modes = [AddressMode::Wrap, AddressMode::Clamp, AddressMode::Mirror, AddressMode::Border];
    Some(Texture {
        texels,
        format: match format {
            1..=3 => TexelFormat::Unsigned(1 << (format - 1)),
            8..=10 => TexelFormat::Signed(1 << (format - 8)),
            16 => TexelFormat::Half,
            _ => TexelFormat::Float,
        },
        channels: channels as u32,
        size: [width, height, depth],
        row_pitch,
        address_modes: [u, v, w].map(|mode| modes[mode as usize % modes.len()]),
        filters_linearly: filter == FILTER_LINEAR,
        has_normalized_coordinates: flags & NORMALIZED_COORDINATES != 0,
        reads_integers: flags & READ_AS_INTEGER != 0,
        border: bytemuck::try_pod_read_unaligned(&request.bytes).ok()?,
    })
}
