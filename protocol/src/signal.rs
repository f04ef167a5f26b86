//! Signal numbers. LLDB uses Linux's on the wire, and GDB its own.

/// GDB's number for each of Linux's signals from 0 to 33.
const GDB_NUMBERS: [u8; 34] = [
    0,
    1,
    2,
    3,
    4,
    5,
    6,
    10,
    8,
    9,
    30,
    11,
    31,
    13,
    14,
    15,
    GDB_UNKNOWN,
    20,
    19,
    17,
    18,
    21,
    22,
    16,
    24,
    25,
    26,
    27,
    28,
    23,
    32,
    12,
    77,
    45,
];
const GDB_UNKNOWN: u8 = 143;

/// The highest of Linux's signals.
pub const LAST: u8 = 64;

/// GDB's number for one of Linux's signals.
pub fn to_gdb(linux: u8) -> u8 {
    match linux {
        0..=33 => GDB_NUMBERS[usize::from(linux)],
        34..LAST => linux + 12,
        LAST => 78,
        _ => GDB_UNKNOWN,
    }
}

/// Linux's number for one of GDB's signals, if Linux has it.
pub fn from_gdb(gdb: u8) -> Option<u8> {
    (0..=LAST).find(|&linux| to_gdb(linux) == gdb)
}
