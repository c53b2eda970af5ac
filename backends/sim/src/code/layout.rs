//! Where variables lie in shared or local memory.

#[derive(Clone, Debug)]
pub struct Object {
    /// What the program sees. The checker leaves wide gaps, so that an overrun reaches no neighbour.
    pub address: u32,
    /// Where the bytes are kept, with no such gaps.
    pub offset: u32,
    pub size: u32,
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub objects: Vec<Object>,
    pub address_end: u32,
    pub offset_end: u32,
    is_guarded: bool,
}

impl Layout {
    const GUARD: u32 = 16 << 10;

    pub fn new(start: u32, is_guarded: bool) -> Layout {
        let address_end = if is_guarded { Layout::GUARD } else { start };
        Layout { objects: Vec::new(), address_end, offset_end: start, is_guarded }
    }

    /// Returns the new object's address.
    pub fn place(&mut self, size: u32, align: u32, name: String) -> u32 {
        let offset = self.offset_end.next_multiple_of(align);
        self.offset_end = offset + size;
        // Both agree in their low bits, so that an access is aligned in one just when it is in the other.
        let address = if self.is_guarded { self.address_end.next_multiple_of(1024) + offset % 1024 } else { offset };
        self.address_end = address + size + if self.is_guarded { size + Layout::GUARD } else { 0 };
        self.objects.push(Object { address, offset, size, name });
        address
    }

    /// The object that holds the address, or else the one that it misses by least.
    pub fn nearest(&self, address: i64) -> Option<&Object> {
        let after = self.objects.partition_point(|object| i64::from(object.address) <= address);
        let distance = |object: &&Object| {
            let start = i64::from(object.address);
            (start - address).max(address + 1 - start - i64::from(object.size))
        };
        self.objects[after.saturating_sub(1)..].iter().take(2).min_by_key(distance)
    }
}
