//! Faults and checkers, through the command line: for kernels by themselves, and in host programs.

mod kernels;
mod programs;
mod support;
