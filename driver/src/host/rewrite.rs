//! Turns preprocessed CUDA into plain C++ for the host compiler.
//!
//! `host_defines.h` leaves a mark wherever a CUDA keyword stood. Kernels become stubs that hand their arguments to
//! the runtime, `__device__` functions lose their bodies, and launches become calls. Every line break and line marker
//! stays, so that the host compiler's messages name the user's file and line.

use std::fmt::Write;
use std::ops::Range;

use super::declaration::{Head, declarator, split_list};
use super::tokens::{Tokens, keep_lines};

/// A static variable of each stub. Its mangled name tells which kernels the host compiler instantiated.
pub const KERNEL_MARKER: &str = "__warpc_kernel";

/// Ends the name of the variable that holds the place of a `__managed__` one, whose own name is a reference.
pub const SHADOW_SUFFIX: &str = "__warpc_shadow";

pub fn rewrite(preprocessed: &[u8]) -> Vec<u8> {
    let mut rewriter = Rewriter { tokens: Tokens::new(preprocessed), edits: Vec::new() };
    let mut index = 0;
    while index < rewriter.tokens.len() {
        index = rewriter.step(index);
    }
    rewriter.finish()
}

struct Rewriter<'a> {
    tokens: Tokens<'a>,
    /// Byte ranges with their replacements.
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl Rewriter<'_> {
    /// Handles what starts at a token, and returns the next token to look at.
    fn step(&mut self, index: usize) -> usize {
        let tokens = &self.tokens;
        if self.is_mark(index) {
            let after_captures = tokens.before(index) == b"]" && tokens.text(tokens.opener(index - 1) + 1) != b"[";
            let mut last_mark = index;
            while self.is_mark(last_mark + 1) {
                last_mark += 1;
            }
            if after_captures {
                self.replace(index..last_mark + 1, "");
                return last_mark + 1;
            }
            return self.declaration(index);
        }
        if (index..index + 3).all(|at| tokens.text(at) == b"<") && tokens.before(index) != b"operator" {
            return self.launch(index).unwrap_or(index + 3);
        }
        index + 1
    }

    fn is_mark(&self, index: usize) -> bool {
        match self.tokens.text(index) {
            b"__warpc_global" | b"__warpc_device" | b"__warpc_host" | b"__warpc_managed" | b"__warpc_inline" => true,
            b"__noinline__" => !matches!(self.tokens.before(index), b"(" | b"," | b"::"),
            _ => false,
        }
    }

    fn declaration(&mut self, first_mark: usize) -> usize {
        let head = Head::around(&self.tokens, first_mark);
        let has = |word: &str| head.has(&self.tokens, word.as_bytes());
        let is_kernel = has("__warpc_global");
        let is_device_only = has("__warpc_device") && !has("__warpc_host");
        let is_managed = has("__warpc_managed");
        // Constant expressions on the host may call a `constexpr` function.
        let loses_body = is_device_only && !has("constexpr") && !has("consteval");
        let deduces_result = has("auto") && !head.has_trailing_return;

        // `used` keeps what only the runtime's tables refer to.
        let is_variable = (is_device_only || is_managed) && head.is_variable(&self.tokens);
        let mut specifiers = String::new();
        if (is_kernel && head.body.is_some()) || (is_variable && !has("extern")) {
            specifiers += "__attribute__((used)) ";
        } else if is_device_only && head.body.is_some() {
            specifiers += "__attribute__((unused)) ";
        }
        if has("__warpc_inline") && !has("inline") && !has("__inline__") && !has("__inline") {
            specifiers += "inline ";
        }

        // No stand-in body suits a constructor's initialisers or a deduced result, so these are only declared.
        if let Some(body) = head.body.clone()
            && loses_body
            && (deduces_result || self.tokens.text(body.start) == b":")
        {
            if head.has_qualified_name(&self.tokens) {
                self.replace(head.tokens.start..body.end, "");
            } else {
                self.replace_marks(first_mark..head.tokens.end, "");
                self.replace(body.clone(), ";");
            }
            return body.end;
        }

        self.replace_marks(first_mark..head.tokens.end, &specifiers);
        match (head.body.clone(), head.parameters) {
            (Some(body), Some(parameters)) if is_kernel => {
                let stub = self.kernel_stub(parameters);
                self.replace(body.clone(), &stub);
                body.end
            }
            // An empty constructor may run on the host, for the shadow of a device variable.
            (Some(body), _) if loses_body && body.len() > 2 => {
                self.replace(
                    body.clone(),
                    "{ ::__warpc::called_on_host(__func__, __builtin_FILE(), __builtin_LINE()); }",
                );
                body.end
            }
            (None, _) if is_managed => self.managed_variables(&head),
            _ => head.tokens.end.max(first_mark + 1),
        }
    }

    /// Puts `specifiers` in place of the first mark, and erases the others.
    fn replace_marks(&mut self, range: Range<usize>, mut specifiers: &str) {
        for index in range {
            if self.is_mark(index) {
                self.replace(index..index + 1, std::mem::take(&mut specifiers));
            }
        }
    }

    fn kernel_stub(&mut self, open: usize) -> String {
        let close = self.tokens.closer(open);
        let mut arguments = String::new();
        for (position, parameter) in split_list(&self.tokens, open + 1..close).into_iter().enumerate() {
            if parameter.len() == 1 && self.tokens.text(parameter.start) == b"void" {
                continue;
            }
            let found = declarator(&self.tokens, parameter, false);
            let name = if found.is_named {
                String::from_utf8_lossy(self.tokens.text(found.position)).into_owned()
            } else {
                let name = format!("__warpc_parameter{position}");
                self.insert(self.tokens.start(found.position), format!(" {name}"));
                name
            };
            let expansion = if found.is_pack { "..." } else { "" };
            let size = format!("::__warpc::size_of<decltype({name})>::value");
            let _ = write!(arguments, "{{__builtin_addressof({name}), {size}}}{expansion}, ");
        }
        format!(
            "{{ static char {KERNEL_MARKER}; const ::__warpc::Argument __warpc_arguments[] = {{{arguments}{{0, 0}}}}; \
             ::__warpc::launch(&{KERNEL_MARKER}, __warpc_arguments); }}"
        )
    }

    /// `__managed__ int n = 1;` becomes a shadow that identifies the variable, and a reference to where it lives.
    fn managed_variables(&mut self, head: &Head) -> usize {
        let mut semicolon = head.tokens.end;
        while !matches!(self.tokens.text(semicolon), b";" | b"") {
            semicolon = self.tokens.next_outside(semicolon);
        }
        let is_extern = head.has(&self.tokens, b"extern") && self.tokens.text(head.tokens.end) == b";";
        let mut references = String::new();
        for (position, item) in split_list(&self.tokens, head.tokens.start..semicolon).into_iter().enumerate() {
            let found = declarator(&self.tokens, item, position > 0);
            if !found.is_named {
                continue;
            }
            self.insert(self.tokens.end(found.position), SHADOW_SUFFIX.to_owned());
            let name = String::from_utf8_lossy(self.tokens.text(found.position));
            let shadow = format!("{name}{SHADOW_SUFFIX}");
            let _ = if is_extern {
                write!(references, " extern decltype({shadow}) &{name};")
            } else {
                let storage = if head.has(&self.tokens, b"static") { "static" } else { "" };
                let address = format!("(decltype({shadow}) *)::__warpc::managed_address(&{shadow})");
                write!(references, " {storage} decltype({shadow}) &{name} = *{address};")
            };
        }
        self.insert(self.tokens.end(semicolon), references);
        semicolon + 1
    }

    /// `kernel<<<shape>>>(arguments)` becomes `(configure(shape), kernel(arguments))`.
    fn launch(&mut self, open: usize) -> Option<usize> {
        let tokens = &self.tokens;
        let mut close = open + 3;
        while !((close..close + 3).all(|at| tokens.text(at) == b">") && tokens.text(close + 3) == b"(") {
            if matches!(tokens.text(close), b";" | b"}" | b"") {
                return None;
            }
            close = tokens.next_outside(close);
        }
        let callee = tokens.start(self.callee_start(open)?);
        let shape = &tokens.source[tokens.end(open + 2)..tokens.start(close)];
        let call = [b"(::__warpc::configure(", shape, b"), "].concat();
        let chevrons = tokens.start(open)..tokens.end(close + 2);
        let after_arguments = tokens.end(tokens.closer(close + 3));
        self.edits.extend([(callee..callee, call), (chevrons, Vec::new())]);
        self.insert(after_arguments, ")".to_owned());
        Some(close + 3)
    }

    /// The first token of the postfix expression that ends before `end`.
    fn callee_start(&self, end: usize) -> Option<usize> {
        let tokens = &self.tokens;
        let is_name = |index: usize| {
            tokens.is_word(index)
                && !matches!(tokens.text(index), b"return" | b"else" | b"do" | b"if" | b"for" | b"while")
        };
        let mut start = end;
        loop {
            match tokens.before(start) {
                b")" | b"]" => {
                    start = tokens.opener(start - 1);
                    let follows_condition =
                        tokens.before(start) == b")" && !is_name(tokens.opener(start - 1).wrapping_sub(1));
                    let continues =
                        is_name(start.wrapping_sub(1)) || matches!(tokens.before(start), b")" | b"]" | b">");
                    if continues && !follows_condition {
                        continue;
                    }
                }
                b">" => {
                    start = self.template_arguments_start(start - 1)?;
                    continue;
                }
                _ if is_name(start.wrapping_sub(1)) => start -= 1,
                _ => return (start < end).then_some(start),
            }
            start -= usize::from(tokens.before(start) == b"template");
            if !matches!(tokens.before(start), b"::" | b"." | b"->") {
                return Some(start);
            }
            start -= 1;
            if tokens.text(start) == b"::" && tokens.before(start) == b")" {
                return Some(start);
            }
        }
    }

    fn template_arguments_start(&self, close: usize) -> Option<usize> {
        let tokens = &self.tokens;
        let mut depth = 0;
        let mut index = close;
        loop {
            match tokens.text(index) {
                b">" => depth += 1,
                // A shift, as in `kernel<1 << 4>`.
                b"<" if tokens.before(index) == b"<" => index -= 1,
                b"<" if depth == 1 => return Some(index),
                b"<" => depth -= 1,
                b")" | b"]" | b"}" => index = tokens.opener(index),
                b";" | b"{" => return None,
                _ => {}
            }
            index = index.checked_sub(1)?;
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push((at..at, text.into_bytes()));
    }

    /// Replaces tokens, keeping the line breaks and line markers among them.
    fn replace(&mut self, range: Range<usize>, text: &str) {
        let bytes = self.tokens.start(range.start)..self.tokens.end(range.end - 1);
        let mut replacement = text.as_bytes().to_vec();
        keep_lines(&mut replacement, &self.tokens.source[bytes.clone()]);
        self.edits.push((bytes, replacement));
    }

    fn finish(mut self) -> Vec<u8> {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let source = self.tokens.source;
        let mut output = Vec::with_capacity(source.len());
        let mut copied = 0;
        for (range, replacement) in &self.edits {
            output.extend_from_slice(&source[copied..range.start.max(copied)]);
            output.extend_from_slice(replacement);
            copied = copied.max(range.end);
        }
        output.extend_from_slice(&source[copied..]);
        output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(source: &str) -> String {
        let output = String::from_utf8(rewrite(source.as_bytes())).unwrap();
        assert_eq!(output.matches('\n').count(), source.matches('\n').count());
        output.split_whitespace().collect::<Vec<_>>().join(" ").replace("::__warpc::", "")
    }

    #[test]
    fn launches_become_calls() {
        assert_eq!(rewritten("k<<<1, n>>>(a, f(b));"), "(configure(1, n), k(a, f(b)));");
        assert_eq!(rewritten("k << <1,\n n >> > (a);"), "(configure(1, n ), k (a));");
        assert_eq!(
            rewritten("if (c) ::a::k<T<int>, 1 << 4><<<g, b>>>();"),
            "if (c) (configure(g, b), ::a::k<T<int>, 1 << 4>());"
        );
        assert_eq!(rewritten("if (c) (*p)<<<g, n >> 1>>>();"), "if (c) (configure(g, n >> 1), (*p)());");
        assert_eq!(rewritten("else t.k[i]<<<g, b>>>();"), "else (configure(g, b), t.k[i]());");
    }

    #[test]
    fn look_alikes_are_left_alone() {
        for source in ["friend S &operator<<<T>(S &, T);", "s = \"k<<<1,1>>>()\";", "s = R\"x(\" k<<<1,1>>>() )x\";"] {
            assert_eq!(rewritten(source), source);
        }
    }

    #[test]
    fn stubs_name_every_parameter() {
        let stub =
            rewritten("__warpc_global void k(unsigned, A<1, 2> a, const T *__restrict__, int (*)(int), U... u) {\n}");
        let head = "k(unsigned __warpc_parameter0, A<1, 2> a, const T *__restrict__ __warpc_parameter2, \
                    int (* __warpc_parameter3)(int), U... u)";
        assert!(stub.contains(head), "{stub}");
        assert!(stub.contains("{__builtin_addressof(u), size_of<decltype(u)>::value}..., {0, 0}"), "{stub}");
    }

    #[test]
    fn only_device_functions_lose_their_bodies() {
        assert!(!rewritten("__warpc_device int operator()(int) const {\n return x; }").contains("return x"));
        assert!(rewritten("__warpc_device __warpc_host int f() { return x; }").contains("return x"));
        assert!(rewritten("constexpr __warpc_device int f() { return x; }").contains("return x"));
        assert_eq!(rewritten("__warpc_device S(int a) : x{a}, y(a) { g(); } int z;"), "S(int a) ; int z;");
        assert_eq!(rewritten("template <class T> __warpc_device S<T>::S() : x(1) {} int z;"), "int z;");
        assert_eq!(rewritten("__warpc_device int x[2]{1, 2};"), "__attribute__((used)) int x[2]{1, 2};");
    }
}
