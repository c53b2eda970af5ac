//! The reference evaluator: runs one thread of IR in the plainest possible way.
//!
//! Tests use it to check a function's results before and after each pass. It knows nothing of other threads, so warp
//! operations stop it; the simulator runs those.

use cranelift_entity::SecondaryMap;

use crate::*;

/// Why evaluation ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Exited,
    Trapped,
    Unreachable,
    OutOfSteps,
    BadAddress(u64),
    Unsupported(String),
}

/// All spaces share one small array, so an address is the same number in each of them.
pub struct Evaluator<'a> {
    module: &'a Module,
    memory: Vec<u8>,
    /// Where each allocation starts, and its space.
    regions: Vec<(u64, Space)>,
    globals: SecondaryMap<GlobalId, u64>,
    /// The thread's `threadIdx.x`. It is in the only block.
    pub thread: u32,
    /// The block's `blockDim.x`.
    pub threads: u32,
    /// How many more instructions may run.
    pub steps: u64,
}

const MAX_CALL_DEPTH: usize = 200;

impl<'a> Evaluator<'a> {
    pub fn new(module: &'a Module) -> Evaluator<'a> {
        let (memory, regions, globals) = (vec![0; 256], Vec::new(), SecondaryMap::new());
        let mut evaluator = Evaluator { module, memory, regions, globals, thread: 0, threads: 1, steps: 100_000_000 };
        for (id, global) in &module.globals {
            let mut data = global.data.clone();
            data.resize(if global.is_dynamic_shared() { 48 << 10 } else { global.size as usize }, 0);
            evaluator.globals[id] = evaluator.allocate(global.space, &data);
        }
        for (id, global) in &module.globals {
            for relocation in &global.relocations {
                let address = evaluator.address_of(relocation.target).wrapping_add_signed(relocation.addend);
                let place = (evaluator.globals[id] + relocation.offset) as usize;
                evaluator.memory[place..place + 8].copy_from_slice(&address.to_le_bytes());
            }
        }
        evaluator
    }

    /// Copies `bytes` into new memory, and gives its address.
    pub fn allocate(&mut self, space: Space, bytes: &[u8]) -> u64 {
        let start = self.memory.len().next_multiple_of(64);
        self.memory.resize(start, 0);
        self.memory.extend(bytes);
        self.regions.push((start as u64, space));
        start as u64
    }

    pub fn bytes(&mut self, address: u64, size: u64) -> Result<&mut [u8], Stop> {
        let range = address as usize..address.saturating_add(size) as usize;
        self.memory.get_mut(range).filter(|_| address >= 256).ok_or(Stop::BadAddress(address))
    }

    fn address_of(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Global(id) => self.globals[id],
            Symbol::Function(id) => u64::from(id.as_u32()) + 1,
        }
    }

    fn space_of(&self, address: u64) -> Space {
        let after = self.regions.partition_point(|&(start, _)| start <= address);
        after.checked_sub(1).map_or(Space::Global, |index| self.regions[index].1)
    }

