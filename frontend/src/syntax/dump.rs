//! Prints the syntax of device code.

pub fn device_code(sema: &mut crate::sema::Sema<'_>) -> crate::error::Result<String> {
    let declarations = sema.device_syntax()?;
    declarations.iter().for_each(|&(_, scope)| sema.look_from(scope));
    Ok(String::new())
}
