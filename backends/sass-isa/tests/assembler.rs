//! The assembler, the disassembler and the cubin file, against each other and against known words.

use warpc_sass_isa::Arch::Sm90;
use warpc_sass_isa::cubin::Cubin;
use warpc_sass_isa::text::{assemble, disassemble, listing, parse_instruction};
use warpc_sass_isa::{Arch, Instruction, Op, Opcode, Operand, decode, encode};

const PROGRAM: &str = r#".version 1
.target sm_90
.global "counter" 16 8
  .bytes "0102"
  .pointer "counter" 8 4
.constant "table" 8 8 0x0
  .bytes "0a000000ff"
.address "counter"
.kernel "scale"
  .param 0 8
  .shared 2048
  .max_threads 128 1 1
    ULDC.64 UR4, c[0x0][0x208] ;
    LDC.64 R2, c[0x0][0x210] ;
again:
    LDG.E R0, desc[UR4][R2.64+0x4] ;
    FFMA R0, R0, -|R0|, 0.5 ;
    FSETP.GT.AND P0, PT, R0, 1e+10, PT ;
    STG.E desc[UR4][R2.64+0x4], R0 ;
@!P0 BRA `(again) ;
    EXIT ;
"#;

#[test]
fn words_from_ptxas_decode_and_encode() {
    let known: [(u128, &str); 5] = [
        (0x002e_e800_0c1e_1900_0000_0424_1603_7981, "LDG.E R3, desc[UR36][R22.64+0x4]"),
        (0x040f_e400_0ff1_e0ff_0000_0004_0c10_7c10, "IADD3 R16, P0, R12.reuse, UR4, RZ"),
        (0x000f_e400_000f_1c14_0000_0007_1307_7211, "LEA.HI.X R7, R19, R7, R20, 0x3, P0"),
        (0x002e_6200_0000_0800_00c0_0000_0c05_7b82, "LDC R5, c[0x3][R12+0x0]"),
        (0x001f_ec00_0380_0000_0000_0000_0020_8947, "@!P0 BRA `(.L_90)"),
    ];
    for (word, text) in known {
        let instruction = decode(Sm90, word, 0).unwrap();
        assert_eq!(instruction.to_string(), text);
        let parsed = parse_instruction(Sm90, &format!("{text} {} ;", instruction.control), 0, &|_| Some(0x90)).unwrap();
        assert_eq!(encode(Sm90, &parsed, 0), Ok(word));
    }
}

#[test]
fn every_modifier_of_every_row_survives_encoding() {
    for &opcode in Opcode::ALL {
        for (index, group) in opcode.row().groups.iter().enumerate() {
            for (name, _) in group.choices {
                let mut instruction = Instruction::new(Op::from(opcode).with_in(index, name), &[], &[]);
                // There is no zero barrier, and some sources may not be zero.
                for operand in &mut instruction.operands {
                    if let warpc_sass_isa::Value::Register(register) = &mut operand.value {
                        register.index = 4;
                    }
                }
                if let (Opcode::Umov, [_, source]) = (opcode, &mut instruction.operands[..]) {
                    *source = Operand::immediate(4);
                }
                for arch in Arch::ALL.into_iter().filter(|&arch| instruction.op.exists_on(arch)) {
                    let word = encode(arch, &instruction, 0).unwrap_or_else(|reason| panic!("{instruction}: {reason}"));
                    let decoded = decode(arch, word, 0).unwrap();
                    assert_eq!((decoded.op, encode(arch, &decoded, 0)), (instruction.op, Ok(word)), "on {arch}");
                }
            }
        }
    }
}

#[test]
fn missing_control_codes_are_computed() {
    let assembled = assemble(PROGRAM).unwrap();
    assert_eq!(assembled.warnings, []);
    assert_eq!(assembled.cubin.kernels[0].registers, 6);
    let code: Vec<String> = listing(Sm90, &assembled.cubin.kernels[0]).lines().take(9).map(str::to_owned).collect();
    insta::assert_snapshot!(code.join("\n"));
}

