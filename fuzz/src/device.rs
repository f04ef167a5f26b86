//! A whole session with the simulated GPU: the dispatcher, the monitor's commands and its expressions.
//!
//! There is no such target for the host, whose packets start programs and attach to processes.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use lanewise_protocol::frame::{self, Decoder, Frame};
use lanewise_server::reference::{Gpu, LoneKernel};
use lanewise_server::{Connection, Dialect, serve_device};
use lanewise_simulator::{Config, Device, Dim3, Launch};

/// How long a request may go unanswered before it is taken for a resume, and interrupted.
const REPLY_TIMEOUT: Duration = Duration::from_millis(20);
const LAST_REQUEST: &[u8] = b"qEcho:last";

/// Each line is a request, or `monitor` and a command. Each gets exactly one reply, and none makes the device panic.
pub(crate) fn session(script: &[u8]) {
    let (ours, theirs) = UnixStream::pair().expect("a socket pair");
    std::thread::scope(|scope| {
        scope.spawn(|| serve_device(gpu(), Dialect::Upstream, Connection::socket(theirs)?));
        let mut client = Client::new(ours);
        client.ask(b"QEnableErrorStrings");
        // That command would write files wherever the input says.
        let saves = |line: &[u8]| String::from_utf8_lossy(line).contains("save-core");
        for line in script.split(|&byte| byte == b'\n').filter(|line| !saves(line)).take(64) {
            let reply = client.ask(&match line.strip_prefix(b"monitor ") {
                Some(command) => format!("qRcmd,{}", hex::encode(command)).into(),
                None => {
                    line.iter().copied().filter(|byte| !b"$#".contains(byte)).collect::<Vec<_>>()
                }
            });
            assert!(!reply.starts_with(b"Eff;"), "the device panicked");
        }
        assert_eq!(client.ask(LAST_REQUEST), LAST_REQUEST, "a request got two replies");
    });
}

fn gpu() -> Box<Gpu> {
    let elf = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios/fixtures/kernels.elf");
    let mut device = Device::new(Config::default());
    let module = device.load_module(&elf).expect("the fixture loads");
    let (grid, block) = (Dim3::new(2, 1, 1), Dim3::new(34, 1, 1));
    device.launch(Launch::new(module, "spaces", grid, block, Vec::new())).expect("it launches");
    Box::new(Gpu::alone(device, LoneKernel::new(io::sink(), |_| Ok(()))).expect("a device"))
}

struct Client {
    stream: UnixStream,
    decoder: Decoder,
}

impl Client {
    fn new(stream: UnixStream) -> Self {
        stream.set_read_timeout(Some(REPLY_TIMEOUT)).expect("the timeout is not zero");
        Self { stream, decoder: Decoder::new(usize::MAX >> 1) }
    }

    fn ask(&mut self, request: &[u8]) -> Vec<u8> {
        self.stream.write_all(&frame::encode(request)).expect("the server is there");
        // A binary read may start with `O` too.
        let may_print = !request.starts_with(b"x");
        let mut buffer = [0; 4096];
        loop {
            let Ok(length) = self.stream.read(&mut buffer) else {
                self.stream.write_all(&[frame::INTERRUPT]).expect("the server is there");
                continue;
            };
            assert_ne!(length, 0, "the server hung up");
            for frame in self.decoder.feed(&buffer[..length]) {
                let Frame::Packet(packet) = frame else { continue };
                assert!(packet.is_intact());
                let is_output = packet.payload.starts_with(b"O") && packet.payload != b"OK";
                if !(may_print && is_output) {
                    return packet.payload;
                }
            }
        }
    }
}
