//! Sizes, alignments and offsets, by the Itanium C++ ABI for x86-64, so that host and device agree.

use super::Sema;
use super::entities::*;
use crate::error::{Error, Result, fail};
use crate::limits::{MAX_ALIGNMENT, MAX_OBJECT_BYTES};
use crate::syntax::ast::{self, Attribute, DeclarationKind, Declarator, Specifiers};
use crate::text::outline::{Access, CONSTRUCTOR, DESTRUCTOR};
use crate::text::token::Pos;
use crate::tree::Bits;
use crate::types::*;

/// A layout being built.
#[derive(Default)]
pub(super) struct Placer<'a> {
    pub fields: Vec<Field<'a>>,
    is_union: bool,
    /// The most that a member is aligned to, if there is a most.
    packing: Option<u64>,
    /// The end of the data so far, in bits.
    end: u64,
    size: u64,
    align: u64,
    /// Where subobjects of empty classes are: two of one class may not share an address.
    empties: Vec<(ClassId, u64)>,
}

impl Placer<'_> {
    fn next_offset(&self, align: u64) -> u64 {
        if self.is_union { 0 } else { self.end.div_ceil(8).next_multiple_of(align) }
    }

    fn occupy(&mut self, offset: u64, size: u64, align: u64) {
        self.end = self.end.max((offset + size).min(2 * MAX_OBJECT_BYTES) * 8);
        self.size = self.size.max(offset + size);
        self.align = self.align.max(align);
    }

    fn packed(&self, align: u64) -> u64 {
        self.packing.map_or(align, |most| align.min(most))
    }

    /// A bit-field does not straddle a unit of its type, unless the class is packed.
    fn place_bits(&mut self, width: u64, unit: u64, is_named: bool) -> (u64, Bits) {
        let mut start = if self.is_union { 0 } else { self.end };
        let unit_bits = unit * 8;
        if width == 0 || (self.packing.is_none() && start / unit_bits != (start + width - 1) / unit_bits) {
            start = start.next_multiple_of(unit_bits);
        }
        self.end = self.end.max(start + width);
        self.size = self.size.max(self.end.div_ceil(8));
        self.align = self.align.max(if is_named { self.packed(unit) } else { 1 });
        (start / 8, Bits { shift: (start % 8) as u32, width: width as u32 })
    }
}

fn check_size(size: u64, pos: Pos) -> Result<()> {
    if size > MAX_OBJECT_BYTES {
        return Err(Error::limit(pos, "the size of this object", format!("{MAX_OBJECT_BYTES} bytes")));
    }
    Ok(())
}

impl<'a> Sema<'a> {
    /// The size and the alignment.
    pub fn measure(&mut self, ty: Type<'a>, pos: Pos) -> Result<(u64, u64)> {
        let (size, align) = match *ty.kind {
            TypeKind::Class(class) => self.layout(class, pos).map(|layout| (layout.size, layout.align))?,
            TypeKind::Array(element, Some(length)) => {
                let (size, align) = self.measure(element, pos)?;
                (size.saturating_mul(length), align)
            }
            // It computes as a `double`, but takes the room that it has on the host.
            TypeKind::Fundamental(Fundamental::LongDouble) => (16, 16),
            TypeKind::Dependent(_) => return Err(Error::dependent(pos)),
            TypeKind::Array(..)
            | TypeKind::Function(_)
            | TypeKind::Unresolved
            | TypeKind::Fundamental(Fundamental::Void) => {
                fail!(pos, "`{}` has no size", self.type_name(ty))
            }
            _ => (ty.ir().bytes().into(), ty.ir().bytes().into()),
        };
        check_size(size, pos).map(|()| (size, align))
    }

    pub fn size_of(&mut self, ty: Type<'a>, pos: Pos) -> Result<u64> {
        Ok(self.measure(ty, pos)?.0)
    }

    /// How many bytes to copy or clear. Tail padding may belong to another object.
    pub fn data_size(&mut self, ty: Type<'a>, pos: Pos) -> Result<u64> {
        match ty.class() {
            Some(class) => Ok(self.layout(class, pos)?.data_size),
            None => self.size_of(ty, pos),
        }
    }

