//! Whole CUDA programs: built with `lanewise cuda`, run, and debugged.

mod debugging;
mod driver;
mod programs;
mod refusals;
mod support;