#[test]
fn a_cubin_survives_the_file_and_the_text() {
    let cubin = assemble(PROGRAM).unwrap().cubin;
    let read = Cubin::read(&cubin.write().unwrap()).unwrap();
    assert_eq!((&read.kernels, &read.addresses), (&cubin.kernels, &cubin.addresses));
    assert!(read.variables.len() == 2 && cubin.variables.iter().all(|variable| read.variables.contains(variable)));
    assert_eq!(assemble(&disassemble(&read)).unwrap().cubin, read);
}

#[test]
fn turing_code_that_ends_with_its_closing_branch_is_not_padded() {
    let body = "NOP ;\n".repeat(6) + "EXIT ;\nend:\nBRA `(end) {stall=0 yield} ;\n";
    let cubin = |arch| assemble(&format!(".version 1\n.target {arch}\n.kernel \"k\"\n{body}")).unwrap().cubin;
    assert_eq!([cubin("sm_75"), cubin("sm_90")].map(|cubin| cubin.kernels[0].code.len()), [8, 24]);
}

#[test]
fn files_as_editors_save_them_assemble_alike() {
    let saved = format!("\u{feff}{}", PROGRAM.replace("    ", "\t").replace('\n', "\r\n").trim_end());
    assert_eq!(assemble(&saved).unwrap().cubin, assemble(PROGRAM).unwrap().cubin);
}

#[test]
fn a_short_stall_draws_a_warning() {
    let warnings = assemble(&PROGRAM.replace("0.5 ;", "0.5 {stall=2} ;")).unwrap().warnings;
    let texts: Vec<(usize, &str)> = warnings.iter().map(|warning| (warning.line, warning.text.as_str())).collect();
    insta::assert_debug_snapshot!(texts);
}

#[test]
fn hazards_are_followed_through_calls_and_returns() {
    let warnings = |before: &str, inside: &str| {
        let text = format!(
            ".version 1\n.target sm_90\n.kernel \"k\"\nstart:\n{before} ;\nCALL.REL.NOINC `(callee) {{stall=6}} ;\n\
             FADD R1, R0, R0 {{stall=1}} ;\nEXIT ;\ncallee:\n{inside} ;\nRET.REL.NODEC R20 `(start) {{stall=6}} ;\n"
        );
        assemble(&text).unwrap().warnings.into_iter().map(|warning| warning.line).collect::<Vec<_>>()
    };
    let slow = "POPC R0, R2 {stall=2 write=0}";
    assert_eq!(warnings(slow, "NOP {stall=1}"), [7]);
    assert_eq!(warnings("NOP {stall=1}", slow), [7]);
    assert_eq!(warnings(slow, "NOP {stall=1 wait=0}"), []);
}

#[test]
fn mistakes_are_reported_with_their_lines() {
    let cases = [
        ("FFMA R0,", "FFMB R0,", 17, "`FFMB` is not an instruction that warpc knows"),
        ("LDC.64 R2", "LDC.64 R3", 14, "`LDC.64` cannot be encoded: a register tuple is not aligned"),
        ("64+0x4], R0", "64+0x4000000], R0", 19, "`STG.E` cannot be encoded: an offset is too wide for its field"),
        ("`(again)", "`(agian)", 20, "there is no label `agian`"),
        ("EXIT ;", "EXIT", 21, "the line ends too early; an instruction ends with `;`"),
        (".version 1", ".version 9", 1, "this warpc reads assembly text up to version 1"),
    ];
    for (right, wrong, line, text) in cases {
        let errors = assemble(&PROGRAM.replace(right, wrong)).unwrap_err();
        assert_eq!((errors[0].line, errors[0].text.as_str()), (line, text));
    }
}

#[test]
fn a_damaged_file_is_an_error_or_a_cubin() {
    let bytes = assemble(PROGRAM).unwrap().cubin.write().unwrap();
    assert!(Cubin::read(&bytes[..bytes.len() / 2]).is_err());
    for position in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[position] ^= 0xa5;
        if let Ok(cubin) = Cubin::read(&damaged) {
            assert!(disassemble(&cubin).starts_with(".version 1"));
        }
    }
}
