//! NVRTC's options.

use warpc::{Arch, Options};

/// Options that cannot change what a correct program computes with warpc.
const HARMLESS: &str = "G device-debug dopt restrict extra-device-vectorization modify-stack-limit \
    device-int128 builtin-move-forward builtin-initializer-list no-source-include \
    diag-error diag-suppress diag-warn display-error-number no-display-error-number brief-diagnostics err-no no-err-no \
    no-cache minimal split-compile ewp extensible-whole-program Xptxas ptxas-options pch pch-dir Ofc Ofast-compile \
    frandom-seed expt-relaxed-constexpr extended-lambda";

/// The options that may have their value in the next argument.
const WITH_VALUE: [&str; 8] = ["I", "D", "U", "arch", "include", "std", "maxrregcount", "Xptxas"];

pub struct Request {
    pub options: Options,
    pub shows_warnings: bool,
}

pub fn parse(words: &[String]) -> Result<Request, String> {
    let mut request = Request { options: Options::default(), shows_warnings: true };
    request.options.arch = "compute_75".parse().ok();
    request.options.defines.push("__CUDACC_RTC__".to_owned());
    let mut words = words.iter().map(|word| word.trim());
    while let Some(word) = words.next() {
        let bare = word.trim_start_matches('-');
        let (name, mut value) = match bare.split_at_checked(1) {
            Some((letter @ ("I" | "D" | "U"), rest)) => (letter, rest.strip_prefix('=').unwrap_or(rest)),
            _ => bare.split_once(['=', ' ']).unwrap_or((bare, "")),
        };
        let name = short_name(name);
        if value.is_empty() && WITH_VALUE.contains(&name) {
            value = words.next().unwrap_or_default();
        }
        if request.apply(name, value.trim()).is_none() {
            return Err(format!("error: the option `{word}` is invalid or not supported"));
        }
    }
    Ok(request)
}

fn short_name(name: &str) -> &str {
    match name {
        "include-path" => "I",
        "define-macro" => "D",
        "undefine-macro" => "U",
        "gpu-architecture" => "arch",
        "pre-include" => "include",
        "generate-line-info" => "lineinfo",
        "relocatable-device-code" => "rdc",
        "disable-warnings" => "w",
        "device-c" => "dc",
        "device-as-default-execution-space" => "default-device",
        short => short,
    }
}

impl Request {
    fn apply(&mut self, name: &str, value: &str) -> Option<()> {
        let options = &mut self.options;
        match name {
            "I" => options.include_dirs.push(value.into()),
            "D" => options.defines.push(value.to_owned()),
            "U" => options.undefines.push(value.to_owned()),
            "include" => options.forced_includes.push(value.into()),
            "arch" => options.arch = Some(value.parse::<Arch>().ok()?),
            "std" => options.standard = value.strip_prefix("c++")?.parse().ok()?,
            "maxrregcount" => options.max_registers = Some(value.parse().ok()?),
            "ftz" => options.ftz = value.parse().ok()?,
            "prec-div" => options.prec_div = value.parse().ok()?,
            "prec-sqrt" => options.prec_sqrt = value.parse().ok()?,
            "fmad" => options.fmad = value.parse().ok()?,
            "rdc" => options.relocatable = value.parse().ok()?,
            "dc" => options.relocatable = true,
            "default-device" => options.default_device = true,
            "use_fast_math" => options.use_fast_math(),
            "lineinfo" => options.line_info = true,
            "w" => self.shows_warnings = false,
            _ => return HARMLESS.split(' ').any(|harmless| harmless == name).then_some(()),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    fn parse(text: &str) -> Result<warpc::Options, String> {
        super::parse(&text.split(' ').map(String::from).collect::<Vec<_>>()).map(|request| request.options)
    }

    #[test]
    fn reads_short_long_and_separate_forms() {
        let options = parse("-DA=1 --define-macro=B -I inc --gpu-architecture=sm_90 -ftz=true --no-cache").unwrap();
        assert_eq!(options.defines[1..], ["A=1", "B"]);
        assert_eq!(options.include_dirs, [std::path::Path::new("inc")]);
        assert!(parse("--device-as-default-execution-space").unwrap().default_device);
        assert!(options.ftz && options.arch.unwrap().has_machine_code());
    }

    #[test]
    fn names_what_it_refuses() {
        assert!(parse("-dlto").unwrap_err().contains("`-dlto`"));
        assert!(parse("-arch=sm_1").unwrap_err().contains("`-arch=sm_1`"));
    }
}
