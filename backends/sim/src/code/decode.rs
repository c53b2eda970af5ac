//! From IR to [`Code`]: gives values registers, and picks each instruction's action.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Cfg, DomTree, Loop, Loops};
use warpc_ir::{
    Block, Diagnostic, FuncId, Function, GlobalId, Inst, InstData, Intrinsic, Loc, Module, Op, ParamKind, SYSTEM_CALLS,
    Slot, Space, Symbol, Terminator, Type, Value, ValueDef,
};

use super::claims::{Analyses, Claims};
use super::order::{Item, order};
use super::*;
use crate::Settings;

/// Shared variables start here, as on Hopper.
const SHARED_START: u32 = 1024;
const MAX_FRAME_BYTES: u64 = 512 << 10;
const MAX_SHARED_BYTES: u64 = 227 << 10;

/// Where a module's variables lie in global memory.
#[derive(Default)]
pub struct Placement {
    pub addresses: SecondaryMap<GlobalId, u64>,
    /// An address in the constant space counts from here.
    pub constant_base: u64,
}

pub fn decode(module: &Module, kernel: FuncId, placement: &Placement, settings: &Settings) -> Result<Code, Diagnostic> {
    let constants = module.globals.iter().filter(|(_, global)| global.space == Space::Const);
    let code = Code {
        constant_ranges: constants.map(|(id, it)| placement.addresses[id]..placement.addresses[id] + it.size).collect(),
        name: (settings.source_name)(&module.functions[kernel].name),
        loc: module.functions[kernel].loc,
        files: module.files.clone(),
        constant_base: placement.constant_base,
        ..Code::default()
    };
    let mut decoder = Decoder {
        module,
        settings,
        code,
        addresses: placement.addresses.clone(),
        callees: FxHashMap::default(),
        pooled: FxHashMap::default(),
    };
    let used = used_symbols(module, kernel);
    decoder.place_shared_variables(&used)?;

    let mut defined = Vec::new();
    for &symbol in &used {
        let Symbol::Function(id) = symbol else { continue };
        let function = &module.functions[id];
        let callee = if function.is_defined() {
            defined.push(function);
            Callee::Function(defined.len() as u32 - 1)
        } else {
            Callee::System(decoder.system_call(function)?)
        };
        decoder.callees.insert(id, callee);
        if !function.is_kernel {
            decoder.code.callees_by_address.insert(function_address(id), callee);
        }
    }
    for function in defined {
        FunctionDecoder::new(&mut decoder, function).decode()?;
    }
    Ok(decoder.code)
}

/// What the kernel refers to, itself first. Through a pointer it may also call any function whose address is taken.
fn used_symbols(module: &Module, kernel: FuncId) -> Vec<Symbol> {
    let ops = |id: FuncId| module.functions[id].all_insts().map(move |inst| module.functions[id][inst].op);
    let direct = module.reachable([Symbol::Function(kernel)]);
    let calls_indirectly =
        |symbol: &Symbol| matches!(*symbol, Symbol::Function(id) if ops(id).any(|op| op == Op::CallIndirect));
    if !direct.iter().any(calls_indirectly) {
        return direct;
    }
    let in_code =
        module.functions.keys().flat_map(ops).filter(|op| matches!(op, Op::FuncAddr(_))).filter_map(Op::symbol);
    let in_data = module.globals.values().flat_map(|global| &global.relocations).map(|relocation| relocation.target);
    module.reachable(direct.into_iter().chain(in_code).chain(in_data))
}

struct Decoder<'a> {
    module: &'a Module,
    settings: &'a Settings,
    code: Code,
    addresses: SecondaryMap<GlobalId, u64>,
    callees: FxHashMap<FuncId, Callee>,
    /// By width, and by bits unless undefined.
    pooled: FxHashMap<(bool, Option<u64>), u32>,
}

