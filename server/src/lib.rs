//! A debug server that stands in for lldb-server and hosts accelerator plugins.
