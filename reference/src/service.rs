//! Carries out the host program's calls on the device.

use std::io;
use std::os::fd::BorrowedFd;

use lanewise_simulator::{Device, Error, FlatAddress, Launch, ModuleId};

use crate::host_link::{Call, HostLink, MAX_PAYLOAD, Reply, VERSION};
use crate::workload::{Turn, Workload};

pub(crate) struct Service {
    link: HostLink,
    /// A call that waits for the kernels.
    waiting: Option<Call>,
    /// The reply to a load or an unload, kept until the debugger has seen the change.
    withheld: Option<Reply>,
    printed: Vec<u8>,
    fault: Option<String>,
}

impl Service {
    pub(crate) fn new(link: HostLink) -> Self {
        Self { link, waiting: None, withheld: None, printed: Vec::new(), fault: None }
    }

    fn serve(&mut self, device: &mut Device) -> io::Result<Turn> {
        if let Some(reply) = self.withheld.take() {
            self.link.send(&reply)?;
        }
        // A host that waits sends nothing, but this is also how its death is noticed.
        let Some(call) = self.link.receive()?.or(self.waiting.take()) else {
            return Ok(Turn::Quiet);
        };
        let reply = if !call.waits_for_kernels() {
            perform(&call, device)
        } else if let Some(text) = self.take_printed(device) {
            Reply::Printed(text)
        } else if !device.is_idle() {
            self.waiting = Some(call);
            return Ok(Turn::Quiet);
        } else if let Some(fault) = self.fault.take() {
            Reply::KernelFault(fault)
        } else {
            perform(&call, device)
        };
        if let (Call::Load(_) | Call::Unload { .. }, Reply::Value(_)) = (call, &reply) {
            self.withheld = Some(reply);
            return Ok(Turn::ModulesChanged);
        }
        self.link.send(&reply).map(|()| Turn::Served)
    }

    fn take_printed(&mut self, device: &mut Device) -> Option<Vec<u8>> {
        self.printed.append(&mut device.take_output());
        let length = self.printed.len().min(MAX_PAYLOAD);
        (length > 0).then(|| self.printed.drain(..length).collect())
    }
}

impl Workload for Service {
    fn take_turn(&mut self, device: &mut Device) -> io::Result<Turn> {
        Ok(self.serve(device).unwrap_or(Turn::Over))
    }

    fn kernel_faulted(&mut self, sentence: String) {
        self.fault.get_or_insert(sentence);
    }

    fn hang_up(&mut self) {
        self.link = HostLink::Closed;
    }

    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        self.link.source()
    }
}

fn perform(call: &Call, device: &mut Device) -> Reply {
    try_perform(call, device).unwrap_or_else(|error| Reply::Refused(error.to_string()))
}

fn try_perform(call: &Call, device: &mut Device) -> Result<Reply, Error> {
    match *call {
        Call::Hello { version: VERSION } | Call::Sync => {}
        Call::Hello { version } => {
            let reason = format!(
                "this program's runtime has version {version}, and this lanewise knows only {VERSION}: upgrade lanewise"
            );
            return Ok(Reply::Refused(reason));
        }
        Call::Load(ref path) => return Ok(Reply::Value(device.load_module(path)?.0)),
        Call::Unload { module } => device.unload_module(ModuleId(module))?,
        Call::Alloc { bytes } => return Ok(Reply::Value(device.alloc(bytes.into())?.0)),
        Call::Free { address } => device.free(FlatAddress(address))?,
        Call::CopyIn { address, left, ref piece } => {
            device.check_range(FlatAddress(address), left.into())?;
            device.copy_in(FlatAddress(address), piece)?;
        }
        Call::CopyOut { address, left } => {
            device.check_range(FlatAddress(address), left.into())?;
            let mut piece = vec![0; MAX_PAYLOAD.min(left as usize)];
            device.copy_out(FlatAddress(address), &mut piece)?;
            return Ok(Reply::Data(piece));
        }
        Call::Launch { module, ref kernel, grid, block, ref arguments } => {
            device.launch(Launch::new(ModuleId(module), kernel, grid, block, arguments.clone()))?;
        }
    }
    Ok(Reply::Value(0))
}
