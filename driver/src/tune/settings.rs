//! The file that `warpc tune` saves and `--tuning` reads.

use serde::{Deserialize, Serialize};

/// The version of the settings file. A later release reads every earlier one.
const FORMAT: u32 = 1;

/// Choices that change only speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    format: u32,
    pub opt_level: u8,
    /// The register budget to schedule for. Without one, the back end's cost model chooses.
    pub registers: Option<u32>,
}

impl Settings {
    pub fn new(opt_level: u8, registers: Option<u32>) -> Settings {
        Settings { format: FORMAT, opt_level, registers }
    }

    pub fn parse(text: &str) -> Result<Settings, String> {
        let settings: Settings = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if settings.format != FORMAT {
            return Err(format!("its format is {}, and this warpc reads {FORMAT}", settings.format));
        }
        let is_valid = settings.opt_level <= 3 && settings.registers.is_none_or(|count| (24..=255).contains(&count));
        if is_valid { Ok(settings) } else { Err("its level or register budget is out of range".to_owned()) }
    }
}
