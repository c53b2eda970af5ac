//! Finds the object that each access belongs to, and has the access checked for races.

use warpc_ir::Space;

use crate::Kind;
use crate::code::{Layout, Object};
use crate::report::count_bytes;
use crate::run::{Executor, Frame, Place, Request};

/// "4 bytes past the end of the variable `tile` (256 bytes)"
fn miss(offset: i64, size: u64, object: &str) -> String {
    let side = match offset - size as i64 {
        _ if offset < 0 => format!("{} before the start", count_bytes(offset.unsigned_abs())),
        ..0 => "runs over the end".to_owned(),
        0 => "just past the end".to_owned(),
        beyond => format!("{} past the end", count_bytes(beyond as u64)),
    };
    format!("{side} of {object} ({})", count_bytes(size))
}

fn offset_in(object: &Object, address: i64, bytes: u32) -> Option<u32> {
    let offset = u32::try_from(address - i64::from(object.address)).ok()?;
    (offset.checked_add(bytes)? <= object.size).then_some(object.offset + offset)
}

impl<'a> Executor<'a> {
    /// Reports a bad access and sends it nowhere, so that the launch goes on to show other mistakes.
    #[inline]
    pub fn checked_place(&mut self, request: Request, lane: usize, space: Space, address: u64) -> Place {
        let place = match space {
            Space::Shared => {
                let object = self.launch.shared.nearest(address as i32 as i64);
                object.and_then(|object| offset_in(object, address as i64, request.bytes)).map(Place::Shared)
            }
            Space::Local => {
                let (frame, slots) = self.frame_holding(address as u32);
                let within = address as i64 - i64::from(frame.local_address);
                let offset = slots.nearest(within).and_then(|object| offset_in(object, within, request.bytes));
                offset.map(|offset| Place::Local(frame.local_offset + offset))
            }
            _ => self.global_place(address, request.bytes),
        };
        match place {
            Some(place) => self.check_for_races(request, lane, place),
            None => self.report_bad_access(request, lane, space, address),
        }
        place.unwrap_or(Place::Nowhere)
    }

    fn frame_holding(&self, address: u32) -> (Frame, &'a Layout) {
        let functions = &self.launch.code.functions;
        let has_slots = |function: u32| !functions[function as usize].slots.objects.is_empty();
        let mut inwards_first = self.path.calls.iter().rev();
        let call = inwards_first.find(|call| call.frame.local_address <= address && has_slots(call.function));
        call.map_or((Frame::default(), &functions[0].slots), |call| {
            (call.frame, &functions[call.function as usize].slots)
        })
    }

    fn global_place(&mut self, address: u64, bytes: u32) -> Option<Place> {
        let recent = &mut self.worker.checker.as_mut()?.recent;
        if !recent.iter().flatten().any(|known| known.holds(address, bytes.into())) {
            let allocations = self.launch.memory.allocations();
            let found = allocations.nearest(address).filter(|it| it.holds(address, bytes.into()) && !it.is_freed)?;
            recent.rotate_right(1);
            recent[0] = Some(found.clone());
        }
        let allocation = recent.iter().flatten().find(|known| known.holds(address, bytes.into()))?;
        Some(if allocation.kind.is_open_to_host() { Place::OpenToHost(address) } else { Place::Global(address) })
    }

    pub(super) fn name_object(&self, space: Space, object: &Object) -> String {
        let is_dynamic = self.launch.shared.objects.last().is_some_and(|last| std::ptr::eq(last, object));
        match object.name.as_str() {
            _ if is_dynamic => "the launch's dynamic shared memory".to_owned(),
            "" => format!("a {space} variable"),
            name => format!("the {space} variable `{name}`"),
        }
    }

    #[cold]
    fn report_bad_access(&mut self, request: Request, lane: usize, space: Space, address: u64) {
        let allocations = self.launch.memory.allocations();
        let allocation = allocations.nearest(address).filter(|_| space == Space::Global);
        let is_freed = allocation.is_some_and(|it| it.is_freed && it.holds(address, 1));
        let kind = if is_freed { Kind::UseAfterFree } else { Kind::OutOfBounds };
        if !self.is_new(kind, 0) {
            return;
        }
        let (start, layout) = match space {
            Space::Local => {
                let (frame, slots) = self.frame_holding(address as u32);
                (frame.local_address, Some(slots))
            }
            _ => (0, Some(&self.launch.shared).filter(|_| space == Space::Shared)),
        };
        let within = i64::from(address as i32) - i64::from(start);
        let place = match (allocation, layout.and_then(|layout| layout.nearest(within))) {
            (Some(it), _) if is_freed => {
                let (offset, size) = (address - it.start, count_bytes(it.size));
                format!("at offset {offset} of {} ({size}) that has been freed", it.describe())
            }
            (Some(it), _) => miss(address.wrapping_sub(it.start) as i64, it.size, &it.describe()),
            (_, Some(it)) => miss(within - i64::from(it.address), it.size.into(), &self.name_object(space, it)),
            _ => format!("outside every variable in {space} memory"),
        };
        self.report(self.finding(kind, lane, format!("{} {place}", request.describe())));
    }
}
