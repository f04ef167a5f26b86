//! What every host thread that runs a kernel can see.

use super::Backlog;
use crate::isa::Code;
use crate::kernel::Kernel;
use crate::memory::GlobalMemory;

/// What all the cores that run a kernel have in common.
#[derive(Clone, Copy)]
pub(crate) struct Machine<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) code: &'a Code,
    pub(crate) memory: &'a GlobalMemory,
    pub(crate) backlog: &'a Backlog,
    pub(crate) portable: bool,
}