impl Decoder<'_> {
    fn undefined(&self, name: &str, loc: Loc) -> Diagnostic {
        self.module
            .error_at(loc, format!("device code uses `{}`, which is not defined", (self.settings.source_name)(name)))
    }

    fn system_call(&self, function: &Function) -> Result<SystemCall, Diagnostic> {
        for (name, call) in SYSTEM_CALLS.into_iter().zip(SystemCall::ALL) {
            if name == function.name && call.parameter_count() == function.params.len() {
                return Ok(call);
            }
        }
        Err(self.undefined(&function.name, function.loc))
    }

    fn place_shared_variables(&mut self, used: &[Symbol]) -> Result<(), Diagnostic> {
        let mut layout = Layout::new(SHARED_START, self.settings.check);
        let mut dynamic = Vec::new();
        for (id, global) in &self.module.globals {
            if !used.contains(&Symbol::Global(id)) {
                continue;
            }
            let name = (self.settings.source_name)(&global.name);
            let name = name.rsplit("::").next().unwrap_or_default().to_owned();
            if global.is_dynamic_shared() {
                dynamic.push((id, name));
            } else if !global.defined {
                return Err(self.undefined(&global.name, global.loc));
            } else if global.space == Space::Shared {
                if global.size.max(global.align).saturating_add(self.code.static_shared_bytes) > MAX_SHARED_BYTES {
                    return Err(self.module.error_at(global.loc, "this does not fit in a block's shared memory"));
                }
                self.addresses[id] = layout.place(global.size as u32, global.align as u32, name).into();
                self.code.static_shared_bytes = (layout.offset_end - SHARED_START).into();
            }
        }
        let align = dynamic.iter().map(|(id, _)| self.module.globals[*id].align).fold(16, u64::max).min(1024);
        let name = dynamic.first().map(|(_, name)| name.clone()).unwrap_or_default();
        let start = layout.place(0, align as u32, name);
        dynamic.iter().for_each(|&(id, _)| self.addresses[id] = start.into());
        self.code.shared = layout;
        Ok(())
    }

    fn constant(&mut self, ty: Type, bits: Option<u64>) -> Operand {
        let code = &mut self.code;
        let index = *self.pooled.entry((ty.bits() == 64, bits)).or_insert_with(|| {
            let entry = code.pool.add_constant(ty, bits.unwrap_or(0));
            code.undefined.extend(bits.is_none().then_some(entry));
            entry.index
        });
        Operand { index, ty }
    }
}

/// The registers of one width.
#[derive(Default)]
struct Supply {
    count: u32,
    /// Those for values that live within one block, and are not in use.
    spare: Vec<u32>,
}

struct FunctionDecoder<'a, 'b> {
    decoder: &'b mut Decoder<'a>,
    function: &'a Function,
    registers: SecondaryMap<Value, Option<Operand>>,
    supplies: [Supply; 2],
    /// How many uses of each value are still to be decoded.
    uses_left: SecondaryMap<Value, u32>,
    /// A value that another block uses, like a parameter, keeps its register to itself.
    is_lasting: SecondaryMap<Value, bool>,
    feeds_bit_operation: SecondaryMap<Value, bool>,
    slots: Layout,
    slot_addresses: SecondaryMap<Slot, Option<u32>>,
    /// Only if they are to be checked.
    analyses: Option<Analyses<'a>>,
}

fn is_bit_operation(op: Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Shl | Op::Shr(_) | Op::FunnelLeft | Op::FunnelRight)
}

impl<'a, 'b> FunctionDecoder<'a, 'b> {
    fn new(decoder: &'b mut Decoder<'a>, function: &'a Function) -> Self {
        let homes = function.def_blocks();
        let mut is_lasting = SecondaryMap::new();
        let mut feeds_bit_operation = SecondaryMap::new();
        for &block in &function.layout {
            let data = &function[block];
            data.params.iter().for_each(|&param| is_lasting[param] = true);
            let args = data.insts.iter().flat_map(|&inst| &function[inst].args).copied();
            for value in args.chain(data.terminator.uses()) {
                is_lasting[value] |= homes[value] != Some(block);
            }
            for inst in data.insts.iter().map(|&inst| &function[inst]) {
                if is_bit_operation(inst.op) || matches!(inst.op, Op::Trunc | Op::Extend(_)) {
                    inst.args.iter().for_each(|&arg| feeds_bit_operation[arg] = true);
                }
            }
        }
        FunctionDecoder {
            slots: Layout::new(0, decoder.settings.check),
            decoder,
            function,
            registers: SecondaryMap::new(),
            supplies: Default::default(),
            uses_left: function.use_counts(),
            is_lasting,
            feeds_bit_operation,
            slot_addresses: SecondaryMap::new(),
            analyses: None,
        }
    }