    fn load(&mut self, ty: Type, address: u64) -> Result<u64, Stop> {
        Ok(self.bytes(address, ty.bytes().into())?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    fn store(&mut self, ty: Type, address: u64, bits: u64) -> Result<(), Stop> {
        self.bytes(address, ty.bytes().into())?.copy_from_slice(&bits.to_le_bytes()[..ty.bytes() as usize]);
        Ok(())
    }

    /// Runs a function or kernel to its end, and gives what it returns.
    pub fn call(&mut self, id: FuncId, args: &[u64]) -> Result<Vec<u64>, Stop> {
        self.call_at_depth(id, args, 0)
    }

    fn call_at_depth(&mut self, id: FuncId, args: &[u64], depth: usize) -> Result<Vec<u64>, Stop> {
        let function = self.module.functions.get(id).filter(|function| function.is_defined());
        let function = function.ok_or_else(|| Stop::Unsupported("a call of an undefined function".into()))?;
        if depth > MAX_CALL_DEPTH {
            return Err(Stop::OutOfSteps);
        }
        let (memory, regions) = (self.memory.len(), self.regions.len());
        let frame = function.slots.values().map(|slot| self.allocate(Space::Local, &vec![0; slot.size as usize]));
        let slots: Vec<u64> = frame.collect();
        let results = self.run(function, args, &slots, depth);
        self.memory.truncate(memory);
        self.regions.truncate(regions);
        results
    }

    fn run(&mut self, function: &Function, args: &[u64], slots: &[u64], depth: usize) -> Result<Vec<u64>, Stop> {
        let mut values = SecondaryMap::<Value, u64>::new();
        let read = |values: &SecondaryMap<Value, u64>, list: &[Value]| -> Vec<u64> {
            list.iter().map(|&value| function.as_const(value).unwrap_or(values[value])).collect()
        };
        let (mut block, mut incoming) = (function.entry(), args.to_vec());
        loop {
            self.steps = self.steps.checked_sub(function[block].insts.len() as u64 + 1).ok_or(Stop::OutOfSteps)?;
            for (&param, bits) in function[block].params.iter().zip(incoming) {
                values[param] = bits;
            }
            for &inst in &function[block].insts {
                let data = &function[inst];
                let results = self.step(function, data, &read(&values, &data.args), slots, depth)?;
                data.results.iter().zip(results).for_each(|(&result, bits)| values[result] = bits);
            }
            let edge = match &function[block].terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => &edges[usize::from(read(&values, &[*condition])[0] == 0)],
                Terminator::Return(results) => return Ok(read(&values, results)),
                Terminator::Exit => return Err(Stop::Exited),
                Terminator::Trap => return Err(Stop::Trapped),
                Terminator::Unreachable => return Err(Stop::Unreachable),
            };
            (block, incoming) = (edge.block, read(&values, &edge.args));
        }
    }

    fn step(
        &mut self,
        function: &Function,
        inst: &InstData,
        args: &[u64],
        slots: &[u64],
        depth: usize,
    ) -> Result<Vec<u64>, Stop> {
        use Intrinsic::*;
        let type_of = |values: &[Value]| values.first().map_or(Type::I32, |&value| function.ty(value));
        let result = type_of(&inst.results);
        if let Some(access) = inst.op.access().filter(|access| !args[0].is_multiple_of(access.align.into())) {
            return Err(Stop::Unsupported(format!("address {:#x} is not aligned to {}", args[0], access.align)));
        }
        let bits = match inst.op {
            Op::GlobalAddr(id) => self.address_of(Symbol::Global(id)),
            Op::FuncAddr(id) => self.address_of(Symbol::Function(id)),
            Op::SlotAddr(slot) => slots[slot.as_u32() as usize],
            Op::ToGeneric(_) | Op::FromGeneric(_) => args[0] & result.mask(),
            Op::InSpace(space) => (self.space_of(args[0]) == space).into(),
            Op::Load(_) => {
                let offsets = (0..inst.results.len() as u64).map(|index| index * u64::from(result.bytes()));
                return offsets.map(|offset| self.load(result, args[0].wrapping_add(offset))).collect();
            }
            Op::Store(_) => {
                let ty = type_of(&inst.args[1..]);
                for (index, &bits) in (0..).zip(&args[1..]) {
                    self.store(ty, args[0].wrapping_add(index * u64::from(ty.bytes())), bits)?;
                }
                0
            }
            Op::Atomic(op, _) => {
                let old = self.load(result, args[0])?;
                self.store(result, args[0], super::atomic(op, result, self.space_of(args[0]), old, &args[1..]))?;
                old
            }
            Op::MemCopy { .. } => {
                let bytes = self.bytes(args[1], args[2])?.to_vec();
                self.bytes(args[0], args[2])?.copy_from_slice(&bytes);
                0
            }
            Op::MemSet(_) => {
                self.bytes(args[0], args[2])?.fill(args[1] as u8);
                0
            }
            Op::Call(id) => return self.call_at_depth(id, args, depth + 1),
            Op::CallIndirect => {
                let id = FuncId::from_u32((args[0] as u16).wrapping_sub(1).into());
                return self.call_at_depth(id, &args[1..], depth + 1);
            }
            Op::Intrinsic(ThreadIdxX) => self.thread.into(),
            Op::Intrinsic(LaneId) => (self.thread % 32).into(),
            Op::Intrinsic(BlockDimX) => self.threads.into(),
            Op::Intrinsic(BlockDimY | BlockDimZ | GridDimX | GridDimY | GridDimZ) => 1,
            Op::Intrinsic(ThreadIdxY | ThreadIdxZ | BlockIdxX | BlockIdxY | BlockIdxZ) => 0,
            Op::Fence(..) | Op::Intrinsic(Barrier | SyncWarp) => 0,
            op => {
                let results = super::evaluate(op, type_of(&inst.args), result, args);
                return results.map(Vec::from).ok_or_else(|| Stop::Unsupported(op.to_string()));
            }
        };
        Ok(vec![bits])
    }
}
