//! The table of instruction forms, with the least PTX version and target of each.
//!
//! Core instructions have their rows here, and intrinsics bring theirs from the IR's table. An instruction needs all
//! that its matching rows need.

use std::sync::LazyLock;

use warpc_ir::{Intrinsic, Type};

use crate::{Requirement, Version};

/// What the oldest PTX that we read already has.
const ALWAYS: (u8, u16) = (32, 20);

/// A pattern, what it needs, and an example. A pattern is an opcode and modifiers that must all be present, in any
/// order, each with alternatives between bars. In examples, `p` is a predicate, and `h`, `r` and `d` are registers of
/// 16, 32 and 64 bits.
#[rustfmt::skip]
const CORE: &[(&str, (u8, u16), &str)] = &[
    ("add|sub", ALWAYS, "add.s32 r, r, r"),
    ("add|sub|mul|fma.f16|f16x2", (42, 53), "add.rn.f16 h, h, h"),
    ("add|sub|mul.bf16|bf16x2", (78, 90), "add.rn.bf16 h, h, h"),
    ("add|min|max.s16x2|u16x2", (80, 90), "add.s16x2 r, r, r"),
    ("add|sub|mad.cc.u64|s64", (43, 20), "add.cc.u64 d, d, d"),
    ("addc|subc", ALWAYS, "addc.cc.u32 r, r, r"),
    ("mul|mul24", ALWAYS, "mul.wide.s32 d, r, r"),
    ("mad|madc|mad24", ALWAYS, "mad.lo.s32 r, r, r, r"),
    ("fma", ALWAYS, "fma.rn.f32 r, r, r, r"),
    ("fma.bf16|bf16x2", (70, 80), "fma.rn.bf16 h, h, h, h"),
    ("fma.relu", (70, 80), "fma.rn.relu.f16 h, h, h, h"),
    ("div|rem", ALWAYS, "div.u32 r, r, r"),
    ("rcp|sqrt", ALWAYS, "sqrt.rn.f64 d, d"),
    ("rsqrt.ftz.f64", (40, 20), "rsqrt.approx.ftz.f64 d, d"),
    ("ex2|tanh.f16|f16x2", (70, 75), "ex2.approx.f16 h, h"),
    ("ex2|tanh.bf16|bf16x2", (78, 90), "tanh.approx.bf16 h, h"),
    ("abs|neg", ALWAYS, "abs.f32 r, r"),
    ("neg.f16|f16x2", (60, 53), "neg.f16 h, h"),
    ("abs.f16|f16x2", (65, 53), "abs.f16 h, h"),
    ("abs|neg.bf16|bf16x2", (70, 80), "neg.bf16 h, h"),
    ("min|max", ALWAYS, "min.s32 r, r, r"),
    ("min|max.NaN|f16|f16x2|bf16|bf16x2", (70, 80), "min.NaN.f32 r, r, r"),
    ("min|max.relu", (80, 90), "max.relu.s32 r, r, r"),
    ("copysign", ALWAYS, "copysign.f32 r, r, r"),
    ("testp", ALWAYS, "testp.finite.f32 p, r"),
    ("sad", ALWAYS, "sad.u32 r, r, r, r"),
    ("dp4a|dp2a", (50, 61), "dp2a.lo.u32.u32 r, r, r, r"),
    ("vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2", (32, 30), "vadd2.u32.u32.u32 r, r, r, r"),
    ("vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4", (32, 30), "vabsdiff4.u32.u32.u32.add r, r, r, r"),
    ("and|or|xor", ALWAYS, "and.b32 r, r, r"),
    ("not|cnot", ALWAYS, "not.b32 r, r"),
    ("lop3", (43, 50), "lop3.b32 r, r, r, r, 0x96"),
    ("shl|shr", ALWAYS, "shr.s64 d, d, r"),
    ("shf", (32, 32), "shf.l.wrap.b32 r, r, r, r"),
    ("popc|clz|brev|bfind", ALWAYS, "popc.b32 r, r"),
    ("bfe", ALWAYS, "bfe.u32 r, r, r, r"),
    ("bfi", ALWAYS, "bfi.b32 r, r, r, r, r"),
    ("bmsk|szext", (76, 70), "bmsk.clamp.b32 r, r, r"),
    ("fns", (60, 30), "fns.b32 r, r, r, r"),
    ("prmt", ALWAYS, "prmt.b32 r, r, r, r"),
    ("set|setp", ALWAYS, "setp.lt.s32 p, r, r"),
    ("set|setp.f16|f16x2", (42, 53), "setp.lt.f16 p, h, h"),
    ("set|setp.bf16|bf16x2", (78, 90), "setp.lt.bf16 p, h, h"),
    ("selp", ALWAYS, "selp.b32 r, r, r, p"),
    ("slct", ALWAYS, "slct.b32.s32 r, r, r, r"),
    ("mov", ALWAYS, "mov.b64 d, {r, r}"),
    ("cvt", ALWAYS, "cvt.rzi.s32.f32 r, r"),
    ("cvt.bf16|relu|tf32", (70, 80), "cvt.rn.bf16.f32 h, r"),
    ("cvt.bf16.f16|f64|s8|s16|s32|s64|u8|u16|u32|u64", (78, 90), "cvt.rn.bf16.s32 h, r"),
    ("cvt.bf16.rni|rzi|rmi|rpi", (78, 90), "cvt.rni.bf16.bf16 h, h"),
    ("cvta", ALWAYS, "cvta.to.shared.u64 d, d"),
    ("isspacep", ALWAYS, "isspacep.shared p, d"),
    ("ld|ldu", ALWAYS, "ld.global.v2.u32 {r, r}, [d]"),
    ("ld.nc", (32, 32), "ld.global.nc.u32 r, [d]"),
    ("st", ALWAYS, "st.shared.u32 [r], r"),
    ("ld|st|atom|red.relaxed|acquire|release|acq_rel", (60, 70), "ld.acquire.gpu.u32 r, [d]"),
    ("ld|st.L1::evict_first|L1::evict_last|L1::no_allocate", (74, 70), "ld.global.L1::no_allocate.u32 r, [d]"),
    ("ld.L2::64B|L2::128B", (74, 75), "ld.global.L2::128B.u32 r, [d]"),
    ("ld.L2::256B", (74, 80), "ld.global.L2::256B.u32 r, [d]"),
    ("prefetch|prefetchu", ALWAYS, "prefetch.global.L2 [d]"),
    ("atom|red", ALWAYS, "atom.global.add.u32 r, [d], r"),
    ("atom|red.cta|gpu|sys", (50, 60), "atom.sys.add.u32 r, [d], r"),
    ("atom|red.f64", (50, 60), "atom.add.f64 d, [d], d"),
    ("atom|red.f16x2", (62, 60), "atom.add.noftz.f16x2 r, [d], r"),
    ("atom|red.f16|b16", (63, 70), "atom.add.noftz.f16 h, [d], h"),
    ("atom|red.bf16|bf16x2", (78, 90), "atom.add.noftz.bf16 h, [d], h"),
    ("membar", ALWAYS, "membar.gl"),
    ("fence", (60, 70), "fence.sc.gpu"),
    ("barrier", (60, 30), "barrier.sync 0"),
    ("bar.warp", (60, 30), "bar.warp.sync r"),
    ("shfl|vote.sync", (60, 30), "vote.sync.any.pred p, p, r"),
    ("match", (60, 70), "match.any.sync.b32 r, r, r"),
    ("activemask", (62, 30), "activemask.b32 r"),
    ("elect", (80, 90), "elect.sync r|p, r"),
    ("nanosleep", (62, 70), "nanosleep.u32 r"),
    ("wmma", (63, 70), "wmma.load.c.sync.aligned.row.m16n16k16.f16 {r, r, r, r}, [d], r"),
    ("wmma.s8|u8|s32", (63, 72), "wmma.load.a.sync.aligned.row.m16n16k16.s8 {r, r}, [d], r"),
    ("wmma.bf16|tf32|f64", (70, 80), "wmma.load.a.sync.aligned.row.m16n16k16.bf16 {r, r, r, r}, [d], r"),
    ("bra|brx|call|ret|exit|trap", ALWAYS, "exit"),
];

