//! Negotiation, and questions about the machine.

use lanewise_protocol::Reply;
use lanewise_protocol::request::Handshake;
use nix::sys::utsname::uname;

use super::{Dispatcher, Outcome, Refusal, Side};
use crate::host::{self, ProcessId};
use crate::process::{ByteOrder, Process};
use crate::transport::MAX_PACKET_BYTES;

const COMMON_FEATURES: &str = "QStartNoAckMode+;qEcho+;QThreadSuffixSupported+;\
    QListThreadsInStopReply+;qXfer:features:read+;qXfer:threads:read+;MultiMemRead+;vContSupported+";
const HOST_FEATURES: &str = "jMultiBreakpoint+;QPassSignals+;qXfer:auxv:read+;\
    qXfer:libraries-svr4:read+;qXfer:siginfo:read+;qXfer:exec-file:read+;QDisableRandomization+;\
    QEnvironmentHexEncoded+;QEnvironmentUnset+;QEnvironmentReset+;QSetWorkingDir+";

impl Dispatcher<'_> {
    pub(super) fn handshake(&mut self, request: Handshake) -> Outcome<Reply> {
        let text = match request {
            Handshake::Supported(features) => self.negotiate(&features),
            Handshake::NoAcks => {
                self.link.stop_acknowledging();
                "OK".into()
            }
            Handshake::ThreadsInStopReply => {
                self.client.threads_in_stop_reply = true;
                "OK".into()
            }
            Handshake::ErrorStrings => {
                self.client.error_strings = true;
                "OK".into()
            }
            Handshake::ThreadSuffix => "OK".into(),
            Handshake::Extended => self.side.host_side().map(|_| "OK".into())?,
            Handshake::Echo(packet) => packet,
            Handshake::ResumeActions => "vCont;c;C;s;S".into(),
            Handshake::HostInfo => self.host_info()?,
            Handshake::ProcessInfo => self.process_info()?,
            Handshake::Version => format!("name:lanewise;version:{};", env!("CARGO_PKG_VERSION")),
            Handshake::Attached => u8::from(self.side.host()?.was_attached()).to_string(),
            Handshake::WatchpointCapacity => {
                let watchpoints = self.side.process()?.watchpoints();
                format!("num:{};", watchpoints.ok_or(Refusal::Unsupported)?.watchpoint_capacity())
            }
        };
        Ok(Reply::text(&text))
    }

    fn negotiate(&mut self, offered: &[String]) -> String {
        self.client.negotiate(offered, self.side.is_host());
        let client = &self.client;
        let mut features = vec![
            (true, COMMON_FEATURES),
            (!client.is_gdb(), "native-signals+"),
            (client.is_gdb(), "binary-upload+"),
            (client.software_break_key, "swbreak+"),
            (client.hardware_break_key, "hwbreak+"),
            (client.multiprocess, "multiprocess+"),
            (client.exec_events, "exec-events+"),
            (client.preferences.fork_events, "fork-events+"),
            (client.preferences.vfork_events, "vfork-events+"),
        ];
        match &mut self.side {
            Side::Host(side) => {
                side.prefer(client.preferences);
                features.extend([
                    (true, HOST_FEATURES),
                    (side.plugins.announced, self.dialect.feature()),
                ]);
            }
            Side::Device(side) => features.extend(side.debugged().into_iter().flat_map(abilities)),
        }
        let features: Vec<_> = features.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("PacketSize={MAX_PACKET_BYTES:x};{}", features.join(";"))
    }

    fn host_info(&mut self) -> Outcome<String> {
        // LLDB would otherwise guess by architecture, and step once more after a hit on RISC-V.
        let watchpoints = "watchpoint_exceptions_received:after;";
        if !self.side.is_host() {
            return Ok(self.architecture()? + watchpoints);
        }
        let system = uname().map_err(std::io::Error::from)?;
        let release = system.release().to_string_lossy();
        let version = release.split(|it: char| it != '.' && !it.is_ascii_digit()).next();
        Ok(format!(
            "{}{watchpoints}os_version:{};os_build:{};hostname:{};",
            self.architecture()?,
            version.unwrap_or_default(),
            hex::encode(&*release),
            hex::encode(system.nodename().as_encoded_bytes()),
        ))
    }

    fn process_info(&mut self) -> Outcome<String> {
        self.side.process()?;
        let system = if self.side.is_host() { "ostype:linux;" } else { "" };
        Ok(format!("pid:{:x};{}{system}", self.process_id().0, self.architecture()?))
    }

    fn architecture(&mut self) -> Outcome<String> {
        let (triple, byte_order, pointer_size) = if self.side.is_host() {
            (host::TRIPLE, ByteOrder::Little, size_of::<u64>())
        } else {
            let description = self.side.process()?.description();
            (description.triple.as_str(), description.byte_order, description.pointer_size)
        };
        let endian = if byte_order == ByteOrder::Big { "big" } else { "little" };
        Ok(format!("triple:{};endian:{endian};ptrsize:{pointer_size};", hex::encode(triple)))
    }

    pub(super) fn process_id(&self) -> ProcessId {
        match &self.side {
            Side::Host(side) => side.process_id,
            Side::Device(side) => side.process_id,
        }
    }
}

/// The features that follow from a device's abilities, each with whether it has it.
fn abilities(device: &mut dyn Process) -> [(bool, &'static str); 4] {
    [
        (device.breakpoints().is_some(), "jMultiBreakpoint+"),
        (device.libraries().is_some(), "qXfer:libraries:read+;lldb-settings+"),
        (device.address_spaces().is_some(), "address-spaces+;address-space-writes+"),
        (device.reverse().is_some(), "ReverseStep+;ReverseContinue+"),
    ]
}