    /// The strictest alignment that the attributes ask for, or one.
    pub(super) fn requested_alignment(&mut self, attributes: &'a [Attribute<'a>]) -> Result<u64> {
        let mut align = 1;
        for attribute in attributes.iter().filter(|attribute| attribute.name == "aligned") {
            if attribute.arguments.is_empty() {
                align = align.max(16);
            }
            for argument in self.argument_values(attribute.arguments)? {
                align = align.max(match argument {
                    Argument::Type(ty) => self.measure(ty.without_reference(), attribute.pos)?.1,
                    Argument::Value(_, bits) if bits <= MAX_ALIGNMENT && bits.count_ones() < 2 => bits,
                    _ => fail!(attribute.pos, "an alignment must be a power of two, at most {MAX_ALIGNMENT}"),
                });
            }
        }
        Ok(align)
    }

    pub fn layout(&mut self, id: ClassId, pos: Pos) -> Result<&'a Layout<'a>> {
        self.open_class(id, pos)?;
        match self.classes[id].layout {
            Progress::Done(layout) => return Ok(layout),
            Progress::Underway => fail!(pos, "`{}` is incomplete here", self.class_name(id)),
            Progress::NotStarted | Progress::Failed => {}
        }
        self.classes[id].layout = Progress::Underway;
        let layout = self.elsewhere(self.classes[id].scope, pos, |sema| sema.lay_out(id, pos));
        self.classes[id].layout = Progress::after(&layout);
        layout.map_err(|error| self.in_class(error, id, pos))
    }

    fn lay_out(&mut self, id: ClassId, pos: Pos) -> Result<&'a Layout<'a>> {
        let Class { definition: Some(definition), members, scope, .. } = self.classes[id] else {
            fail!(pos, "`{}` is incomplete here", self.class_name(id))
        };
        let is_packed = definition.attributes.iter().any(|attribute| attribute.name == "packed");
        let packing = if is_packed { Some(1) } else { Some(definition.packing.into()).filter(|&most| most > 0) };
        let mut placer = Placer { is_union: definition.is_union, packing, ..Placer::default() };
        let declares_virtual = members.iter().any(|&member| self.members[member].traits.is_virtual);
        let (bases, is_polymorphic) = self.place_bases(id, declares_virtual, &mut placer, pos)?;

        let mut accesses = Vec::new();
        for &member in members {
            let Member { traits, access, .. } = self.members[member];
            if !traits.has_object || traits.is_static || traits.is_template {
                continue;
            }
            if !accesses.contains(&access) {
                accesses.push(access);
            }
            let DeclarationKind::Simple { base, declarators } = self.parse_member(member)?.kind else { continue };
            if declarators.is_empty() {
                let anonymous = Declarator::new(ast::Name::simple("", base.pos), base, Specifiers::default());
                self.place_field(&anonymous, &mut placer)?;
            }
            for declarator in declarators.iter().filter(|declarator| declarator.function_type().is_none()) {
                self.place_field(declarator, &mut placer)?;
            }
        }
        placer.align = placer.align.max(self.requested_alignment(definition.attributes)?);

        let has_hidden_fields = accesses.iter().any(|&access| access != Access::Public);
        let is_standard = !is_polymorphic && accesses.len() < 2 && self.are_standard(bases, &placer.fields, pos)?;

        // Derived classes leave the tail padding of a C++03 POD alone.
        let has_pod_fields = self.are_pod(&placer.fields, pos)?;
        let is_pod = has_pod_fields
            && bases.is_empty()
            && !is_polymorphic
            && !has_hidden_fields
            && !self.provides_special_members(scope);
        let layout = self.finish_layout(placer, pos)?;
        let data_size = if is_pod && layout.data_size > 0 { layout.size } else { layout.data_size };
        let align = layout.align.max(self.classes[id].least_alignment);
        Ok(self.alloc(Layout {
            align,
            data_size,
            bases,
            is_polymorphic,
            has_hidden_fields,
            is_pod,
            is_standard,
            ..layout
        }))
    }

    fn are_pod(&mut self, fields: &[Field<'a>], pos: Pos) -> Result<bool> {
        let mut are_pod = true;
        for field in fields {
            if let Some(class) = field.ty.innermost().class() {
                are_pod &= self.layout(class, pos)?.is_pod;
            }
            are_pod &= !field.initializer.is_given();
        }
        Ok(are_pod)
    }

    /// Whether the parts have a standard layout, with all the data in one class and at its very start.
    fn are_standard(&mut self, bases: &[Base], fields: &[Field<'a>], pos: Pos) -> Result<bool> {
        let mut are_standard = bases.is_empty() || fields.first().is_none_or(|first| first.offset == 0);
        for base in bases {
            are_standard &= base.offset == 0 && self.layout(base.class, pos)?.is_standard;
        }
        for field in fields {
            if let Some(class) = field.ty.innermost().class() {
                are_standard &= self.layout(class, pos)?.is_standard;
            }
            are_standard &= !field.ty.is_reference();
        }
        Ok(are_standard)
    }

    /// Judged by the tokens, since the members' signatures may need the layout.
    fn provides_special_members(&self, scope: ScopeId) -> bool {
        let is_provided = |&member: &MemberId| {
            let Member { tokens, traits, .. } = self.members[member];
            let is_defaulted = matches!(tokens, [.., last, _] if matches!(last.text, "default" | "delete"));
            !traits.is_static && !is_defaulted
        };
        let bindings = [CONSTRUCTOR, DESTRUCTOR, "operator="].map(|name| self.names.get(&(scope, name)));
        bindings.into_iter().flatten().any(|binding| binding.pending.iter().any(is_provided))
    }

    pub(super) fn finish_layout(&mut self, placer: Placer<'a>, pos: Pos) -> Result<Layout<'a>> {
        let mut named = Vec::with_capacity(placer.fields.len());
        for field in &placer.fields {
            match field.ty.class().filter(|_| field.name.is_empty()) {
                Some(anonymous) => {
                    let inner = self.layout(anonymous, pos)?.named_fields;
                    named.extend(inner.iter().map(|inner| Field { offset: field.offset + inner.offset, ..*inner }));
                }
                None => named.push(*field),
            }
        }
        named.sort_by_key(|field| field.name);
        if let Some(pair) = named.windows(2).find(|pair| pair[0].name == pair[1].name) {
            fail!(pos, "the member `{}` is declared twice", pair[0].name);
        }
        check_size(placer.size, pos)?;
        let align = placer.align.max(1);
        Ok(Layout {
            size: placer.size.max(1).next_multiple_of(align),
            align,
            data_size: placer.end.div_ceil(8),
            fields: self.list(&placer.fields),
            named_fields: self.list(&named),
            is_union: placer.is_union,
            ..Layout::default()
        })
    }

    fn place_bases(
        &mut self,
        id: ClassId,
        declares_virtual: bool,
        placer: &mut Placer<'a>,
        pos: Pos,
    ) -> Result<(&'a [Base], bool)> {
        let classes = self.classes[id].bases;
        let layouts = classes.iter().map(|&class| self.layout(class, pos)).collect::<Result<Vec<_>>>()?;
        // The first polymorphic base goes first, and shares its table pointer.
        let primary = layouts.iter().position(|layout| layout.is_polymorphic);
        if declares_virtual && primary.is_none() {
            placer.occupy(0, 8, 8);
        }
        let mut bases: Vec<_> = classes.iter().map(|&class| Base { class, offset: 0 }).collect();
        for index in primary.into_iter().chain((0..classes.len()).filter(|&index| Some(index) != primary)) {
            let Layout { size, data_size, align, .. } = *layouts[index];
            let align = placer.packed(align);
            let offset = self.free_offset(classes[index], data_size == 0, align, placer, pos)?;
            bases[index].offset = offset;
            if data_size == 0 {
                (placer.size, placer.align) = (placer.size.max(offset + size), placer.align.max(align));
            } else {
                placer.occupy(offset, data_size, align);
            }
        }
        Ok((self.list(&bases), declares_virtual || primary.is_some()))
    }

    /// The first offset at which a subobject's empty parts meet none of their own class.
    fn free_offset(
        &mut self,
        class: ClassId,
        may_overlap: bool,
        align: u64,
        placer: &mut Placer<'a>,
        pos: Pos,
    ) -> Result<u64> {
        let mut empties = Vec::new();
        self.empty_subobjects(class, 0, &mut empties, pos)?;
        let mut offset = if may_overlap { 0 } else { placer.next_offset(align) };
        while !placer.is_union && empties.iter().any(|&(class, at)| placer.empties.contains(&(class, offset + at))) {
            offset = (offset + align).max(placer.next_offset(align));
        }
        placer.empties.extend(empties.into_iter().map(|(class, at)| (class, offset + at)));
        Ok(offset)
    }

    /// Those among its bases, and at its very start: only these can meet another's.
    fn empty_subobjects(
        &mut self,
        class: ClassId,
        offset: u64,
        found: &mut Vec<(ClassId, u64)>,
        pos: Pos,
    ) -> Result<()> {
        let layout = self.layout(class, pos)?;
        if layout.data_size == 0 {
            found.push((class, offset));
        }
        for base in layout.bases {
            self.empty_subobjects(base.class, offset + base.offset, found, pos)?;
        }
        match layout.fields.first().filter(|field| field.offset == 0).and_then(|field| field.ty.innermost().class()) {
            Some(first) => self.empty_subobjects(first, offset, found, pos),
            None => Ok(()),
        }
    }

    fn place_field(&mut self, declarator: &Declarator<'a>, placer: &mut Placer<'a>) -> Result<()> {
        let (name, pos) = (declarator.name.last.text, declarator.pos);
        let ty = self.resolve(declarator.ty)?;
        // A flexible array member takes no room.
        let ty = ty.array().map_or(ty, |(element, length)| self.array_of(element, length.or(Some(0))));
        let is_mutable = declarator.specifiers.has(Specifiers::MUTABLE);
        let mut field = Field { is_mutable, initializer: declarator.initializer, ..Field::new(name, ty) };
        let Some(width) = declarator.bit_width else {
            let may_overlap = declarator.attributes.iter().any(|attribute| attribute.name == "no_unique_address");
            if may_overlap && self.data_size(ty, pos)? < self.size_of(ty, pos)? {
                fail!(pos, "`[[no_unique_address]]` is not supported where it would change the layout");
            }
            let requested = self.requested_alignment(declarator.attributes)?;
            let is_packed = declarator.attributes.iter().any(|attribute| attribute.name == "packed");
            return self.append_field(field, requested, is_packed, placer, pos);
        };
        let (width, size) = (self.constant_integer(width)?, self.size_of(ty, pos)?);
        if ty.representation().is_none() || ty.is_float() || !(0..=i128::from(size * 8)).contains(&width) {
            fail!(pos, "a bit-field of type `{}` cannot have {width} bits", self.type_name(ty));
        }
        let (offset, bits) = placer.place_bits(width as u64, size, !name.is_empty());
        if bits.bytes() > 8 {
            fail!(pos, "a packed bit-field that spans more than eight bytes is not supported");
        }
        (field.offset, field.bits) = (offset, Some(bits));
        placer.fields.extend((!name.is_empty() && width > 0).then_some(field));
        Ok(())
    }

    pub(super) fn append_field(
        &mut self,
        field: Field<'a>,
        requested: u64,
        is_packed: bool,
        placer: &mut Placer<'a>,
        pos: Pos,
    ) -> Result<()> {
        let (size, natural) = self.measure(field.ty, pos)?;
        let align = if is_packed { 1 } else { placer.packed(natural) }.max(requested);
        let offset = match field.ty.innermost().class().filter(|_| !placer.empties.is_empty()) {
            Some(class) => self.free_offset(class, false, align, placer, pos)?,
            None => placer.next_offset(align),
        };
        placer.occupy(offset, size, align);
        placer.fields.push(Field { offset, align, ..field });
        Ok(())
    }
}