/// The conversions of 8-bit floats came to sm_90 before they came to sm_89.
const EARLIER_ON_HOPPER: (Requirement, Requirement) = (Requirement::new(81, 89), Requirement::new(78, 90));

/// Every opcode of PTX 9.0 that has no row, so that it can be told from a misspelling.
pub(crate) const UNIMPLEMENTED: &str = "alloca applypriority brkpt clusterlaunchcontrol createpolicy discard getctarank \
    griddepcontrol istypep mapa mbarrier multimem pmevent setmaxnreg stackrestore stacksave suld suq sured sust \
    tcgen05 tensormap tld4 txq vabsdiff vadd vmad vmax vmin vset vset2 vset4 vshl vshr vsub wgmma";

/// One row of the table.
pub struct Form {
    pub pattern: &'static str,
    pub requirement: Requirement,
    /// One instruction of this form, over the registers `p`, `h`, `r` and `d`.
    pub example: String,
}

/// The opcode and modifiers of an intrinsic's PTX.
pub(crate) fn mnemonic_of(intrinsic: Intrinsic) -> &'static str {
    intrinsic.info().ptx.split(' ').next().unwrap_or_default()
}

/// An intrinsic that needs no more than the oldest PTX that we write has no row of its own.
pub(crate) fn requirement_of_intrinsic(intrinsic: Intrinsic, target: u16) -> Option<Requirement> {
    let own = Requirement::new(intrinsic.info().ptx_version, intrinsic.info().target);
    if own.version <= Version::OLDEST_WRITTEN {
        return None;
    }
    let (on_ada, on_hopper) = EARLIER_ON_HOPPER;
    Some(if own == on_ada && target >= on_hopper.target { on_hopper } else { own })
}

