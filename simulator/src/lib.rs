//! A software SIMT GPU with a debug API.
