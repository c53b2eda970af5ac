//! NVRTC's C interface over warpc, so that a program that compiles kernels at run time can switch by preloading this.
//!
//! Every function is `unsafe` for the reason that any C interface is: its caller must pass pointers that are null or
//! valid, as NVRTC's manual describes them.

#![allow(non_snake_case, clippy::missing_safety_doc)]

mod options;
mod program;

use std::ffi::{CStr, c_char, c_int};

use program::Program;
use warpc::Arch;

/// `nvrtcResult`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    Success = 0,
    InvalidInput = 3,
    InvalidProgram = 4,
    InvalidOption = 5,
    Compilation = 6,
    NoNameExpressionsAfterCompilation = 8,
    NoLoweredNamesBeforeCompilation = 9,
    NameExpressionNotValid = 10,
}

const STATUS_NAMES: [&CStr; 12] = [
    c"NVRTC_SUCCESS",
    c"NVRTC_ERROR_OUT_OF_MEMORY",
    c"NVRTC_ERROR_PROGRAM_CREATION_FAILURE",
    c"NVRTC_ERROR_INVALID_INPUT",
    c"NVRTC_ERROR_INVALID_PROGRAM",
    c"NVRTC_ERROR_INVALID_OPTION",
    c"NVRTC_ERROR_COMPILATION",
    c"NVRTC_ERROR_BUILTIN_OPERATION_FAILURE",
    c"NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
    c"NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
    c"NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
    c"NVRTC_ERROR_INTERNAL_ERROR",
];

fn status(work: impl FnOnce() -> Result<(), Status>) -> Status {
    work().err().unwrap_or(Status::Success)
}