/// Every row: the core instructions, and then the intrinsics.
pub fn forms() -> Vec<Form> {
    let core = CORE.iter().map(|&(pattern, (version, target), example)| Form {
        pattern,
        requirement: Requirement::new(version, target),
        example: example.to_owned(),
    });
    let intrinsics = Intrinsic::ALL.iter().flat_map(|&intrinsic| {
        let mut requirements: Vec<_> =
            [0, u16::MAX].into_iter().filter_map(|target| requirement_of_intrinsic(intrinsic, target)).collect();
        requirements.dedup();
        requirements.into_iter().map(move |requirement| Form {
            pattern: mnemonic_of(intrinsic),
            requirement,
            example: example_of(intrinsic),
        })
    });
    core.chain(intrinsics).collect()
}

pub(crate) fn example_of(intrinsic: Intrinsic) -> String {
    let info = intrinsic.info();
    let register = |ty: Type| match ty.bits() {
        1 => "p",
        16 => "h",
        32 => "r",
        _ => "d",
    };
    let operand = |index: usize| if intrinsic.needs_constant(index) { "0" } else { register(info.params[index]) };
    crate::write::fill_template(info.ptx, |index| register(info.results[index]).into(), |index| operand(index).into())
}

/// What an instruction such as `ld.global.nc.f32` needs, apart from any row of its intrinsic.
pub(crate) fn requirement(mnemonic: &str) -> Requirement {
    // Most rows fail on their first letters, which are much quicker to look at. Those that need nothing are left out.
    static INITIALS: LazyLock<Vec<u64>> = LazyLock::new(|| {
        CORE.iter().map(|&(pattern, since, _)| if since == ALWAYS { 0 } else { initials_of(pattern) }).collect()
    });

    let (opcode, modifiers) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let wanted = initial(opcode);
    let mut needed = Requirement::default();
    for (&(pattern, (version, target), _), initials) in CORE.iter().zip(INITIALS.iter()) {
        if initials & wanted != 0 && matches_pattern(pattern, opcode, modifiers) {
            needed = needed.and(Requirement::new(version, target));
        }
    }
    needed
}

fn matches_pattern(pattern: &str, opcode: &str, modifiers: &str) -> bool {
    let is_present = |word: &str| modifiers.split('.').any(|modifier| modifier == word);
    let mut parts = pattern.split('.');
    let opcodes = parts.next().unwrap_or_default();
    opcodes.split('|').any(|known| known == opcode) && parts.all(|choices| choices.split('|').any(is_present))
}

/// The bits of all the opcodes of a pattern.
fn initials_of(pattern: &str) -> u64 {
    let opcodes = pattern.split('.').next().unwrap_or_default();
    opcodes.split('|').fold(0, |bits, opcode| bits | initial(opcode))
}

/// One bit, chosen by an opcode's first two letters.
fn initial(opcode: &str) -> u64 {
    1 << (opcode.bytes().take(2).fold(0, |sum, letter| 7 * sum + u32::from(letter)) % 64)
}

pub(crate) fn is_unimplemented(opcode: &str) -> bool {
    UNIMPLEMENTED.split(' ').any(|known| known == opcode)
}
