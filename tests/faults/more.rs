//! The optional packets that the reference lacks, so that each case has a sound server to exercise it.

use lanewise_protocol::Reply;

use crate::fault::{Fault, INITIALIZE, Side};
use crate::tap::Tap;
use crate::text::{bytes, find, number, regex, text, unescaped};

/// It leaves the fault aimed at the host.
pub(crate) fn more_packets(server: Fault) -> Fault {
    let on_either = |server: Fault| {
        server
            .edit("qSupported", "$", ";qXfer:memory-map:read+")
            .on("qXfer:memory-map:read::", map_all_memory)
            .answer("qThreadExtraInfo,", "72756e6e61626c65")
    };
    let device = on_either(server.and(Side::Device))
        .edit("qSupported", "$", ";accelerator-plugins+")
        .answer(INITIALIZE, "[]")
        .rewrite("([Zz])1,", "${1}0,")
        .answer("qMemoryRegionInfo:", "start:0;size:100000000;permissions:rwx;");
    on_either(device.and(Side::Host))
        .answer("qSymbol::$", "OK")
        .answer("qRcmd,", "E01")
        .on("qRegisterInfo", describe_register)
        .on("qCRC:", checksum_memory)
        .on("qSearch:memory:", search_memory)
        // A range step may stop at any instruction in its range.
        .edit(r"vCont\?", "$", ";r")
        .rewrite("vCont;r[0-9a-f]+,[0-9a-f]+", "vCont;s")
}

fn map_all_memory(it: &mut Tap) {
    let map = br#"<memory-map><memory type="ram" start="0" length="0x800000000000"/></memory-map>"#;
    let (offset, length) = it.range();
    it.answer(text(Reply::slice(map, offset as usize, length as usize).payload()));
}

fn describe_register(it: &mut Tap) {
    let wanted = number(&it.request["qRegisterInfo".len()..]);
    let description = it.ask("qXfer:features:read:target.xml:0,fffff");
    let pattern = regex(&format!(
        r#"<reg name="(\w+)"[^>]* bitsize="(\d+)" regnum="{wanted}" offset="(\d+)""#
    ));
    let found = pattern.captures(&description).map(|it| it.extract().1);
    let keys =
        |[name, bits, offset]: [&str; 3]| format!("name:{name};bitsize:{bits};offset:{offset};");
    it.answer(found.map_or("E45".to_owned(), keys));
}

fn read(it: &mut Tap, address: u64, length: u64) -> Vec<u8> {
    hex::decode(it.ask(&format!("m{address:x},{length:x}"))).unwrap_or_default()
}

/// GDB's CRC-32 takes the high bit first, and is not inverted at the end.
fn checksum_memory(it: &mut Tap) {
    let (address, length) = it.range();
    let shift = |crc: u32, _| crc << 1 ^ if crc >> 31 == 1 { 0x04c1_1db7 } else { 0 };
    let add = |crc: u32, byte: u8| (0..8).fold(crc ^ u32::from(byte) << 24, shift);
    let crc = read(it, address, length).into_iter().fold(u32::MAX, add);
    it.answer(format!("C{crc:x}"));
}

fn search_memory(it: &mut Tap) {
    let field = |pattern| find(&it.request, pattern).unwrap_or_default();
    let (address, length) = (number(&field("memory:(\\w+)")), number(&field(";(\\w+);")));
    let wanted = bytes(&unescaped(&field(";\\w+;(.+)")));
    let offset = read(it, address, length).windows(wanted.len()).position(|it| it == wanted);
    it.answer(offset.map_or("0".to_owned(), |it| format!("1,{:x}", address + it as u64)));
}
