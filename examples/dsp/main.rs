//! A vendor's own debug server, written against the public API alone.
//!
//! Build it with `cargo build`, adding `--example dsp` in Lanewise's own repository. Then:
//!
//! ```text
//! cc -g app.c -o app
//! LLDB_DEBUGSERVER_PATH=/path/to/dsp lldb ./app
//! ```

mod device;
mod machine;

use std::process::ExitCode;

use lanewise_server::plugin::{Actions, Hit, Hook, Location, Plugin, Response};
use lanewise_server::process::{Error, Memory, Result};

use device::Dsp;
use machine::{Machine, SAMPLES};

const OPEN: u32 = 1;
const SUBMIT: u32 = 2;

struct DspPlugin;

impl Plugin for DspPlugin {
    fn name(&self) -> &str {
        "dsp"
    }

    fn initialize(&mut self) -> Result<Actions> {
        Ok(Actions::default().hook(Hook::function(OPEN, "dsp_open").symbol("dsp_submit")))
    }

    fn hook_hit(&mut self, hit: &Hit, host: &mut dyn Memory) -> Result<Response> {
        let symbol =
            |name| hit.symbol(name).ok_or(Error::other(format!("the driver has no {name}")));
        let actions = if hit.hook == OPEN {
            // One hook leads to the next, here by address.
            let location = Location::Address(symbol("dsp_submit")?);
            Actions::default().hook(Hook {
                id: SUBMIT,
                location,
                symbols: vec!["dsp_samples".into()],
            })
        } else {
            let mut samples = [[0; 8]; SAMPLES];
            host.read_memory(symbol("dsp_samples")?, samples.as_flattened_mut())?;
            Actions::default().connect(Dsp::new(Machine::new(samples.map(u64::from_le_bytes))))
        };
        // The host waits at the submission, so that the user can look at the job.
        Ok(Response { disable_hook: true, resume_host: hit.hook == OPEN, actions })
    }
}

fn main() -> ExitCode {
    lanewise_server::cli::main(vec![Box::new(DspPlugin)])
}
