//! The simulator benchmark.

fn main() {}
