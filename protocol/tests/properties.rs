//! Seeded properties of framing and of request parsing.

use lanewise_protocol::frame::{self, Decoder, Frame, Packet};
use lanewise_protocol::request::{Accelerator, Memory, Place, Request};
use lanewise_protocol::signal;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rstest::rstest;

/// One good request of each shape.
const REQUESTS: &str = include_str!("requests.txt");

/// Any byte, but often one that the protocol gives a meaning.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![any::<u8>(), select(&b"$#}*%+-\x03,:;0fp."[..])]
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(byte(), 0..200)
}

/// The frames of a stream that arrives `piece_bytes` at a time. Junk has no edges, so it is left out.
fn frames(stream: &[u8], limit: usize, piece_bytes: usize) -> Vec<Frame> {
    let mut decoder = Decoder::new(limit);
    let frames = stream.chunks(piece_bytes).flat_map(|piece| decoder.feed(piece));
    frames.filter(|frame| !matches!(frame, Frame::Junk(_))).collect()
}

fn packet(payload: &[u8]) -> Packet {
    Packet { payload: payload.into(), checksum: frame::checksum(payload) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn escaping_changes_four_bytes_and_can_be_undone(data in bytes()) {
        let spell = |&byte: &u8| match byte {
            b'#' | b'$' | b'*' | b'}' => vec![b'}', byte ^ 0x20],
            _ => vec![byte],
        };
        let escaped = frame::escape(&data);
        prop_assert_eq!(&escaped, &data.iter().flat_map(spell).collect::<Vec<_>>());
        prop_assert_eq!(frame::expand_runs(&escaped).and_then(|it| frame::unescape(&it)), Ok(data));
    }

    #[test]
    fn hex_is_what_the_library_writes(data in bytes()) {
        prop_assert_eq!(frame::to_hex(&data), hex::encode(data));
    }

    #[test]
    fn runs_repeat_their_byte(runs in vec((b'0'..=b'9', 3..=97_u8), 0..20)) {
        let packed: Vec<_> = runs.iter().flat_map(|&(byte, more)| [byte, b'*', more + 29]).collect();
        let plain = runs.iter().flat_map(|&(byte, more)| vec![byte; usize::from(more) + 1]);
        prop_assert_eq!(frame::expand_runs(&packed), Ok(plain.collect()));
    }

    #[test]
    fn packets_arrive_whole_unless_they_are_over_the_limit(
        messages in vec(bytes(), 0..8), limit in 0..300_usize, piece_bytes in 1..500_usize,
    ) {
        let payloads: Vec<_> = messages.iter().map(|it| frame::escape(it)).collect();
        let stream: Vec<_> = payloads.iter().flat_map(|it| frame::encode(it)).collect();
        let expected = payloads.iter().map(|payload| match payload.len() > limit {
            true => Frame::Oversized,
            false => Frame::Packet(packet(payload)),
        });
        prop_assert_eq!(frames(&stream, limit, piece_bytes), expected.collect::<Vec<_>>());
    }

    #[test]
    fn noise_decodes_the_same_in_any_pieces_and_spares_the_next_packet(
        noise in bytes(), piece_bytes in 1..20_usize,
    ) {
        let stream = [noise, frame::encode(b"qC")].concat();
        let whole = frames(&stream, 10, usize::MAX);
        prop_assert_eq!(whole.last(), Some(&Frame::Packet(packet(b"qC"))));
        prop_assert_eq!(whole, frames(&stream, 10, piece_bytes));
    }

    #[test]
    fn any_changed_byte_breaks_the_checksum(data in vec(byte(), 1..200), at: Index, by in 1..=255_u8) {
        let mut packet = packet(&data);
        prop_assert!(packet.is_intact());
        packet.payload[at.index(data.len())] ^= by;
        prop_assert!(!packet.is_intact());
    }

    #[test]
    fn a_write_means_the_same_in_hex_and_in_binary(address: u64, data in bytes(), lie in 1..9_usize) {
        let parse_both = |length: usize| {
            let bodies = [('M', hex::encode(&data).into_bytes()), ('X', frame::escape(&data))];
            bodies.map(|(verb, body)| {
                Request::parse(&[format!("{verb}{address:x},{length:x}:").into_bytes(), body].concat())
            })
        };
        let write = Request::Memory(Memory::Write(Place { address, ..Place::default() }, data.clone()));
        prop_assert_eq!(parse_both(data.len()), [Ok(write.clone()), Ok(write)]);
        prop_assert!(parse_both(data.len() + lie).iter().all(Result::is_err));
    }

    #[test]
    fn a_read_keeps_its_space_and_thread(address: u64, length: usize, space: u64, thread in 1_u64..) {
        let read = Request::Memory(Memory::ReadHex(Place { address, space, thread: Some(thread) }, length));
        for spelling in [
            format!("m{address:x},{length:x};address_space:{space:x};thread:{thread:x};"),
            format!("m{address:016X},{length:X};thread:p1.{thread:x};new:key;address_space:{space:x}"),
            format!("qMemRead:addr:{address:x};space:{space:x};length:{length:x};tid:{thread:x};"),
        ] {
            prop_assert_eq!(Request::parse(spelling.as_bytes()), Ok(read.clone()));
        }
    }

    #[test]
    fn a_symbols_value_may_be_signed(value: u64) {
        for number in [value.to_string(), value.cast_signed().to_string()] {
            let body = format!(
                r#"{{"plugin_name":"a","breakpoint":{{"identifier":1,"symbol_names":[]}},
                    "symbol_values":[{{"name":"s","value":{number}}}]}}"#
            );
            let payload = [&b"jGPUPluginBreakpointHit:"[..], &frame::escape(body.as_bytes())].concat();
            let Ok(Request::Accelerator(Accelerator::Hit(_, hit))) = Request::parse(&payload) else {
                panic!("{body} is refused");
            };
            prop_assert_eq!(hit.symbol_values[0].value, Some(value));
        }
    }

    #[test]
    fn a_damaged_request_parses_or_gets_a_short_error(
        request in select(REQUESTS.lines().collect::<Vec<_>>()),
        at: Index, removed in 0..4_usize, inserted in vec(byte(), 0..4), copies in select(&[1, 1, 1, 500][..]),
    ) {
        let mut payload = request.as_bytes().to_vec();
        prop_assert!(Request::parse(&payload).is_ok_and(|it| it != Request::Unknown));
        let at = at.index(payload.len());
        payload.splice(at..(at + removed).min(payload.len()), inserted.repeat(copies));
        if let Err(error) = Request::parse(&payload) {
            prop_assert!(error.to_string().chars().count() < 400, "{}", error);
        }
    }
}

#[rstest]
#[case::deep(format!("{{\"breakpoint_requests\":{}", "[".repeat(1 << 19)), "invalid type: sequence")]
#[case::deep_in_an_unknown_key(format!("{{\"new\":{}", "[".repeat(1 << 19)), "EOF while parsing")]
#[case::long_text(format!("{{\"breakpoint_requests\":\"{}\"", "a".repeat(1 << 19)), "expected a sequence")]
#[case::unescaped("{\"breakpoint_requests\":[]}".into(), "`}` must travel as `}]`")]
fn bad_json_is_refused_briefly(#[case] body: String, #[case] cause: &str) {
    let error =
        Request::parse(format!("jMultiBreakpoint:{body}").as_bytes()).unwrap_err().to_string();
    assert!(error.contains(cause) && error.len() < 400, "{error:.500}");
}

#[test]
fn every_signal_survives_gdbs_numbering() {
    for linux in 0..=signal::LAST {
        assert_eq!(signal::from_gdb(signal::to_gdb(linux)), Some(linux));
    }
    assert_eq!([10, 17, 19, 34].map(signal::to_gdb), [30, 20, 17, 46]);
}
