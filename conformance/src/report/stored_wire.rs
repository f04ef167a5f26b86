//! The [`Wire`] of a session that is over.

use std::collections::BTreeMap;
use std::time::Instant;

use lanewise_protocol::frame::{Decoder, Frame};

use crate::traffic::{Act, Channel, Event, Side};
use crate::wire::{Endpoint, Wire, WireError};

/// Gives a case the replies that it once had, each at the same point of the session.
///
/// It does not look at what the case sends: whoever uses it compares the two sessions afterwards.
pub(super) struct StoredWire<'a> {
    to_come: &'a [Event],
    /// A session holds frames, and a case may send one in pieces or several at once.
    sent: BTreeMap<Channel, Decoder>,
}

impl<'a> StoredWire<'a> {
    pub(super) fn new(events: &'a [Event]) -> Self {
        Self { to_come: events, sent: BTreeMap::new() }
    }

    fn next_if(&mut self, wanted: impl FnOnce(&Event) -> bool) -> Option<&'a Event> {
        self.to_come.first().filter(|event| wanted(event))?;
        self.to_come.split_off_first()
    }

    fn pass_client(&mut self) {
        self.next_if(|event| event.side == Side::Client);
    }
}

impl Wire for StoredWire<'_> {
    fn open(&mut self, _: Endpoint) -> Result<Channel, WireError> {
        let channel = Channel(self.sent.len());
        self.next_if(|event| event.act == Act::Opened)
            .ok_or_else(|| WireError::Unreachable("the connection did not open".to_owned()))?;
        self.sent.insert(channel, Decoder::new(usize::MAX));
        Ok(channel)
    }

    fn send(&mut self, channel: Channel, bytes: &[u8]) {
        let frames = self.sent.get_mut(&channel).map_or(0, |decoder| decoder.feed(bytes).len());
        (0..frames).for_each(|_| self.pass_client());
    }

    fn receive(&mut self, channels: &[Channel], _: Instant) -> Result<(Channel, Frame), WireError> {
        match self.next_if(|it| it.side == Side::Server && channels.contains(&it.channel)) {
            Some(Event { channel, act: Act::Sent(frame), .. }) => Ok((*channel, frame.clone())),
            Some(closed) => Err(WireError::Closed(closed.channel)),
            None => Err(WireError::Silent),
        }
    }

    fn close(&mut self, _: Channel) {
        self.pass_client();
    }
}
