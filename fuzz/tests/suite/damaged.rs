//! Each parser takes or refuses a damaged file, and never panics.

use warpc_fuzz::kernel::Kernel;
use warpc_fuzz::parsers::{Parser, mutate, read_cuda};
use warpc_fuzz::random::Random;
use warpc_fuzz::routes;
use warpc_ir::text::Printer;
use warpc_opt::Goal;
use warpc_sass_isa::Arch;
use warpc_sass_isa::cubin::Cubin;

/// A generated kernel in the parser's language.
fn sample(parser: Parser, seed: u64) -> Vec<u8> {
    let source = Kernel::generate(seed).file();
    let module = routes::optimize(read_cuda(source.as_bytes()).unwrap(), 3, Goal::Machine, None).unwrap();
    let cubin = |module| routes::machine_code(module, Arch::Sm90, 3, false).unwrap();
    match parser {
        Parser::Cuda => source.into_bytes(),
        Parser::Ir => Printer::new(&module).to_string().into_bytes(),
        Parser::Ptx => warpc_ptx::write(module, &Default::default()).unwrap().text.into_bytes(),
        Parser::Sass => warpc_sass_isa::text::disassemble(&Cubin::read(&cubin(module)).unwrap()).into_bytes(),
        Parser::Cubin => cubin(module),
    }
}

fn survives(parser: Parser) {
    let mut refused = 0;
    for seed in 0..20 {
        let (intact, mut random) = (sample(parser, seed), Random(seed));
        assert!(parser.accepts(&intact), "seed {seed}");
        for _ in 0..50 {
            let damaged = (0..1 + random.below(3)).fold(intact.clone(), |file, _| mutate(&file, &mut random));
            refused += usize::from(!parser.accepts(&damaged));
        }
    }
    assert!(refused > 0, "the damage does not reach the parser");
}

#[test]
fn cuda() {
    survives(Parser::Cuda);
}

#[test]
fn ir() {
    survives(Parser::Ir);
}

#[test]
fn ptx() {
    survives(Parser::Ptx);
}

#[test]
fn sass() {
    survives(Parser::Sass);
}

#[test]
fn cubin() {
    survives(Parser::Cubin);
}
