//! Memory, in the default address space and in the others.

use lanewise_protocol::request::{Memory, Place};
use lanewise_protocol::{Reply, accelerator};

use super::client::Client;
use super::{Outcome, Refusal, Target};
use crate::host::Permissions;
use crate::process::{AddressSpaces, Error, SpaceId, ThreadId};
use crate::transport::MAX_PACKET_BYTES;

/// The most that one read returns, so that even in hex it fits a packet. The client asks again for the rest.
pub(super) const MAX_READ_BYTES: usize = MAX_PACKET_BYTES / 2 - 16;

pub(super) fn answer(request: Memory, client: &Client, target: &mut dyn Target) -> Outcome<Reply> {
    Ok(match request {
        Memory::ReadBinary(place, length) if client.is_gdb() => {
            Reply::binary("b", &read(target, place, length)?)
        }
        // An empty reply would mean "unsupported". LLDB probes for `x` in this way.
        Memory::ReadHex(_, 0) | Memory::ReadBinary(_, 0) => Reply::ok(),
        Memory::ReadHex(place, length) => Reply::hex(&read(target, place, length)?),
        Memory::ReadBinary(place, length) => Reply::binary("", &read(target, place, length)?),
        Memory::ReadRanges(ranges) => read_ranges(target, &ranges)?,
        Memory::Write(place, data) => write(target, place, &data).map(|()| Reply::ok())?,
        Memory::Spaces => spaces(client, target)?,
        Memory::Region(None) => target.require_system().map(|_| Reply::ok())?,
        Memory::Region(Some(address)) => region(target, address)?,
        Memory::Allocate(size, letters) => {
            let address =
                target.system_process()?.allocate(size, Permissions::from_letters(&letters))?;
            Reply::text(&format!("{address:x}"))
        }
        Memory::Free(address) => target.system_process()?.free(address).map(|()| Reply::ok())?,
    })
}

fn read(target: &mut dyn Target, place: Place, length: usize) -> Outcome<Vec<u8>> {
    let room = usize::try_from(u64::MAX - place.address).unwrap_or(usize::MAX);
    let mut data = vec![0; length.min(MAX_READ_BYTES).min(room)];
    let filled = if data.is_empty() {
        0
    } else if place.space == 0 {
        target.process()?.read_memory(place.address, &mut data)?
    } else {
        let (spaces, thread) = (space_of(target, place)?, place.thread.map(ThreadId));
        spaces.read_space(SpaceId(place.space), thread, place.address, &mut data)?
    };
    if filled == 0 && length > 0 {
        return Err(Error::BadAddress(place.address).into());
    }
    data.truncate(filled);
    Ok(data)
}

fn read_ranges(target: &mut dyn Target, ranges: &[(u64, usize)]) -> Outcome<Reply> {
    target.process()?;
    let (mut lengths, mut data) = (Vec::new(), Vec::new());
    for &(address, length) in ranges {
        let length = length.min(MAX_READ_BYTES - data.len());
        let piece = read(target, Place { address, ..Place::default() }, length).unwrap_or_default();
        lengths.push(format!("{:x}", piece.len()));
        data.extend(piece);
    }
    Ok(Reply::binary(&(lengths.join(",") + ";"), &data))
}

fn write(target: &mut dyn Target, place: Place, data: &[u8]) -> Outcome<()> {
    if place.address.checked_add(data.len() as u64).is_none() {
        return Err(Error::BadAddress(place.address).into());
    }
    if data.is_empty() {
        // GDB probes for `X` in this way.
        target.process()?;
    } else if place.space == 0 {
        target.process()?.write_memory(place.address, data)?;
    } else {
        let (spaces, thread) = (space_of(target, place)?, place.thread.map(ThreadId));
        spaces.write_space(SpaceId(place.space), thread, place.address, data)?;
    }
    Ok(())
}

/// Checks that the space exists, and that a thread is named if it needs one.
fn space_of(target: &mut dyn Target, place: Place) -> Outcome<&mut dyn AddressSpaces> {
    let unknown = || Refusal::because(format!("there is no address space {}", place.space));
    let spaces = target.process()?.address_spaces().ok_or_else(unknown)?;
    let space = spaces.spaces().into_iter().find(|it| it.id.0 == place.space);
    let space = space.ok_or_else(unknown)?;
    if space.per_thread && place.thread.is_none() {
        return Err(Refusal::because(format!("the {} space needs a thread", space.name)));
    }
    Ok(spaces)
}

fn spaces(client: &Client, target: &mut dyn Target) -> Outcome<Reply> {
    let spaces = target.process()?.address_spaces().ok_or(Refusal::Unsupported)?.spaces();
    let entries = spaces.iter();
    let entries = entries
        .map(|it| accelerator::address_space(client.dialect, &it.name, it.id.0, it.per_thread));
    Ok(Reply::json(&entries.collect::<Vec<_>>()))
}

/// The mapping at `address`, or the gap from there to the next one.
fn region(target: &mut dyn Target, address: u64) -> Outcome<Reply> {
    let regions = target.system_process()?.regions()?;
    let text = match regions.iter().find(|region| address < region.range.end) {
        Some(region) if region.range.contains(&address) => {
            let (start, size) = (region.range.start, region.range.end - region.range.start);
            let mut text = format!("start:{start:x};size:{size:x};");
            if region.permissions != Permissions::default() {
                text += &format!("permissions:{};", region.permissions.letters());
            }
            if !region.name.is_empty() {
                text += &format!("name:{};", hex::encode(&region.name));
            }
            if let Some(key) = region.protection_key {
                text += &format!("protection-key:{key};");
            }
            text
        }
        next => {
            let end = next.map_or(u64::MAX, |region| region.range.start);
            format!("start:{address:x};size:{:x};", end - address)
        }
    };
    Ok(Reply::text(&text))
}
