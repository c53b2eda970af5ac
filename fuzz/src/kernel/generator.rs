//! What the generator keeps track of while it writes.

use std::fmt::Write;

use super::features::{Feature, Features};
use super::types::*;
use crate::random::Random;

/// Something that can be named in an expression.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    pub is_writable: bool,
}

/// A loop counter between 0 and 8.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub is_uniform: bool,
}

#[derive(Clone)]
pub struct Callee {
    /// Functions of one signature.
    pub names: Vec<String>,
    pub result: Type,
    pub params: Vec<Type>,
    /// All threads of the block must call it together.
    pub is_collective: bool,
}

pub struct Generator {
    pub random: Random,
    pub text: String,
    pub places: Vec<Place>,
    pub counters: Vec<Counter>,
    pub callees: Vec<Callee>,
    /// The fields of `struct Record`.
    pub fields: Vec<(String, Type)>,
    /// The device function being written, unless it is the kernel.
    pub current: Option<Callee>,
    /// How many more statements to write.
    pub budget: usize,
    /// How deeply the operators of an assignment nest.
    pub depth: u32,
    pub indent: usize,
    features: Features,
    types: Vec<Type>,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64, is_scalar: bool) -> Generator {
        let mut random = Random(seed);
        let features = Features::choose(&mut random, is_scalar);
        let optional: [(Feature, &[Type]); 4] = [
            (Feature::Floats, &[F32, F32, F32]),
            (Feature::Doubles, &[F64, F64]),
            (Feature::Wide, &[I64, U64]),
            (Feature::Narrow, &[I8, U8, I16, U16, BOOL]),
        ];
        let chosen = optional.into_iter().filter(|&(feature, _)| features.has(feature)).flat_map(|(_, types)| types);
        Generator {
            depth: random.pick(&[1, 2, 2, 2, 3]),
            random,
            text: String::new(),
            places: Vec::new(),
            counters: Vec::new(),
            callees: Vec::new(),
            fields: Vec::new(),
            current: None,
            budget: 0,
            indent: 0,
            features,
            types: chosen.chain(&[I32, U32, I32, U32]).copied().collect(),
            names: 0,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    pub fn in_kernel(&self) -> bool {
        self.current.is_none()
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        let text = text.as_ref();
        if !text.is_empty() {
            self.indent -= usize::from(text.starts_with('}'));
            let _ = writeln!(self.text, "{:width$}{text}", "", width = 4 * self.indent);
            self.indent += usize::from(text.ends_with('{'));
        }
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn any_type(&mut self) -> Type {
        self.random.pick(&self.types)
    }

    pub fn add_variable(&mut self, text: String, ty: Type) {
        self.places.push(Place { text, ty, is_writable: true });
    }

    pub fn add_constant(&mut self, text: &str, ty: Type) {
        self.places.push(Place { text: text.to_owned(), ty, is_writable: false });
    }

    /// One of the sixteen-word arrays that the thread owns.
    pub fn row(&mut self) -> &'static str {
        let others = [
            ("own", self.has(Feature::LocalRow)),
            ("tile", self.has(Feature::SharedRow) && self.in_kernel()),
            ("p", self.has(Feature::Pointers)),
        ];
        let rows: Vec<&str> = others.into_iter().filter_map(|(row, exists)| exists.then_some(row)).collect();
        self.random.pick(&[&rows[..], &["row"]].concat())
    }
}
