//! Joins loads, or stores, of neighbouring bytes in one block into accesses of up to 16 bytes.
//!
//! A joined load stands where the first of its parts did, and a joined store where the last did.

use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Aliases, Cfg, KnownBits, Location};
use warpc_ir::*;

use super::specialize::{self, Tracer, Wish};
use super::{assemble, int_of_size, is_constant_operand, lay_out, moved_values};
use crate::{Context, Goal};

/// The most groups to keep open at once, and the most accesses in one.
const MAX_GROUPS: usize = 32;
const MAX_MEMBERS: usize = 512;
/// Constant variables of up to this size leave room in their bank, even for those of other files.
const ROOMY_BANK_BYTES: u64 = 48 << 10;

/// Aligns the arrays that we lay out ourselves for the widest access.
pub fn align_variables(module: &mut Module) {
    for global in module.globals.values_mut().filter(|global| global.space == Space::Shared) {
        let is_array = global.size >= Access::MAX_ALIGN || !global.defined;
        if is_array && global.size.is_multiple_of(Access::MAX_ALIGN) {
            global.align = global.align.max(Access::MAX_ALIGN);
        }
    }
    // The padding must not overfill the bank.
    let constants = module.globals.values().filter(|global| global.space == Space::Const);
    let has_room = constants.map(|global| global.size.saturating_add(Access::MAX_ALIGN)).fold(0, u64::saturating_add)
        <= ROOMY_BANK_BYTES;
    for global in module.globals.values_mut().filter(|global| global.space == Space::Const && has_room) {
        if global.defined && global.size > 2 * Access::MAX_ALIGN {
            global.align = global.align.max(Access::MAX_ALIGN);
        }
    }
}

#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    /// Its place in the block.
    position: usize,
    location: Location,
}

/// Accesses of one kind and base that may all be moved to one place.
struct Group {
    /// With no alignment.
    op: Op,
    members: Vec<Member>,
}

/// Members that become one access.
struct Chunk {
    op: Op,
    location: Location,
    members: Vec<Member>,
}

struct Planner<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    known: KnownBits,
    fills_gaps: bool,
    may_wish: bool,
    chunks: Vec<Chunk>,
    wishes: Vec<Wish>,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let may_wish = function.is_kernel && context.options.level >= 2 && context.options.goal != Goal::Simulator;
    let cfg = Cfg::new(function);
    let (mut chunks, wishes) = plan(function, &cfg, context, may_wish);
    let is_specialized = !wishes.is_empty() && specialize::grant(function, &cfg, wishes);
    if is_specialized {
        chunks = plan(function, &Cfg::new(function), context, false).0;
    }
    if !chunks.is_empty() {
        join(function, &chunks);
    }
    is_specialized || !chunks.is_empty()
}

fn plan(function: &Function, cfg: &Cfg, context: Context, may_wish: bool) -> (Vec<Chunk>, Vec<Wish>) {
    let aliases = Aliases::new(context.module, function, cfg);
    let known = KnownBits::new(context.module, function, cfg);
    let fills_gaps = context.options.goal != Goal::Simulator;
    let mut planner = Planner { function, cfg, known, fills_gaps, may_wish, chunks: Vec::new(), wishes: Vec::new() };
    cfg.order().iter().for_each(|&block| planner.group(&aliases, block));
    (planner.chunks, planner.wishes)
}

fn join(function: &mut Function, chunks: &[Chunk]) {
    let chunk_of: FxHashMap<Inst, usize> = chunks
        .iter()
        .enumerate()
        .flat_map(|(index, chunk)| chunk.members.iter().map(move |member| (member.inst, index)))
        .collect();
    let mut parts: Vec<Vec<(i64, Value)>> = vec![Vec::new(); chunks.len()];
    let mut remaining: Vec<usize> = chunks.iter().map(|chunk| chunk.members.len()).collect();
    Builder::rewrite(function, |b, inst| {
        let index = *chunk_of.get(&inst)?;
        let (chunk, parts) = (&chunks[index], &mut parts[index]);
        let offset = chunk.members.iter().find(|member| member.inst == inst)?.location.offset - chunk.location.offset;
        let (values, (ty, count)) = (Values::from_slice(moved_values(&b.function[inst])), chunk.elements(b.function));
        remaining[index] -= 1;
        match chunk.op {
            Op::Load(access) => {
                if parts.is_empty() {
                    let address = b.offset(chunk.location.base, chunk.location.offset);
                    let loaded = b.load_many(access, ty, count, address);
                    parts.extend(lay_out(b.function, 0, &loaded));
                }
                return Some(
                    lay_out(b.function, offset, &values)
                        .map(|(at, result)| assemble(b, parts, at, b.ty(result)))
                        .collect(),
                );
            }
            op => {
                parts.extend(lay_out(b.function, offset, &values));
                if remaining[index] == 0 {
                    parts.sort_unstable();
                    let mut args = vec![b.offset(chunk.location.base, chunk.location.offset)];
                    args.extend(
                        (0..count as i64).map(|element| assemble(b, parts, element * i64::from(ty.bytes()), ty)),
                    );
                    b.emit(op, &args, &[]);
                }
            }
        }
        Some(Values::new())
    });
}