unsafe fn string(pointer: *const c_char) -> Result<String, Status> {
    if pointer.is_null() {
        return Err(Status::InvalidInput);
    }
    Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

unsafe fn strings(list: *const *const c_char, count: c_int) -> Result<Vec<String>, Status> {
    if count < 0 || (count > 0 && list.is_null()) {
        return Err(Status::InvalidInput);
    }
    (0..count as usize).map(|index| unsafe { string(*list.add(index)) }).collect()
}

/// Copies `values` to a caller's buffer.
unsafe fn give<T: Copy>(to: *mut T, values: &[T]) -> Result<(), Status> {
    if to.is_null() {
        return Err(Status::InvalidInput);
    }
    unsafe { to.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    Ok(())
}

unsafe fn with(program: *mut Program, work: impl FnOnce(&mut Program) -> Result<(), Status>) -> Status {
    status(|| work(unsafe { program.as_mut() }.ok_or(Status::InvalidProgram)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn nvrtcGetErrorString(status: c_int) -> *const c_char {
    STATUS_NAMES.get(status as usize).unwrap_or(&c"NVRTC_ERROR unknown").as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcVersion(major: *mut c_int, minor: *mut c_int) -> Status {
    status(|| unsafe { give(major, &[13]).and_then(|()| give(minor, &[0])) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcGetNumSupportedArchs(count: *mut c_int) -> Status {
    status(|| unsafe { give(count, &[Arch::known_numbers().len() as c_int]) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcGetSupportedArchs(list: *mut c_int) -> Status {
    status(|| unsafe { give(list.cast(), Arch::known_numbers()) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcCreateProgram(
    created: *mut *mut Program,
    text: *const c_char,
    name: *const c_char,
    header_count: c_int,
    header_texts: *const *const c_char,
    header_names: *const *const c_char,
) -> Status {
    status(|| unsafe {
        let created = created.as_mut().ok_or(Status::InvalidProgram)?;
        let name = string(name).ok().filter(|name| !name.is_empty()).unwrap_or_else(|| "default_program".to_owned());
        let headers =
            strings(header_names, header_count)?.into_iter().zip(strings(header_texts, header_count)?).collect();
        *created = Box::into_raw(Box::new(Program { name, text: string(text)?, headers, ..Program::default() }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcDestroyProgram(handle: *mut *mut Program) -> Status {
    status(|| unsafe {
        let handle = handle.as_mut().filter(|program| !program.is_null()).ok_or(Status::InvalidProgram)?;
        drop(Box::from_raw(std::mem::replace(handle, std::ptr::null_mut())));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcCompileProgram(
    program: *mut Program,
    count: c_int,
    options: *const *const c_char,
) -> Status {
    unsafe { with(program, |program| program.compile(&strings(options, count)?)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcAddNameExpression(program: *mut Program, expression: *const c_char) -> Status {
    let add = |program: &mut Program| {
        if program.compiled.is_some() {
            return Err(Status::NoNameExpressionsAfterCompilation);
        }
        program.expressions.push(unsafe { string(expression) }?);
        Ok(())
    };
    unsafe { with(program, add) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcGetLoweredName(
    program: *mut Program,
    expression: *const c_char,
    name: *mut *const c_char,
) -> Status {
    let find = |program: &mut Program| {
        let compiled = program.compiled.as_ref().ok_or(Status::NoLoweredNamesBeforeCompilation)?;
        let expression = unsafe { string(expression) }?;
        let found = program.expressions.iter().zip(&compiled.lowered).find(|(known, _)| **known == expression);
        unsafe { give(name, &[found.ok_or(Status::NameExpressionNotValid)?.1.as_ptr()]) }
    };
    unsafe { with(program, find) }
}

fn terminated(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

/// Defines the pair of functions that give the size and the bytes of one of a program's results.
macro_rules! result {
    ($size:ident, $contents:ident, $bytes:expr) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $size(program: *mut Program, size: *mut usize) -> Status {
            let bytes: fn(&mut Program) -> Result<Vec<u8>, Status> = $bytes;
            unsafe { with(program, |program| give(size, &[bytes(program)?.len()])) }
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $contents(program: *mut Program, buffer: *mut u8) -> Status {
            let bytes: fn(&mut Program) -> Result<Vec<u8>, Status> = $bytes;
            unsafe { with(program, |program| give(buffer, &bytes(program)?)) }
        }
    };
}

result!(nvrtcGetProgramLogSize, nvrtcGetProgramLog, |program| Ok(terminated(&program.log)));
result!(nvrtcGetPTXSize, nvrtcGetPTX, |program| program.ptx().map(terminated));
result!(nvrtcGetCUBINSize, nvrtcGetCUBIN, |program| {
    Ok(program.compiled.as_ref().map(|compiled| compiled.cubin.clone()).unwrap_or_default())
});
// NVRTC too gives nothing for these unless an option, which we refuse, asks for them.
result!(nvrtcGetLTOIRSize, nvrtcGetLTOIR, |_| Ok(Vec::new()));
result!(nvrtcGetOptiXIRSize, nvrtcGetOptiXIR, |_| Ok(Vec::new()));

#[cfg(test)]
mod tests {
    use std::ptr::{null, null_mut};

    use super::*;

    #[test]
    fn compiles_with_a_header_in_memory_and_logs_errors() {
        let text = c"#include <scale.h>\nextern \"C\" __global__ void k(int *x) { *x = SCALE * FACTOR; }";
        let (mut program, mut size, mut buffer) = (null_mut(), 0, [0u8; 4096]);
        unsafe {
            let created = nvrtcCreateProgram(
                &mut program,
                text.as_ptr(),
                null(),
                1,
                &c"#define SCALE 6".as_ptr(),
                &c"scale.h".as_ptr(),
            );
            assert_eq!(created, Status::Success);
            assert_eq!(nvrtcCompileProgram(program, 0, null()), Status::Compilation);
            nvrtcGetProgramLog(program, buffer.as_mut_ptr());
            assert!(String::from_utf8_lossy(&buffer).contains("default_program:2:"));

            assert_eq!(nvrtcCompileProgram(program, 1, &c"-DFACTOR=7".as_ptr()), Status::Success);
            nvrtcGetPTXSize(program, &mut size);
            nvrtcGetPTX(program, buffer.as_mut_ptr());
            assert!(CStr::from_bytes_with_nul(&buffer[..size]).unwrap().to_str().unwrap().contains(", 42;"));
            assert_eq!(nvrtcDestroyProgram(&mut program), Status::Success);
            assert_eq!(nvrtcGetPTXSize(program, &mut size), Status::InvalidProgram);
        }
    }

    #[test]
    fn lowers_a_name_expression_and_gives_a_cubin() {
        let text = c"template <class T> __global__ void k(T *x) { *x = 1; }";
        let (mut program, mut name, mut size) = (null_mut(), null(), 0);
        unsafe {
            assert_eq!(nvrtcCreateProgram(&mut program, text.as_ptr(), null(), 0, null(), null()), Status::Success);
            assert_eq!(nvrtcAddNameExpression(program, c"k<float>".as_ptr()), Status::Success);
            assert_eq!(nvrtcCompileProgram(program, 1, &c"-arch=sm_90".as_ptr()), Status::Success);
            assert_eq!(nvrtcGetLoweredName(program, c"k<float>".as_ptr(), &mut name), Status::Success);
            let symbol = CStr::from_ptr(name).to_bytes();
            assert_eq!(symbol, b"_Z1kIfEvPT_");

            nvrtcGetCUBINSize(program, &mut size);
            let mut cubin = vec![0; size];
            nvrtcGetCUBIN(program, cubin.as_mut_ptr());
            assert!(cubin.starts_with(b"\x7fELF") && cubin.windows(symbol.len()).any(|bytes| bytes == symbol));
            assert_eq!(nvrtcGetLoweredName(program, c"k<int>".as_ptr(), &mut name), Status::NameExpressionNotValid);
            nvrtcDestroyProgram(&mut program);
        }
    }
}
