//! The examples are in `bin`. This library only has the manual's Rust compiled and run, as documentation tests.
#![cfg_attr(doctest, doc = include_str!("../../../docs/library.md"))]
