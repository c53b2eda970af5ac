//! Operations whose meaning depends on the machine: special registers, fences, barriers and textures.

use std::sync::LazyLock;
use std::sync::atomic::{self, Ordering::SeqCst};
use std::time::Instant;

use warpc_ir::{Convergence, Intrinsic, Meaning, Op, Space};

use super::block::BARRIERS;
use super::executor::{Executor, Next};
use super::registers::Values;
use super::warp::{Arrival, Wait};
use crate::code::Instruction;
use crate::report::Ran;
use crate::{Failure, Kind, LANES, lanes_of};

/// How many the simulated device says it has, here and in the driver's `runtime/include/warpc/attributes.def`.
pub const MULTIPROCESSORS: u64 = 8;

/// The clock runs at one cycle a nanosecond, so that a kernel that waits on it takes as long as it meant to.
fn nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

impl Executor<'_> {
    #[inline(never)]
    pub fn machine(&mut self, instruction: &Instruction) -> Ran<Next> {
        let mut next = Next::Continue;
        match instruction.op {
            Some(Op::Intrinsic(intrinsic)) => {
                next = self.intrinsic(intrinsic, instruction)?;
                if self.path.wait != Wait::Nothing {
                    self.worker.activity.changed = true;
                    return Ok(Next::Reschedule);
                }
            }
            Some(Op::Fence(_, scope)) => {
                atomic::fence(SeqCst);
                self.check_fence(scope);
            }
            Some(op) => {
                let converted = self.get(instruction.args[0]).map(|address| self.convert_address(op, address));
                self.put(instruction.results[0], &converted);
            }
            None => {}
        }
        self.path.pc += 1;
        Ok(next)
    }

    fn convert_address(&self, op: Op, address: u64) -> u64 {
        let code = self.launch.code;
        let is_constant = code.constant_ranges.iter().any(|range| range.contains(&address));
        match op {
            Op::InSpace(Space::Const) => is_constant.into(),
            Op::InSpace(space) => (Executor::split(Space::Generic, address).0 == space && !is_constant).into(),
            Op::ToGeneric(_) => address.wrapping_add(code.constant_base),
            _ => address.wrapping_sub(code.constant_base),
        }
    }

    fn special_register(&self, intrinsic: Intrinsic) -> Option<Values> {
        use Intrinsic::*;
        let shape = self.launch.shape;
        let axis = |first: Intrinsic| intrinsic as usize - first as usize;
        let per_lane = |value: fn(u64) -> u64| Some(std::array::from_fn(|lane| value(lane as u64)));
        let uniform = match intrinsic {
            ThreadIdxX | ThreadIdxY | ThreadIdxZ => {
                return Some(self.warp.thread_index[axis(ThreadIdxX)].0.map(u64::from));
            }
            LaneId => return per_lane(|lane| lane),
            LaneMaskEq => return per_lane(|lane| 1 << lane),
            LaneMaskLt => return per_lane(|lane| (1 << lane) - 1),
            LaneMaskLe => return per_lane(|lane| (2 << lane) - 1),
            LaneMaskGt => return per_lane(|lane| u64::MAX << 1 << lane),
            LaneMaskGe => return per_lane(|lane| u64::MAX << lane),
            BlockDimX | BlockDimY | BlockDimZ => shape.block[axis(BlockDimX)].into(),
            BlockIdxX | BlockIdxY | BlockIdxZ => self.block.index[axis(BlockIdxX)].into(),
            GridDimX | GridDimY | GridDimZ => shape.grid[axis(GridDimX)].into(),
            DynamicSharedSize => shape.dynamic_shared_bytes.into(),
            SmCount => MULTIPROCESSORS,
            SmId => self.block.number % MULTIPROCESSORS,
            WarpId => u64::from(self.warp.first_thread) / LANES as u64,
            Clock | Clock64 | GlobalTimer => nanoseconds(),
            ActiveMask => self.path.lanes.into(),
            _ => return None,
        };
        Some([uniform; LANES])
    }

    /// Runs the intrinsic, or makes the path wait.
    fn intrinsic(&mut self, intrinsic: Intrinsic, instruction: &Instruction) -> Ran<Next> {
        use Intrinsic::*;
        if let Some(values) = self.special_register(intrinsic) {
            self.put(instruction.results[0], &values);
            return Ok(Next::Continue);
        }
        let info = intrinsic.info();
        match intrinsic {
            NanoSleep => {}
            Barrier | BarrierPartial | BarrierCount | BarrierAnd | BarrierOr | BarrierUnaligned => {
                self.path.wait = Wait::Barrier(self.arrive(intrinsic, instruction));
            }
            _ if info.convergence == Convergence::Masked => self.wait_for_mask(intrinsic, instruction, None),
            _ if info.convergence == Convergence::Aligned && self.path.lanes != self.warp.live => {
                self.path.wait = Wait::WholeWarp;
            }
            BarrierArrive => {
                let barrier = self.arrive(intrinsic, instruction).barrier;
                self.block.passed[barrier] += LANES as u32;
                if let Some(watch) = &mut self.block.watch {
                    watch.order.pass_barrier(barrier, self.warp.first_thread, self.warp.live);
                }
                // The barrier must be looked at before this warp can arrive at it again.
                self.worker.activity.changed = true;
                return Ok(Next::EndTurn);
            }
            CopyAsync4 => self.start_copy(instruction, 4)?,
            CopyAsync8 => self.start_copy(instruction, 8)?,
            CopyAsync16 | CopyAsync16Bypass => self.start_copy(instruction, 16)?,
            CopyAsyncCommit => lanes_of(self.path.lanes).for_each(|lane| self.warp.committed_groups[lane] += 1),
            CopyAsyncWait => {
                let allowed = self.get(instruction.args[0])[self.first_lane()];
                self.finish_copies(allowed)?;
            }
            TexFetch1d | Tex1d | Tex2d | Tex3d => self.sample(intrinsic, instruction)?,
            _ => match info.meaning {
                Meaning::Mma(shape) => self.multiply_matrices(shape, instruction),
                _ => self.move_matrices(intrinsic, instruction)?,
            },
        }
        Ok(Next::Continue)
    }

    pub fn unsupported(&self, intrinsic: Intrinsic) -> Ran {
        let message = format!("the simulator cannot run `{intrinsic}`");
        self.finding(Kind::Trap, self.first_lane(), message).stop(Failure::Trap)
    }

    fn arrive(&mut self, intrinsic: Intrinsic, instruction: &Instruction) -> Arrival {
        let lane = self.first_lane();
        let barrier = self.get(instruction.args[0])[lane] as usize % BARRIERS;
        let (threads, votes) = match (instruction.args.get(1), instruction.results.is_empty()) {
            (Some(&threads), true) => (Some(self.get(threads)[lane] as u32), 0),
            (Some(&predicate), false) => (None, self.view().lanes_where(predicate).count_ones()),
            (None, _) => (None, 0),
        };
        Arrival { barrier, intrinsic, threads, votes }
    }

    fn sample(&mut self, intrinsic: Intrinsic, instruction: &Instruction) -> Ran {
        let operands: Vec<Values> = instruction.args.iter().map(|&arg| self.get(arg)).collect();
        let read = |address, bytes| Executor::read_texel(self.launch.memory, address, bytes);
        let mut channels = [[0; LANES]; 4];
        for lane in lanes_of(self.path.lanes) {
            let Some(texture) = self.launch.textures.get(&operands[0][lane]) else {
                let message = "a fetch from a texture object that does not exist".to_owned();
                return self.finding(Kind::UseAfterFree, lane, message).stop(Failure::IllegalAddress);
            };
            let coordinate = |axis: usize| operands.get(axis).map_or(0.0, |values| f32::from_bits(values[lane] as u32));
            let texel = match intrinsic {
                Intrinsic::TexFetch1d => texture.fetch(operands[1][lane] as u32, &read),
                _ => texture.sample(&[1, 2, 3].map(coordinate)[..operands.len() - 1], &read),
            };
            channels.iter_mut().zip(texel).for_each(|(values, bits)| values[lane] = bits.into());
        }
        instruction.results.iter().zip(&channels).for_each(|(&result, values)| self.put(result, values));
        Ok(())
    }
}
