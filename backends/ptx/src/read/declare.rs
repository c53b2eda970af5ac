//! Declarations of variables and parameters, and their initialisers.

use warpc_ir::{Global, Linkage, Relocation, Space, Symbol, Type};

use super::Result;
use super::modifiers::PtxType;
use super::operands::literal_bits;
use crate::syntax::{Attribute, Declaration, Declarator, Operand};

/// No variable may be larger than this.
const MAX_SIZE: u64 = 1 << 40;
/// Nor may its initialiser.
const MAX_DATA: u64 = 1 << 28;

/// What the attributes of a declaration say.
#[derive(Clone, Copy)]
pub struct Storage {
    /// `None` for a register.
    pub space: Option<Space>,
    pub ty: PtxType,
    /// The N of `.vN`.
    pub lanes: u64,
    pub align: u64,
    pub is_pointer: bool,
    linkage: Linkage,
    is_extern: bool,
    managed: bool,
}

/// The linkage that an attribute gives, if it is of that kind.
pub fn linkage_of(attribute: &str) -> Option<Linkage> {
    match attribute {
        "visible" | "extern" => Some(Linkage::External),
        "weak" | "common" => Some(Linkage::Weak),
        _ => None,
    }
}

impl Storage {
    pub fn of(declaration: &Declaration) -> Result<Storage> {
        let (mut space, mut ty, mut lanes, mut align, mut linkage) = (None, None, 1, None, Linkage::Internal);
        let has = |word: &str| declaration.attributes.iter().any(|attribute| attribute.0 == word);
        // What follows `.ptr` describes the memory pointed to.
        for Attribute(name, numbers) in declaration.attributes.iter().take_while(|attribute| attribute.0 != "ptr") {
            match (*name, &numbers[..]) {
                ("align", &[bytes]) if (1..=1 << 16).contains(&bytes) && bytes.count_ones() == 1 => {
                    align = Some(bytes as u64);
                }
                ("align", _) => return Err("an alignment must be a power of two, at most 65536".to_owned()),
                ("v2", []) => lanes = 2,
                ("v4", []) => lanes = 4,
                ("reg" | "managed", []) => {}
                (_, []) if let Some(found) = linkage_of(name) => linkage = found,
                (_, []) if let Some(found) = Space::from_name(name) => space = Some(found),
                (_, []) if let Some(found) = PtxType::from_name(name) => ty = Some(found),
                _ => return Err(format!("`.{name}` is not valid here, or not implemented")),
            }
        }
        let ty = ty.ok_or("this declaration has no type")?;
        if space.is_some() == has("reg") || space == Some(Space::Generic) {
            return Err("a declaration needs one state space".to_owned());
        }
        if space.is_some() && ty == PtxType::PRED {
            return Err("a predicate must be a register".to_owned());
        }
        let align = align.unwrap_or(u64::from(ty.ty.bytes()) * lanes);
        let (is_pointer, is_extern, managed) = (has("ptr") && has("global"), has("extern"), has("managed"));
        Ok(Storage { space, ty, lanes, align, is_pointer, linkage, is_extern, managed })
    }

    /// The size of each dimension, a vector's included. One left open takes its size from the initialiser.
    fn dimensions(self, declarator: &Declarator) -> Vec<u64> {
        let given = match &declarator.initializer {
            Some(Operand::Vector(items)) => items.len() as i64,
            _ => 0,
        };
        let sizes = declarator.dimensions.iter().map(|size| size.unwrap_or(given) as u64);
        sizes.chain((self.lanes > 1).then_some(self.lanes)).collect()
    }

    pub fn size(self, declarator: &Declarator) -> Result<u64> {
        let size = self.dimensions(declarator).into_iter().try_fold(self.ty.ty.bytes().into(), u64::checked_mul);
        let too_large = || format!("`{}` exceeds the limit of {MAX_SIZE} bytes", declarator.name);
        size.filter(|&size| size <= MAX_SIZE).ok_or_else(too_large)
    }

