//! `__device__` lambdas in host code.
//!
//! The front end says which names each one takes from the function around it. Here the lambda becomes an object that
//! holds copies of the variables, and whose type tells the front end their types when a kernel is instantiated with it.

use warpc_frontend::HostLambda;

use super::declaration::split_list;
use super::tokens::{Tokens, keep_lines};
use crate::compile::{Staged, fail};

const SUPPORT: &[u8] = include_bytes!("../../runtime/lambdas.h");

/// The marks of execution spaces that follow a token.
fn marks_after<'a>(tokens: &Tokens<'a>, index: usize) -> impl Iterator<Item = &'a [u8]> {
    (index + 1..).map(|at| tokens.text(at)).take_while(|text| matches!(*text, b"__warpc_host" | b"__warpc_device"))
}

/// Whether a token is the `]` after the captures of a lambda that is marked for the device.
fn ends_captures(tokens: &Tokens, index: usize) -> bool {
    tokens.text(index) == b"]"
        && tokens.before(index) != b"]"
        && marks_after(tokens, index).any(|mark| mark == b"__warpc_device")
        && matches!(tokens.text(index + 1 + marks_after(tokens, index).count()), b"(" | b"{")
}

/// Replaces the lambdas in preprocessed text. `lambdas` has an entry for each one that is marked for the device.
pub fn wrap(source: Vec<u8>, lambdas: &[Option<HostLambda>]) -> Staged<Vec<u8>> {
    if lambdas.iter().all(Option::is_none) {
        return Ok(source);
    }
    let tokens = Tokens::new(&source);
    let found: Vec<usize> = (0..tokens.len()).filter(|&index| ends_captures(&tokens, index)).collect();
    if found.len() != lambdas.len() {
        return fail("host and device code see different `__device__` lambdas; does one depend on `__CUDA_ARCH__`?");
    }

    let (mut output, mut copied) = (SUPPORT.to_vec(), 0);
    for (index, (close, lambda)) in found.into_iter().zip(lambdas).enumerate() {
        let Some(lambda) = lambda else { continue };
        let (open, mut body) = (tokens.opener(close), close);
        while !matches!(tokens.text(body), b"{" | b"") {
            body = tokens.next_outside(body);
        }
        let (start, end) = (tokens.start(open), tokens.end(tokens.closer(body)));
        let object = object(&tokens, open, index, lambda);
        output.extend_from_slice(&source[copied..start]);
        if marks_after(&tokens, close).any(|mark| mark == b"__warpc_host") {
            output.extend([b"::__warpc_pair(", object.as_bytes(), b", ", &source[start..end], b")"].concat());
        } else {
            output.extend(object.bytes());
            keep_lines(&mut output, &source[start..end]);
        }
        copied = end;
    }
    output.extend_from_slice(&source[copied..]);
    Ok(output)
}

/// The expression that makes the object, for the lambda whose captures open at `open`.
fn object(tokens: &Tokens, open: usize, index: usize, lambda: &HostLambda) -> String {
    let close = tokens.closer(open);
    let written = split_list(tokens, open + 1..close);
    let value = |name: &String| {
        let Some(position) = written.iter().position(|item| tokens.text(item.start) == name.as_bytes()) else {
            return name.clone();
        };
        let first = written[position].start + 1;
        let first = first + usize::from(tokens.text(first) == b"=");
        let end = written.get(position + 1).map_or(close, |next| next.start - 1);
        match String::from_utf8_lossy(&tokens.source[tokens.start(first)..tokens.start(end)]).replace('\n', " ") {
            initializer if initializer.is_empty() => name.clone(),
            initializer => format!("::__warpc_decay({initializer})"),
        }
    };
    let constants = lambda.constants.iter().map(|name| format!("::__warpc_constant<decltype({name}), {name}>"));
    let known: Vec<_> = lambda.types.iter().cloned().chain(constants).collect();
    let values: Vec<_> = lambda.captures.iter().map(value).collect();
    format!("::__warpc_capture<{index}, ::__warpc_list<{}>>({})", known.join(", "), values.join(", "))
}
