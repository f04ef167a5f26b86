//! Memory, in the default address space and in the others.

use lanewise_protocol::request::{Memory, Place};
use lanewise_protocol::{Reply, accelerator};

use super::{Dispatcher, Outcome, Refusal};
use crate::host::Permissions;
use crate::process::{AddressSpaces, Error, SpaceId, ThreadId};
use crate::transport::MAX_PACKET_BYTES;

/// The most that one read returns, so that even in hex it fits a packet. The client asks again for the rest.
pub(super) const MAX_READ_BYTES: usize = MAX_PACKET_BYTES / 2 - 16;

impl Dispatcher<'_> {
    pub(super) fn memory(&mut self, request: Memory) -> Outcome<Reply> {
        Ok(match request {
            Memory::ReadBinary(place, length) if self.client.is_gdb() => {
                Reply::binary("b", &self.read(place, length)?)
            }
            // An empty reply would mean "unsupported". LLDB probes for `x` in this way.
            Memory::ReadHex(_, 0) | Memory::ReadBinary(_, 0) => Reply::ok(),
            Memory::ReadHex(place, length) => Reply::hex(&self.read(place, length)?),
            Memory::ReadBinary(place, length) => Reply::binary("", &self.read(place, length)?),
            Memory::ReadRanges(ranges) => self.read_ranges(&ranges)?,
            Memory::Write(place, data) => self.write(place, &data).map(|()| Reply::ok())?,
            Memory::Spaces => self.spaces()?,
            Memory::Region(None) => self.side.host_side().map(|_| Reply::ok())?,
            Memory::Region(Some(address)) => self.region(address)?,
            Memory::Allocate(size, letters) => {
                let address =
                    self.side.host()?.allocate(size, Permissions::from_letters(&letters))?;
                Reply::text(&format!("{address:x}"))
            }
            Memory::Free(address) => self.side.host()?.free(address).map(|()| Reply::ok())?,
        })
    }

    fn read(&mut self, place: Place, length: usize) -> Outcome<Vec<u8>> {
        let room = usize::try_from(u64::MAX - place.address).unwrap_or(usize::MAX);
        let mut data = vec![0; length.min(MAX_READ_BYTES).min(room)];
        let filled = if data.is_empty() {
            0
        } else if place.space == 0 {
            self.side.process()?.read_memory(place.address, &mut data)?
        } else {
            let (spaces, thread) = self.space_of(place)?;
            spaces.read_space(SpaceId(place.space), thread, place.address, &mut data)?
        };
        if filled == 0 && length > 0 {
            return Err(Error::BadAddress(place.address).into());
        }
        data.truncate(filled);
        Ok(data)
    }

    fn read_ranges(&mut self, ranges: &[(u64, usize)]) -> Outcome<Reply> {
        self.side.process()?;
        let (mut lengths, mut data) = (Vec::new(), Vec::new());
        for &(address, length) in ranges {
            let length = length.min(MAX_READ_BYTES - data.len());
            let piece =
                self.read(Place { address, ..Place::default() }, length).unwrap_or_default();
            lengths.push(format!("{:x}", piece.len()));
            data.extend(piece);
        }
        Ok(Reply::binary(&(lengths.join(",") + ";"), &data))
    }

    fn write(&mut self, place: Place, data: &[u8]) -> Outcome<()> {
        if place.address.checked_add(data.len() as u64).is_none() {
            return Err(Error::BadAddress(place.address).into());
        }
        if data.is_empty() {
            // GDB probes for `X` in this way.
            self.side.process()?;
        } else if place.space == 0 {
            self.side.process()?.write_memory(place.address, data)?;
        } else {
            let (spaces, thread) = self.space_of(place)?;
            spaces.write_space(SpaceId(place.space), thread, place.address, data)?;
        }
        Ok(())
    }

    /// Checks that the space exists, and that a thread is named if it needs one.
    fn space_of(&mut self, place: Place) -> Outcome<(&mut dyn AddressSpaces, Option<ThreadId>)> {
        let unknown = || Refusal::because(format!("there is no address space {}", place.space));
        let spaces = self.side.process()?.address_spaces().ok_or_else(unknown)?;
        let space = spaces.spaces().into_iter().find(|it| it.id.0 == place.space);
        let space = space.ok_or_else(unknown)?;
        if space.per_thread && place.thread.is_none() {
            return Err(Refusal::because(format!("the {} space needs a thread", space.name)));
        }
        Ok((spaces, place.thread.map(ThreadId)))
    }

    fn spaces(&mut self) -> Outcome<Reply> {
        let spaces = self.side.process()?.address_spaces().ok_or(Refusal::Unsupported)?.spaces();
        let entries = spaces.iter();
        let entries = entries
            .map(|it| accelerator::address_space(self.dialect, &it.name, it.id.0, it.per_thread));
        Ok(Reply::json(&entries.collect::<Vec<_>>()))
    }

    /// The mapping at `address`, or the gap from there to the next one.
    fn region(&mut self, address: u64) -> Outcome<Reply> {
        let regions = self.side.host()?.regions()?;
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
}
