//! Names of the special registers that `S2R` and `CS2R` read.

const NAMES: &[(&str, u8)] = &[
    ("SR_LANEID", 0),
    ("SR_VIRTCFG", 2),
    ("SR_VIRTID", 3),
    ("SR_TID.X", 33),
    ("SR_TID.Y", 34),
    ("SR_TID.Z", 35),
    ("SR_CTAID.X", 37),
    ("SR_CTAID.Y", 38),
    ("SR_CTAID.Z", 39),
    ("SR_LWINHI", 46),
    ("SR_SWINHI", 47),
    ("SR_SMEMSZ", 50),
    ("SR_EQMASK", 56),
    ("SR_LTMASK", 57),
    ("SR_LEMASK", 58),
    ("SR_GTMASK", 59),
    ("SR_GEMASK", 60),
    ("SR_VIRTUALSMID", 67),
    ("SR_CLOCKLO", 80),
    ("SR_CLOCKHI", 81),
    ("SR_GLOBALTIMERLO", 82),
    ("SR_GLOBALTIMERHI", 83),
    ("SR_CgaCtaId", 136),
    ("SRZ", 255),
];

pub fn special_register(name: &str) -> Option<u32> {
    NAMES.iter().find(|(known, _)| *known == name).map(|&(_, number)| number.into())
}

pub fn special_register_name(number: u32) -> Option<&'static str> {
    NAMES.iter().find(|&&(_, known)| u32::from(known) == number).map(|&(name, _)| name)
}
