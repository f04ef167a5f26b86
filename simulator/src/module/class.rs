//! The kinds of a kernel's parameters.

use std::fmt;

/// How a value is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Integer,
    WideInteger,
    Float,
    Pointer,
    Double,
    Aggregate,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Integer => "a 32-bit integer",
            Self::WideInteger => "a 64-bit integer",
            Self::Float => "a float",
            Self::Pointer => "a pointer",
            Self::Double => "a double",
            Self::Aggregate => {
                "a struct, which only a CUDA program can pass by value (pass a pointer to it)"
            }
        })
    }
}
