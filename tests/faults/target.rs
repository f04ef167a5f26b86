//! What a rule can learn about the request in hand and the target behind it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use lanewise_protocol::Reply;

use crate::fault::{STOP, Side};
use crate::tap::Tap;
use crate::text::{bytes, find, number, regex, starts, swapped, text, unescaped};

impl Tap {
    /// The address and the length of a memory or breakpoint request.
    pub(crate) fn range(&self) -> (u64, u64) {
        let field = |pattern| number(&find(&self.request, pattern).unwrap_or_default());
        (field("([0-9a-f]+),[0-9a-f]+(?:[:;]|$)"), field(",([0-9a-f]+)(?:[:;]|$)"))
    }

    pub(crate) fn move_to(&mut self, address: impl FnOnce(u64) -> u64) {
        let moved = format!("${{1}}{:x},", address(self.range().0));
        self.rewrite("^([Zz].,|.)[0-9a-f]+,", &moved);
    }

    /// Makes an `M` or `X` request store other bytes.
    pub(crate) fn write_instead(&mut self, change: impl FnOnce(&str) -> String) {
        let data = self.request.split_once(':').unwrap_or_default().1;
        let is_hex = self.request.starts_with('M');
        let data =
            if is_hex { text(&hex::decode(data).unwrap_or_default()) } else { unescaped(data) };
        let data = bytes(&change(&data));
        self.request = format!("M{:x},{:x}:{}", self.range().0, data.len(), hex::encode(&data));
    }

    /// Answers a `qXfer` read from a changed document, so that its pages still fit together.
    pub(crate) fn edit_document(&mut self, pattern: &str, with: &str) {
        self.map_document(|it| regex(pattern).replace_all(it, with).into_owned());
    }

    pub(crate) fn map_document(&mut self, change: impl FnOnce(&str) -> String) {
        let Some(object) = find(&self.request, "^(.*:)[0-9a-f]+,[0-9a-f]+$") else { return };
        if let Some(whole) = self.ask(&format!("{object}0,fffff")).strip_prefix('l') {
            let document = bytes(&change(&unescaped(whole)));
            let (offset, length) = self.range();
            self.answer(text(Reply::slice(&document, offset as usize, length as usize).payload()));
        }
    }

    /// Does something while no other connection can, as in a server with one thread.
    pub(crate) fn alone(&mut self, act: impl FnOnce(&mut Self)) {
        static BUSY: Mutex<()> = Mutex::new(());
        let _turn = BUSY.lock();
        act(self);
    }

    /// The earlier exchanges whose request starts so, latest first.
    pub(crate) fn earlier(&self, request: &str) -> impl Iterator<Item = &(String, String)> {
        self.history.iter().rev().filter(move |it| starts(&it.0, request))
    }

    pub(crate) fn has_seen(&self, request: &str) -> bool {
        self.earlier(request).next().is_some()
    }

    /// Gives the reply that this very request first got, as a cache that is never flushed would.
    pub(crate) fn answer_from_cache(&mut self) {
        if let Some((_, reply)) = self.history.iter().find(|it| it.0 == self.request) {
            self.answer(reply.clone());
        }
    }

    /// The `ADDRESS,KIND` of each trap of one type that the client has inserted and not removed.
    pub(crate) fn traps(&self, kind: char) -> BTreeSet<String> {
        let mut places = BTreeSet::new();
        for (request, _) in self.history.iter().filter(|it| it.1 == "OK") {
            if let Some(place) = request.strip_prefix(&format!("Z{kind},")) {
                places.insert(place.to_owned());
            } else if let Some(place) = request.strip_prefix(&format!("z{kind},")) {
                places.remove(place);
            }
        }
        places
    }

    /// A trap of one type that lies inside the request's range.
    pub(crate) fn trap_in_range(&self, kind: char) -> Option<String> {
        let (start, length) = self.range();
        self.traps(kind).into_iter().find(|it| address_of(it).wrapping_sub(start) < length)
    }

    /// The software breakpoint that the stopped thread stands on.
    pub(crate) fn trap_at_pc(&mut self) -> Option<String> {
        let pc = self.pc();
        self.traps('0').into_iter().find(|it| address_of(it) == pc)
    }

    pub(crate) fn step_over_trap(&mut self) {
        if let Some(place) = self.trap_at_pc() {
            let step = format!("vCont;s:{}", self.stopped_thread());
            for request in [format!("z0,{place}"), step, format!("Z0,{place}")] {
                self.ask(&request);
            }
        }
    }

    pub(crate) fn last_stop(&self) -> String {
        let stops = self.earlier(STOP).filter(|it| !it.0.starts_with('q'));
        stops.map(|it| it.1.clone()).next().unwrap_or_default()
    }

    pub(crate) fn threads(&mut self) -> Vec<String> {
        let list = self.ask("qfThreadInfo");
        list.strip_prefix('m').unwrap_or_default().split_terminator(',').map(Into::into).collect()
    }

    pub(crate) fn stopped_thread(&mut self) -> String {
        find(&self.ask("?"), "thread:([^;]+)").unwrap_or_default()
    }

    /// The thread that the request names, in a suffix or an action.
    pub(crate) fn named_thread(&self) -> Option<String> {
        find(&self.request, "(?:thread|;[cs]):([0-9a-f]+)")
    }

    /// Aims the request at the thread that is listed `distance` after the one that it names.
    pub(crate) fn aim_further(&mut self, distance: usize) {
        let (named, threads) = (self.named_thread(), self.threads());
        if let Some(index) = threads.iter().position(|it| Some(it) == named.as_ref()) {
            self.aim_at(&threads[(index + distance) % threads.len()]);
        }
    }

    pub(crate) fn aim_at(&mut self, thread: &str) {
        self.rewrite("(thread|;[cs]):[0-9a-f]+", &format!("${{1}}:{thread}"));
    }

    /// The pc's register number, as a stop reply spells it.
    pub(crate) fn pc_key(&self) -> &'static str {
        match self.side {
            Side::Host => "10",
            Side::Device => "20",
        }
    }

    pub(crate) fn pc(&mut self) -> u64 {
        let pattern = format!(";{}:([0-9a-f]+)", self.pc_key());
        number(&swapped(&find(&self.ask("?"), &pattern).unwrap_or_default()))
    }
}

pub(crate) fn address_of(place: &str) -> u64 {
    number(place.split(',').next().unwrap_or_default())
}
