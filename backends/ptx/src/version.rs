//! PTX versions and targets.

use std::fmt;

/// A PTX ISA version, times ten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8);

/// The targets that we choose from when none is named.
pub const TARGETS: [u16; 7] = [75, 80, 86, 89, 90, 100, 120];

/// The last minor version of each major one, from 3 on.
const LAST_MINORS: [u8; 7] = [2, 3, 0, 5, 8, 8, 0];

impl Version {
    pub const OLDEST_READ: Version = Version(32);
    pub const OLDEST_WRITTEN: Version = Version(63);
    pub const NEWEST: Version = Version(90);

    /// Every version that exists, from the oldest that we read.
    pub fn all() -> impl DoubleEndedIterator<Item = Version> {
        let minors =
            |major: u8| (0..=LAST_MINORS[usize::from(major - 3)]).map(move |minor| Version(major * 10 + minor));
        (3..=9).flat_map(minors).filter(|&version| version >= Version::OLDEST_READ)
    }

    /// The version that introduced `sm_NN`, if there is such a target.
    pub fn of_target(target: u16) -> Option<Version> {
        Some(Version(match target {
            20 | 21 | 30 | 35 => 32,
            32 | 50 => 40,
            37 | 52 => 41,
            53 => 42,
            60..=62 => 50,
            70 => 60,
            72 => 61,
            75 => 63,
            80 => 70,
            86 => 71,
            87 => 74,
            89 | 90 => 78,
            100 | 101 => 86,
            120 => 87,
            103 | 121 => 88,
            88 | 110 => 90,
            _ => return None,
        }))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

impl std::str::FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Version, String> {
        Version::all().find(|version| version.to_string() == text).ok_or_else(|| {
            format!("PTX version `{text}` is not one of {} to {}", Version::OLDEST_READ, Version::NEWEST)
        })
    }
}

/// The least version and target that have some feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requirement {
    pub version: Version,
    pub target: u16,
}

impl Requirement {
    pub const fn new(version: u8, target: u16) -> Requirement {
        Requirement { version: Version(version), target }
    }

    pub fn and(self, other: Requirement) -> Requirement {
        Requirement { version: self.version.max(other.version), target: self.target.max(other.target) }
    }

    /// Says what is missing if `feature`, which needs this much, is used where only `available` is.
    pub(crate) fn check(self, feature: &str, available: Requirement) -> Result<(), String> {
        if self.target > available.target {
            return Err(format!(
                "`{feature}` needs sm_{} or later, but the target is sm_{}",
                self.target, available.target
            ));
        }
        if self.version > available.version {
            return Err(format!(
                "`{feature}` needs PTX {} or later, but the version is {}",
                self.version, available.version
            ));
        }
        Ok(())
    }
}
