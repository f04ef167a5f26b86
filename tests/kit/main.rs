//! The fixture kit, and the profiles that run it, on devices and builds unlike the default one.

mod compilers;
mod devices;
mod support;
