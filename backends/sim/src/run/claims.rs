//! Tests the [claims](Claim) of the IR's analyses against what really happens.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpc_ir::analysis::Bits;
use warpc_ir::{Flags, Op, Space, Type};

use super::{CHUNK_BYTES, Executor};
use crate::code::{Action, Claim, Operand};
use crate::report::Ran;
use crate::{Failure, Kind, lanes_of};

/// A lane, and a chunk of memory.
type Place = (u8, Space, u64);

/// What the accesses of one class have done to a chunk, with a bit for each byte.
struct Touched {
    class: u32,
    any: u16,
    written: u16,
}

/// What a warp remembers for testing claims.
#[derive(Default)]
pub struct Evidence {
    /// For each call in progress, from the kernel inwards.
    accesses: Vec<FxHashMap<Place, SmallVec<[Touched; 2]>>>,
    /// The lanes that have computed an undefined value.
    excused: u32,
    /// A path has let others overtake it, so lanes that run together may be in different iterations.
    pub has_drifted: bool,
}

fn is_defined(op: Op, flags: Flags, ty: Type, a: u64, b: u64) -> bool {
    let exact = |left: i128, right: i128| match op {
        Op::Sub => left - right,
        Op::Mul => left.saturating_mul(right),
        Op::Shl => left.saturating_mul(1 << b.min(64)),
        _ => left + right,
    };
    let fits_signed = || {
        let exact = exact(ty.signed(a).into(), ty.signed(b).into());
        exact == ty.signed(exact as u64 & ty.mask()).into()
    };
    let fits_unsigned = || (0..=ty.mask().into()).contains(&exact(a.into(), b.into()));
    match op {
        Op::Div(_) | Op::Rem(_) => b != 0,
        _ => (!flags.contains(Flags::NSW) || fits_signed()) && (!flags.contains(Flags::NUW) || fits_unsigned()),
    }
}

impl Executor<'_> {
    #[inline(never)]
    pub fn test_claim(&mut self, claim: &Claim, args: &[Operand]) -> Ran {
        let refuted = match claim {
            Claim::Enter => {
                let (depth, lanes) = (self.path.calls.len(), self.path.lanes);
                let accesses = &mut self.warp.evidence.accesses;
                accesses.resize_with(accesses.len().max(depth + 1), Default::default);
                accesses[depth].retain(|(lane, ..), _| lanes >> lane & 1 == 0);
                None
            }
            Claim::Converged => self.refute_convergence(),
            Claim::Value { name, bits, is_uniform } => self.refute_value(args[0], name, *bits, *is_uniform),
            Claim::Defined(op, flags) => {
                let (a, b) = (self.get(args[0]), self.get(args[1]));
                self.warp.evidence.excused |= self.lanes_where(|i| !is_defined(*op, *flags, args[0].ty, a[i], b[i]));
                None
            }
            Claim::Access { space, bytes, writes, class, apart } => {
                self.refute_independence(args[0], (*space, *bytes, *writes), *class, apart)
            }
        };
        refuted.map_or(Ok(()), |(lane, message)| self.finding(Kind::Analysis, lane, message).stop(Failure::Trap))
    }

    fn refute_convergence(&self) -> Option<(usize, String)> {
        let only_exits = |pc: u32| {
            let mut actions = self.launch.code.instructions[pc as usize..].iter().map(|it| &it.action);
            matches!(actions.find(|action| !matches!(action, Action::Claim(_))), Some(Action::Return | Action::Exit))
        };
        let absent = self.warp.paths.iter().find(|path| !only_exits(path.pc) && !self.warp.evidence.has_drifted)?;
        let message =
            format!("divergence analysis calls this place converged, but lanes {:#x} are absent", absent.lanes);
        Some((self.first_lane(), message))
    }

    fn refute_value(&mut self, operand: Operand, name: &str, bits: Bits, is_uniform: bool) -> Option<(usize, String)> {
        let (values, first) = (self.get(operand), self.first_lane());
        if is_uniform
            && !self.warp.evidence.has_drifted
            && let Some(lane) = lanes_of(self.path.lanes).find(|&lane| values[lane] != values[first])
        {
            let (here, there) = (values[lane], values[first]);
            let message = format!("divergence analysis calls {name} uniform, but it is {here:#x} and {there:#x}");
            return Some((lane, message));
        }
        let Bits { zeros, ones } = bits;
        let mut trusted = lanes_of(self.path.lanes & !self.warp.evidence.excused);
        let lane = trusted.find(|&lane| values[lane] & zeros != 0 || !values[lane] & ones != 0)?;
        Some((lane, format!("{name} is known to have zeros {zeros:#x} and ones {ones:#x}, but is {:#x}", values[lane])))
    }

    fn refute_independence(
        &mut self,
        address: Operand,
        (space, bytes, writes): (Space, u32, bool),
        class: u32,
        apart: &[u32],
    ) -> Option<(usize, String)> {
        let addresses = self.get(address);
        let accesses = &mut self.warp.evidence.accesses[self.path.calls.len()];
        for lane in lanes_of(self.path.lanes) {
            let (space, window) = Executor::split(space, addresses[lane]);
            let offset = addresses[lane] - window;
            let touches = (((1u32 << bytes) - 1) << (offset % CHUNK_BYTES as u64)) as u16;
            let earlier = accesses.entry((lane as u8, space, offset / CHUNK_BYTES as u64)).or_default();
            let conflicts = |it: &Touched| touches & if writes { it.any } else { it.written } != 0;
            if earlier.iter().any(|it| conflicts(it) && apart.contains(&it.class)) {
                let message =
                    format!("alias analysis keeps this access from an earlier one, but both touch {offset:#x}");
                return Some((lane, message));
            }
            let written = if writes { touches } else { 0 };
            match earlier.iter_mut().find(|it| it.class == class) {
                Some(known) => (known.any, known.written) = (known.any | touches, known.written | written),
                None => earlier.push(Touched { class, any: touches, written }),
            }
        }
        None
    }
}