    /// A variable in global, shared or constant memory, without its initial data.
    pub fn global(self, space: Space, declarator: &Declarator) -> Result<Global> {
        let mut global = Global::new(declarator.name, space, self.size(declarator)?, self.align);
        global.defined = !self.is_extern;
        global.managed = self.managed;
        // The host can look up any variable in global or constant memory.
        global.linkage = match (space, self.linkage) {
            (Space::Shared, _) => Linkage::Internal,
            (_, Linkage::Internal) if !declarator.name.starts_with('$') => Linkage::External,
            (_, linkage) => linkage,
        };
        Ok(global)
    }

    pub fn initialize(self, global: &mut Global, declarator: &Declarator, find: &Finder) -> Result {
        let Some(initializer) = &declarator.initializer else { return Ok(()) };
        if global.space == Space::Shared {
            return Err(format!("`{}` cannot have an initialiser", declarator.name));
        } else if global.size > MAX_DATA {
            return Err(format!("`{}` exceeds the limit of {MAX_DATA} bytes with an initialiser", declarator.name));
        }
        self.fill(global, 0, &self.dimensions(declarator), initializer, find)
    }

    fn fill(self, global: &mut Global, offset: u64, dimensions: &[u64], value: &Operand, find: &Finder) -> Result {
        let bytes = u64::from(self.ty.ty.bytes());
        let address = |operand: &Operand| match *operand {
            Operand::Name(name) => Ok((find(name, false)?, 0)),
            Operand::Offset(name, addend) => Ok((find(name, false)?, addend)),
            Operand::Generic(name, addend) => Ok((find(name, true)?, addend)),
            _ => Err("expected an address".to_owned()),
        };
        match (dimensions, value) {
            ([count, inner @ ..], Operand::Vector(items)) if items.len() as u64 <= *count => {
                let stride = inner.iter().product::<u64>() * bytes;
                for (index, item) in (0..).zip(items) {
                    self.fill(global, offset + index * stride, inner, item, find)?;
                }
            }
            ([], Operand::Int(_) | Operand::Single(_) | Operand::Double(_)) => {
                let bits = literal_bits(value, self.ty)?;
                global.data.resize(offset as usize, 0);
                global.data.extend(&bits.to_le_bytes()[..bytes as usize]);
            }
            // An unaligned address is spelled byte by byte, and its first byte stands for all eight.
            ([], Operand::Byte(0xff, whole)) => {
                let (target, addend) = address(whole)?;
                global.relocations.push(Relocation { offset, target, addend });
            }
            ([], Operand::Byte(..)) if global.relocations.last().is_some_and(|last| offset < last.offset + 8) => {}
            ([], _) if self.ty.ty == Type::I64 => {
                let (target, addend) = address(value)?;
                global.relocations.push(Relocation { offset, target, addend });
            }
            _ => return Err(format!("the initialiser does not fit the type of `{}`", global.name)),
        }
        Ok(())
    }

    /// The values in which a parameter of a device function travels, and so also a call's argument.
    pub fn pieces(self, declarator: &Declarator) -> Result<Vec<Type>> {
        const MAX_PIECES: u64 = 255;
        if declarator.dimensions.is_empty() && self.lanes == 1 {
            return Ok(vec![self.ty.ty.as_int()]);
        }
        let size = self.size(declarator)?;
        let bytes = 1 << (size | self.align | 8).trailing_zeros();
        match Type::int_with_bits(8 * bytes as u32) {
            Some(ty) if size / bytes <= MAX_PIECES => Ok(vec![ty; (size / bytes) as usize]),
            _ => Err(format!("`{}` is too large to pass: the limit is {MAX_PIECES} words", declarator.name)),
        }
    }
}

/// Finds the symbol for an initialiser, given its name and whether its generic address is wanted.
pub type Finder<'a> = dyn Fn(&str, bool) -> Result<Symbol> + 'a;
