//! Writes constant data, such as a program's device code, as assembly. `runtime/src/runtime.h` declares the layouts.

use std::fmt::Write;

/// Ends assembly of our own, to say that the object needs no executable stack.
pub const NO_EXECUTABLE_STACK: &str = "\t.section .note.GNU-stack,\"\",%progbits\n";

const NULL: &str = "0";

/// Device code in the forms that a program carries.
#[derive(Default)]
pub struct Image {
    pub ir: String,
    pub opt_level: u8,
    /// The text and its target.
    pub ptx: Option<(String, u32)>,
    pub cubin: Option<(Vec<u8>, u32)>,
}

#[derive(Default)]
pub struct Records {
    pub text: String,
    labels: usize,
}

impl Records {
    /// Starts a new piece of data, and returns its label.
    fn start(&mut self, section: &str) -> String {
        self.labels += 1;
        let label = format!(".Lwarpc{}", self.labels);
        let _ = writeln!(self.text, "\t.section {section}\n\t.balign 16\n{label}:");
        label
    }

    pub fn words(&mut self, words: &[String]) -> String {
        let label = self.start(".data.rel.ro,\"aw\"");
        words.iter().for_each(|word| self.text += &format!("\t.quad {word}\n"));
        label
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> String {
        self.bytes_in(".rodata", bytes)
    }

    /// The bytes, and a zero after them.
    pub fn bytes_in(&mut self, section: &str, bytes: &[u8]) -> String {
        let label = self.start(section);
        self.text += "\t.asciz \"";
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.text.push(byte.into()),
                _ => drop(write!(self.text, "\\{byte:03o}")),
            }
        }
        self.text += "\"\n";
        label
    }

    /// Defines `name` as the image.
    pub fn image(&mut self, name: &str, image: &Image) {
        let ir = self.bytes(image.ir.as_bytes());
        let (ptx, ptx_arch) = match &image.ptx {
            Some((text, arch)) => (self.bytes(text.as_bytes()), *arch),
            None => (NULL.to_owned(), 0),
        };
        let (cubin, cubin_bytes, cubin_arch) = match &image.cubin {
            Some((bytes, arch)) => (self.bytes(bytes), bytes.len(), *arch),
            None => (NULL.to_owned(), 0, 0),
        };
        let label = self.words(&[
            ir,
            ptx,
            cubin,
            cubin_bytes.to_string(),
            ptx_arch.to_string(),
            cubin_arch.to_string(),
            image.opt_level.to_string(),
        ]);
        self.name(name, &label);
    }

    /// Defines `name` as a string.
    pub fn string(&mut self, name: &str, bytes: &[u8]) {
        let label = self.bytes(bytes);
        self.name(name, &label);
    }

    fn name(&mut self, name: &str, label: &str) {
        let _ = writeln!(self.text, "\t.set {name}, {label}");
        if !name.starts_with(".L") {
            let _ = writeln!(self.text, "\t.weak {name}\n\t.hidden {name}");
        }
    }
}