impl Chunk {
    /// The type and number of the values that the joined access moves: words, unless its parts agree on a type.
    fn elements(&self, function: &Function) -> (Type, usize) {
        let mut types = self.members.iter().map(|member| function.ty(moved_values(&function[member.inst])[0]));
        let common = types.next().filter(|&first| first.bytes() >= 4 && types.all(|other| other == first));
        let ty = common.unwrap_or(int_of_size(self.location.size.min(4)));
        (ty, (self.location.size / u64::from(ty.bytes())) as usize)
    }
}

impl Planner<'_> {
    fn group(&mut self, aliases: &Aliases, block: Block) {
        let function = self.function;
        let mut open: Vec<Group> = Vec::new();
        for (position, &inst) in function[block].insts.iter().enumerate() {
            let mut op = function[inst].op;
            if op.effect() == Effect::Pure {
                continue;
            }
            let joinable = match op {
                Op::Load(access) | Op::Store(access) => access.is_simple() && access.space != Space::Param,
                _ => false,
            };
            let location = aliases.location(function, &function[inst]).filter(|_| op.effect() != Effect::Clobbers);
            op.access_mut().into_iter().for_each(|access| access.align = 1);

            // A later load moves up past this access, and an earlier store moves down past it.
            let must_close = |group: &mut Group| match (group.op, location) {
                (Op::Load(access), _) if access.cache == Cache::ReadOnly => op.effect() == Effect::Clobbers,
                (Op::Load(_), _) if op.effect() < Effect::Writes => false,
                (_, None) => true,
                (Op::Load(_), Some(location)) => {
                    let own = group.members[0].location;
                    aliases.may_share_object((own.space, own.root), (location.space, location.root))
                }
                (_, Some(location)) => group.members.iter().any(|member| aliases.may_alias(member.location, location)),
            };
            let is_full = open.len() >= MAX_GROUPS;
            let closed: Vec<Group> = open
                .extract_if(.., |group| is_full || group.members.len() >= MAX_MEMBERS || must_close(group))
                .collect();
            closed.into_iter().for_each(|group| self.divide(block, group));

            let is_near = |location: &Location| location.offset.unsigned_abs() < 1 << 40;
            if let Some(location) =
                location.filter(|&it| joinable && is_near(&it) && !is_constant_operand(function, it))
            {
                let member = Member { inst, position, location };
                match open.iter_mut().find(|group| group.op == op && group.members[0].location.base == location.base) {
                    Some(group) => group.members.push(member),
                    None => open.push(Group { op, members: vec![member] }),
                }
            }
        }
        open.into_iter().for_each(|group| self.divide(block, group));
    }

    fn divide(&mut self, block: Block, mut group: Group) {
        group.members.sort_unstable_by_key(|member| (member.location.offset, member.position));
        let base = group.members[0].location.base;
        let zeros = self.known.get(self.function, base).trailing_zeros().min(4);
        let chunks = self.cut(&group, 1 << zeros, self.fills_gaps);

        let saved = |chunks: &[Chunk]| chunks.iter().map(|chunk| chunk.members.len() - 1).sum::<usize>();
        let tracer = Tracer { function: self.function, cfg: self.cfg, known: &self.known };
        let wish_for = |bits: u32| {
            let wider = self.cut(&group, 1 << bits, false);
            let accesses_saved = saved(&wider).checked_sub(saved(&chunks)).filter(|&saved| saved > 0)?;
            let widest = wider.iter().map(|chunk| chunk.location.size.ilog2()).max()?;
            let conditions = tracer.conditions_for(base, bits.min(widest))?;
            let alignments = wider.iter().map(|chunk| (chunk.members[0].inst, chunk.location.size as u8)).collect();
            Some(Wish { block, conditions, alignments, accesses_saved })
        };
        if self.may_wish && group.members.len() > 1 {
            let wish = (zeros + 1..=4).rev().find_map(wish_for);
            self.wishes.extend(wish);
        }
        self.chunks.extend(chunks);
    }

    /// Cuts a sorted group into the widest aligned chunks that its members fill.
    fn cut(&self, &Group { op, ref members }: &Group, base_align: u64, fills_gaps: bool) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        let mut rest = &members[..];
        while let [first, _, ..] = rest {
            let declared = self.function[first.inst].op.access().map_or(1, |access| u64::from(access.align));
            let align = declared.max(1 << (first.location.offset as u64 | base_align).trailing_zeros());
            let chunk = [16, 8, 4, 2].into_iter().filter(|&size| size <= align).find_map(|size| {
                let location = Location { size, ..first.location };
                let end = |member: &Member| member.location.offset + member.location.size as i64;
                let count = rest.iter().take_while(|member| end(member) <= location.offset + size as i64).count();
                let is_contiguous = rest[..count].windows(2).all(|pair| end(&pair[0]) == pair[1].location.offset);
                let covered: u64 = rest[..count].iter().map(|member| member.location.size).sum();
                // An object declared with this alignment is at least this large, so its unused fields may be read.
                let may_skip = fills_gaps && matches!(op, Op::Load(_)) && declared >= size && 2 * covered > size;
                (count > 1 && ((is_contiguous && covered == size) || may_skip)).then_some((location, count))
            });
            if let Some((location, count)) = chunk {
                let mut op = op;
                op.access_mut().into_iter().for_each(|access| access.align = location.size as u8);
                chunks.push(Chunk { op, location, members: rest[..count].to_vec() });
            }
            rest = &rest[chunk.map_or(1, |(_, count)| count)..];
        }
        chunks
    }
}
