//! The Lanewise host API, device header and LLDB script, and the compiler driver that builds against them.