    fn decode(mut self) -> Result<(), Diagnostic> {
        let function = self.function;
        let mut params = Operands::new();
        if function.is_kernel {
            self.pool_parameters();
        } else {
            params = self.operands(&function[function.entry()].params);
        }

        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &DomTree::new(&cfg));
        let items = order(&cfg, &loops);
        let module = self.decoder.module;
        self.analyses = self.decoder.settings.check_analyses.then(|| Analyses::new(module, function, &cfg));
        let entry = self.pc();
        // Until every item has its place, a target is the item's number.
        let mut starts = Vec::new();
        let (mut of_block, mut of_loop) = (SecondaryMap::<Block, u32>::new(), SecondaryMap::<Loop, u32>::new());
        for (number, &item) in (0..).zip(&items) {
            match item {
                Item::Block(block) => of_block[block] = number,
                Item::Repeat(id) => of_loop[id] = number,
            }
        }
        for &item in &items {
            starts.push(self.pc());
            match item {
                Item::Block(block) => {
                    self.block_body(block, &loops)?;
                    let repeated = |to: Block| loops.enclosing(block).find(|&id| loops[id].header == to);
                    self.terminator(block, |to| repeated(to).map_or(of_block[to], |id| of_loop[id]));
                }
                Item::Repeat(id) => {
                    let (header, is_stateless) = (loops[id].header, self.is_stateless(&loops, id));
                    let action = Action::Repeat { header: starts[of_block[header] as usize], is_stateless };
                    self.emit(action, None, Operands::new(), Operands::new(), function[header].loc);
                }
            }
        }
        for instruction in &mut self.decoder.code.instructions[entry as usize..] {
            let edges = instruction.action.edges_mut();
            edges.iter_mut().for_each(|edge| edge.target = starts[edge.target as usize]);
        }

