//! Warp operations with a mask. Its lanes wait for each other, and may meet from different instructions.

use smallvec::SmallVec;
use warpc_ir::Intrinsic;

use super::executor::Executor;
use super::registers::Values;
use super::warp::{Path, Wait};
use crate::check::Unwritten;
use crate::code::Instruction;
use crate::{Kind, LANES, lanes_of};

/// The lane that a shuffle reads, by PTX's definition, unless that is out of range.
fn shuffle_source(intrinsic: Intrinsic, lane: usize, selector: u64, control: u64) -> Option<usize> {
    let (lane, selector) = (lane as i64, selector as i64 & 31);
    let (clamp, segment_mask) = (control as i64 & 31, (control >> 8) as i64 & 31);
    let first = lane & segment_mask;
    let bound = first | clamp & !segment_mask;
    let source = match intrinsic {
        Intrinsic::ShuffleUp => return Some(lane - selector).filter(|&source| source >= bound).map(|it| it as usize),
        Intrinsic::ShuffleDown => lane + selector,
        Intrinsic::ShuffleBfly => lane ^ selector,
        _ => first | selector & !segment_mask,
    };
    (source <= bound).then_some(source as usize)
}

pub fn is_shuffle(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, ShuffleIdx | ShuffleUp | ShuffleDown | ShuffleBfly)
}

/// The results of everything but a shuffle.
fn combine(intrinsic: Intrinsic, members: u32, values: &Values) -> [Values; 2] {
    use Intrinsic::*;
    let with_value = |value: u64| lanes_of(members).fold(0, |set, lane| set | u32::from(values[lane] == value) << lane);
    let words = lanes_of(members).map(|lane| values[lane] as u32);
    let all_agree = || with_value(values[members.trailing_zeros() as usize]) == members;
    let result: u32 = match intrinsic {
        MatchAny32 | MatchAny64 => return [values.map(|value| with_value(value).into()), [0; LANES]],
        MatchAll32 | MatchAll64 if all_agree() => return [[members.into(); LANES], [1; LANES]],
        VoteAll => (with_value(1) == members).into(),
        VoteAny => (with_value(1) != 0).into(),
        VoteUni => all_agree().into(),
        Ballot => with_value(1),
        ReduxAdd => words.fold(0, u32::wrapping_add),
        ReduxSMin => words.fold(i32::MAX, |least, word| least.min(word as i32)) as u32,
        ReduxSMax => words.fold(i32::MIN, |greatest, word| greatest.max(word as i32)) as u32,
        ReduxUMin => words.fold(u32::MAX, u32::min),
        ReduxUMax => words.fold(0, u32::max),
        ReduxAnd => words.fold(u32::MAX, |all, word| all & word),
        ReduxOr => words.fold(0, |any, word| any | word),
        ReduxXor => words.fold(0, |odd, word| odd ^ word),
        _ => 0,
    };
    [[result.into(); LANES], [0; LANES]]
}

impl Executor<'_> {
    /// Has the lanes that give the same mask as the first wait. The others come back to this instruction.
    pub fn wait_for_mask(&mut self, intrinsic: Intrinsic, instruction: &Instruction, place: Option<u32>) {
        let masks = self.get(instruction.args[instruction.args.len() - 1]);
        let mask = masks[self.first_lane()];
        self.keep_only(self.lanes_where(|lane| masks[lane] == mask));
        let strangers = self.path.lanes & !mask as u32;
        if strangers != 0 && self.worker.checker.is_some() {
            let lane = strangers.trailing_zeros() as usize;
            let message = format!("lane {lane} takes part in a warp operation whose mask {mask:#010x} leaves it out");
            self.report(self.finding(Kind::BadMask, lane, message));
        }
        self.path.wait = Wait::Lanes(intrinsic, mask as u32, place);
    }

    /// Lets go the paths whose company is complete, now that another has come to wait or has exited.
    #[inline(never)]
    pub fn release_waiting_lanes(&mut self) {
        let live = self.warp.live;
        for path in self.warp.paths.iter_mut().filter(|path| path.wait == Wait::WholeWarp && path.lanes == live) {
            path.wait = Wait::Nothing;
        }
        loop {
            let paths = &self.warp.paths;
            let company =
                |wait: Wait| paths.iter().filter(|path| path.wait == wait).fold(0, |all, path| all | path.lanes);
            let complete = paths.iter().find_map(|path| match path.wait {
                Wait::Lanes(intrinsic, mask, _) if mask & live & !company(path.wait) == 0 => {
                    Some((intrinsic, path.wait))
                }
                _ => None,
            });
            let Some((intrinsic, wait)) = complete else { return };
            let members = self.warp.paths.extract_if(.., |path| path.wait == wait).collect();
            self.run_collective(intrinsic, members);
        }
    }

    fn run_collective(&mut self, intrinsic: Intrinsic, mut paths: SmallVec<[Path; 2]>) {
        let instructions = &self.launch.code.instructions;
        let members = paths.iter().fold(0, |all, path| all | path.lanes);
        let mut operands = [[0; LANES]; 3];
        let mut unwritten: Option<Unwritten> = None;
        for path in &mut paths {
            let args = &instructions[path.pc as usize].args;
            self.resume(std::mem::take(path));
            for (gathered, &arg) in operands.iter_mut().zip(&args[..args.len() - 1]) {
                let values = self.get(arg);
                lanes_of(self.path.lanes).for_each(|lane| gathered[lane] = values[lane]);
            }
            if let Some(found) = self.unwritten_bits(args[0]).filter(|_| is_shuffle(intrinsic)) {
                let known = unwritten.get_or_insert(Unwritten { bits: [0; LANES], ..found });
                lanes_of(self.path.lanes).for_each(|lane| known.bits[lane] = found.bits[lane]);
            }
            *path = std::mem::take(&mut self.path);
        }

        let [values, selectors, controls] = &operands;
        let mut sources: [usize; LANES] = std::array::from_fn(|lane| lane);
        let mut results = [[0; LANES]; 2];
        if is_shuffle(intrinsic) {
            for lane in lanes_of(members) {
                let source = shuffle_source(intrinsic, lane, selectors[lane], controls[lane]);
                sources[lane] = source.unwrap_or(lane);
                (results[0][lane], results[1][lane]) = (values[sources[lane]], source.is_some().into());
            }
        } else if intrinsic != Intrinsic::SyncWarp {
            results = combine(intrinsic, members, values);
        } else if let Some(watch) = &mut self.block.watch {
            watch.order.sync_warp(self.warp.first_thread, members);
        }

        for path in paths {
            let registers = &instructions[path.pc as usize].results;
            self.resume(path);
            registers.iter().zip(&results).for_each(|(&register, values)| self.put(register, values));
            if is_shuffle(intrinsic) && self.worker.checker.is_some() {
                self.shuffle_unwritten_bits(registers[0], unwritten.as_ref(), &sources, members);
            }
            let path = std::mem::take(&mut self.path);
            let path = Path { pc: path.pc + 1, wait: Wait::Nothing, ..path };
            if intrinsic == Intrinsic::SyncWarp { self.warp.join(path) } else { self.warp.park(path) }
        }
    }
}
