//! The shape of IR text, before its words have meanings.

use std::ops::Range;

/// `!file:line:column`
pub type Position<'a> = [&'a str; 3];

pub struct Line<'a> {
    pub kind: LineKind<'a>,
    pub loc: Option<Position<'a>>,
    pub span: Range<usize>,
}

pub enum LineKind<'a> {
    /// `warpc-ir 1`, `file "a.cu"`, `variable @x ...`, `slot $0 ...`, `return %1`, or an instruction.
    Statement {
        results: Vec<Binding<'a>>,
        word: &'a str,
        operands: Vec<Operand<'a>>,
    },
    /// `kernel @name(...) -> (...) attributes {`
    Function {
        word: &'a str,
        name: &'a str,
        params: Vec<Binding<'a>>,
        returns: Vec<&'a str>,
        attributes: Vec<Operand<'a>>,
        has_body: bool,
    },
    Label {
        name: &'a str,
        params: Vec<Binding<'a>>,
        attributes: Vec<Operand<'a>>,
    },
    End,
}

/// `%name: type attribute`
pub struct Binding<'a> {
    pub name: &'a str,
    pub ty: &'a str,
    pub attribute: Option<Operand<'a>>,
}

pub enum Operand<'a> {
    Value(&'a str),
    /// `i32 5`, `f32 undef`
    Literal(&'a str, &'a str),
    Number(&'a str),
    Text(&'a str),
    Symbol(&'a str),
    Slot(&'a str),
    Edge(&'a str, Vec<Operand<'a>>),
    /// `name` or `name(operands)`
    Attribute(&'a str, Vec<Operand<'a>>),
}
