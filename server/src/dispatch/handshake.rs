//! Negotiation, and questions about the machine.

use lanewise_protocol::Reply;
use lanewise_protocol::request::Handshake;
use nix::sys::utsname::uname;

use super::client::Client;
use super::{Architecture, Outcome, Refusal, Target};
use crate::process::{ByteOrder, WatchTiming};
use crate::transport::{MAX_PACKET_BYTES, PacketStream};

const COMMON_FEATURES: &str = "QStartNoAckMode+;qEcho+;QThreadSuffixSupported+;\
    QListThreadsInStopReply+;qXfer:features:read+;qXfer:threads:read+;MultiMemRead+;vContSupported+";

pub(super) fn answer(
    request: Handshake,
    client: &mut Client,
    target: &mut dyn Target,
    stream: &mut PacketStream,
) -> Outcome<Reply> {
    let text = match request {
        Handshake::Supported(features) => negotiate(client, target, &features),
        Handshake::NoAcks => {
            stream.stop_acknowledging();
            "OK".into()
        }
        Handshake::ThreadsInStopReply => {
            client.threads_in_stop_reply = true;
            "OK".into()
        }
        Handshake::ErrorStrings => {
            client.error_strings = true;
            "OK".into()
        }
        Handshake::ThreadSuffix => "OK".into(),
        Handshake::Extended => target.require_system().map(|_| "OK".into())?,
        Handshake::Echo(packet) => packet,
        Handshake::ResumeActions => "vCont;c;C;s;S".into(),
        Handshake::HostInfo => host_info(target)?,
        Handshake::ProcessInfo => process_info(target)?,
        Handshake::Version => format!("name:lanewise;version:{};", env!("CARGO_PKG_VERSION")),
        Handshake::Attached => u8::from(target.system_process()?.was_attached()).to_string(),
        Handshake::WatchpointCapacity => {
            let watchpoints = target.process()?.watchpoints();
            format!("num:{};", watchpoints.ok_or(Refusal::Unsupported)?.watchpoint_capacity())
        }
    };
    Ok(Reply::text(&text))
}

fn negotiate(client: &mut Client, target: &mut dyn Target, offered: &[String]) -> String {
    client.negotiate(offered, target.system().is_some());
    if let Some(system) = target.system() {
        system.prefer(client.preferences);
    }
    let optional = [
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
    let mut features: Vec<_> = optional.iter().filter(|it| it.0).map(|it| it.1).collect();
    features.extend(target.features(client.dialect));
    format!("PacketSize={MAX_PACKET_BYTES:x};{}", features.join(";"))
}

fn host_info(target: &mut dyn Target) -> Outcome<String> {
    let timing = target.process().ok().and_then(|it| it.watchpoints()).map(|it| it.watch_timing());
    let watchpoints = match timing {
        Some(WatchTiming::After) | None => "watchpoint_exceptions_received:after;",
        Some(WatchTiming::Before) => "watchpoint_exceptions_received:before;",
        Some(WatchTiming::Usual) => "",
    };
    if target.system().is_none() {
        return Ok(architecture(target)? + watchpoints);
    }
    let system = uname().map_err(std::io::Error::from)?;
    let release = system.release().to_string_lossy();
    let version = release.split(|it: char| it != '.' && !it.is_ascii_digit()).next();
    Ok(format!(
        "{}{watchpoints}os_version:{};os_build:{};hostname:{};",
        architecture(target)?,
        version.unwrap_or_default(),
        hex::encode(&*release),
        hex::encode(system.nodename().as_encoded_bytes()),
    ))
}

fn process_info(target: &mut dyn Target) -> Outcome<String> {
    target.process()?;
    let system = if target.system().is_some() { "ostype:linux;" } else { "" };
    Ok(format!("pid:{:x};{}{system}", target.process_id().0, architecture(target)?))
}

fn architecture(target: &mut dyn Target) -> Outcome<String> {
    let Architecture { triple, byte_order, pointer_size } = target.architecture()?;
    let endian = if byte_order == ByteOrder::Big { "big" } else { "little" };
    Ok(format!("triple:{};endian:{endian};ptrsize:{pointer_size};", hex::encode(triple)))
}