        let [narrow_registers, wide_registers] = self.supplies.map(|supply| supply.count);
        let returns = function.returns.clone();
        let decoded = FunctionCode { entry, params, returns, narrow_registers, wide_registers, slots: self.slots };
        self.decoder.code.functions.push(decoded);
        Ok(())
    }

    /// All of a block but its terminator.
    fn block_body(&mut self, block: Block, loops: &Loops) -> Result<(), Diagnostic> {
        let function = self.function;
        self.claim(function[block].loc, |analyses| analyses.at_start(block, loops));
        for &inst in &function[block].insts {
            let data = &function[inst];
            self.claim(data.loc, |analyses| analyses.before(data));
            self.instruction(inst)?;
            self.claim(data.loc, |analyses| analyses.of_definitions(&data.results));
        }
        self.claim(function[block].loc, |analyses| analyses.at_end(block));
        Ok(())
    }

    fn is_stateless(&self, loops: &Loops, id: Loop) -> bool {
        use Intrinsic::{Clock, Clock64, GlobalTimer};
        let function = self.function;
        let mut ops = loops[id].blocks.iter().flat_map(|&block| &function[block].insts).map(|&inst| function[inst].op);
        let has_state = |op| {
            matches!(op, Op::Store(_) | Op::Call(_) | Op::CallIndirect | Op::Intrinsic(Clock | Clock64 | GlobalTimer))
        };
        function[loops[id].header].params.is_empty() && !ops.any(has_state)
    }

    fn pc(&self) -> u32 {
        self.decoder.code.instructions.len() as u32
    }

    fn emit(&mut self, action: Action, op: Option<Op>, args: Operands, results: Operands, loc: Loc) {
        let fast = op.and_then(|op| Fast::select(op, &args, &results));
        let instruction = Instruction { op, results, ..Instruction::control(action, &args, loc) };
        self.decoder.code.push(instruction, fast.unwrap_or(Fast::NONE));
    }

    fn claim(&mut self, loc: Loc, claims: impl FnOnce(&Analyses) -> Claims) {
        for (claim, values) in self.analyses.as_ref().map(claims).unwrap_or_default() {
            let args = self.operands(&values);
            self.emit(Action::Claim(Box::new(claim)), None, args, Operands::new(), loc);
        }
    }

    fn pool_parameters(&mut self) {
        let function = self.function;
        let (offsets, bytes) = function.param_offsets();
        self.decoder.code.parameter_bytes = bytes;
        for ((&value, param), offset) in function[function.entry()].params.iter().zip(&function.params).zip(offsets) {
            let (code, place) = (&mut self.decoder.code, Parameter { offset, size: param.layout().0 });
            // An aggregate's value is its address.
            let entry = code.pool.add_constant(param.ty, offset.into());
            code.parameters.push(place);
            if !matches!(param.kind, ParamKind::Bytes { .. }) {
                code.pooled_parameters.push((entry, place));
            }
            self.registers[value] = Some(entry);
        }
    }

    fn new_register(&mut self, ty: Type, may_be_reused: bool) -> Operand {
        let supply = &mut self.supplies[usize::from(ty.bits() == 64)];
        if may_be_reused && let Some(index) = supply.spare.pop() {
            return Operand { index, ty };
        }
        supply.count += 1;
        Operand { index: supply.count - 1, ty }
    }

    fn release(&mut self, register: Operand) {
        if register.index & Operand::POOLED == 0 {
            self.supplies[usize::from(register.is_wide())].spare.push(register.index);
        }
    }

    fn operand(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        let operand = match (self.registers[value], self.function.def(value)) {
            (Some(known), _) => known,
            (None, ValueDef::Const(bits)) => self.decoder.constant(ty, Some(bits)),
            (None, ValueDef::Undef) => self.decoder.constant(ty, None),
            (None, _) => self.new_register(ty, !self.is_lasting[value]),
        };
        self.registers[value] = Some(operand);
        operand
    }

    fn operands(&mut self, values: &[Value]) -> Operands {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    /// Counts a use of the value, or its definition, and frees its register after the last.
    fn retire(&mut self, value: Value, uses: u32) {
        self.uses_left[value] -= uses;
        let is_dead = self.uses_left[value] == 0 && !self.is_lasting[value];
        if is_dead && let Some(register) = self.registers[value] {
            self.release(register);
        }
    }

    fn instruction(&mut self, inst: Inst) -> Result<(), Diagnostic> {
        let function = self.function;
        let data = &function[inst];
        if let Some(bits) = self.known_address(data) {
            let result = data.results[0];
            self.registers[result] = Some(self.decoder.constant(function.ty(result), Some(bits)));
            return Ok(());
        }
        let mut args = self.operands(&data.args);
        let action = match data.op {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                let bytes: u32 = (data.results.iter().chain(&data.args[1..])).map(|&it| function.ty(it).bytes()).sum();
                if u32::from(access.align) < bytes && !matches!(data.op, Op::Atomic(..)) {
                    return Err(self.unexpanded(data));
                }
                let (base, offset) = self.base_and_offset(data.args[0]);
                args[0] = self.operand(base);
                Action::Memory(access, offset)
            }
            Op::SlotAddr(slot) => Action::SlotAddress(self.slot_address(slot, data.loc)?),
            Op::Call(id) => Action::Call(self.decoder.callees[&id]),
            Op::CallIndirect => Action::CallIndirect,
            Op::MemCopy { .. } | Op::MemSet(_) | Op::Asm(_) => return Err(self.unexpanded(data)),
            op => Action::computing(op),
        };
        // Results never share a register with operands, so an instruction may write them in any order.
        let results = self.operands(&data.results);
        self.emit(action, Some(data.op), args, results, data.loc);
        data.args.iter().for_each(|&arg| self.retire(arg, 1));
        data.results.iter().for_each(|&result| self.retire(result, 0));

        if let Some(decoded) = self.decoder.code.instructions.last_mut().filter(|_| is_bit_operation(data.op)) {
            let is_field = |&arg: &Value| function.producer(arg).is_some_and(|it| matches!(it.op, Op::And | Op::Shl));
            let inserts_field = data.op == Op::Or && data.args.iter().any(is_field);
            decoded.only_moves_bits = inserts_field || self.feeds_bit_operation[data.results[0]];
        }
        Ok(())
    }

    fn unexpanded(&self, inst: &InstData) -> Diagnostic {
        self.decoder.module.error_at(inst.loc, format!("`{}` must be expanded before it is simulated", inst.op))
    }

    fn known_address(&self, inst: &InstData) -> Option<u64> {
        match inst.op {
            Op::FuncAddr(id) => Some(function_address(id)),
            Op::GlobalAddr(id) if self.decoder.module.globals[id].space == Space::Const => {
                Some(self.decoder.addresses[id] - self.decoder.code.constant_base)
            }
            Op::GlobalAddr(id) => Some(self.decoder.addresses[id]),
            _ => None,
        }
    }

    /// Adding a constant is left to the access, if that spares the instruction before it. The base may share a
    /// register with a result, since an access reads its address first.
    fn base_and_offset(&mut self, address: Value) -> (Value, u64) {
        let function = self.function;
        let sum = function.producer(address).filter(|it| it.op == Op::PtrAdd);
        let parts = sum.and_then(|sum| Some((sum.args[0], function.as_const(sum.args[1])?)));
        let code = &mut self.decoder.code;
        let is_last =
            code.instructions.last().is_some_and(|last| last.results.first().copied() == self.registers[address]);
        match parts {
            Some(parts) if is_last && self.uses_left[address] == 1 && !self.is_lasting[address] => {
                code.instructions.pop();
                code.fast.pop();
                parts
            }
            _ => (address, 0),
        }
    }

    fn slot_address(&mut self, slot: Slot, loc: Loc) -> Result<u32, Diagnostic> {
        let data = &self.function.slots[slot];
        if let Some(address) = self.slot_addresses[slot] {
            return Ok(address);
        }
        if data.size.saturating_add(self.slots.offset_end.into()) > MAX_FRAME_BYTES {
            return Err(self.decoder.module.error_at(loc, "this does not fit in a thread's 512 KiB of local memory"));
        }
        let address = self.slots.place(data.size as u32, data.align.min(256) as u32, data.name.clone());
        self.slot_addresses[slot] = Some(address);
        Ok(address)
    }

    fn terminator(&mut self, block: Block, target_of: impl Fn(Block) -> u32) {
        let data = &self.function[block];
        let args = self.operands(data.terminator.operands());
        let mut edge = |edge: &warpc_ir::Edge| Edge { target: target_of(edge.block), moves: self.moves(edge) };
        let action = match &data.terminator {
            Terminator::Jump(only) => Action::Jump(edge(only)),
            Terminator::Branch(_, [taken, other]) => Action::Branch([edge(taken), edge(other)]),
            Terminator::Return(_) => Action::Return,
            Terminator::Exit => Action::Exit,
            Terminator::Trap => Action::Trap,
            Terminator::Unreachable => Action::Unreachable,
        };
        let last_loc = data.insts.last().map_or(Loc::NONE, |&inst| self.function[inst].loc);
        self.emit(action, None, args, Operands::new(), data.loc.or(last_loc));
        data.terminator.uses().for_each(|value| self.retire(value, 1));
    }

    /// The copies into a block's parameters. One whose destination is still to be read goes through a spare register.
    fn moves(&mut self, edge: &warpc_ir::Edge) -> Vec<Move> {
        let (to, from) = (self.operands(&self.function[edge.block].params), self.operands(&edge.args));
        let same = |a: Operand, b: Operand| a.index == b.index && a.is_wide() == b.is_wide();
        let mut moves = Vec::new();
        let mut delayed = Vec::new();
        for (position, (&to, &source)) in to.iter().zip(&from).enumerate() {
            if from[position + 1..].iter().any(|&later| same(later, to)) && !same(to, source) {
                let parked = self.new_register(to.ty, true);
                moves.push(Move { to: parked, from: source });
                delayed.push(Move { to, from: parked });
            } else if !same(to, source) {
                moves.push(Move { to, from: source });
            }
        }
        delayed.iter().for_each(|parked| self.release(parked.from));
        moves.append(&mut delayed);
        moves
    }
}
