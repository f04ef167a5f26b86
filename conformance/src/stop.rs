//! Stop replies. This is the harness's one parser of them.

use lanewise_protocol::Dialect;

/// An `S`, `T`, `W` or `X` reply, read as leniently as a client reads it.
#[derive(Clone, Debug)]
pub(crate) struct StopReply {
    pub(crate) letter: u8,
    /// The signal, or the exit status after `W`.
    pub(crate) code: u64,
    pub(crate) keys: Vec<Key>,
    /// How it departs from the grammar, if it does.
    pub(crate) defect: Option<&'static str>,
}

/// One `name:value;` of a reply.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) value: String,
    /// Where the value starts in the reply.
    pub(crate) offset: usize,
}

pub(crate) fn parse_hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// A thread id, with or without a process before it.
pub(crate) fn parse_thread(text: &str) -> Option<u64> {
    parse_hex(text.rsplit('.').next()?)
}

/// The keys of a reply, from `start` on. One with no colon has an empty value.
pub(crate) fn keys(reply: &[u8], mut start: usize) -> Vec<Key> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let mut keys = Vec::new();
    for field in reply[start..].split(|&byte| byte == b';') {
        let colon = memchr::memchr(b':', field).unwrap_or(field.len());
        let (name, value) = (&field[..colon], field.get(colon + 1..).unwrap_or_default());
        if !field.is_empty() {
            keys.push(Key { name: text(name), value: text(value), offset: start + colon + 1 });
        }
        start += field.len() + 1;
    }
    keys
}

impl StopReply {
    pub(crate) fn parse(reply: &[u8]) -> Option<Self> {
        let (&letter, rest) = reply.split_first().filter(|it| b"STWX".contains(it.0))?;
        let digits = rest.iter().take_while(|it| it.is_ascii_hexdigit()).count();
        let (code, tail) = rest.split_at(if letter == b'T' { digits.min(2) } else { digits });
        let is_pair = |field: &[u8]| field.ends_with(b";") && field.contains(&b':');
        let defect = match letter {
            b'W' | b'X' => (!matches!(tail, [] | [b';', ..])).then_some("the status is not in hex"),
            _ if code.len() != 2 => Some("the signal is not two hex digits"),
            b'S' => (!tail.is_empty()).then_some("only `T` may carry keys, not `S`"),
            _ => (!tail.split_inclusive(|&byte| byte == b';').all(is_pair))
                .then_some("a key is not written `key:value;`"),
        };
        let keys = keys(reply, 1 + code.len());
        Some(Self { letter, code: parse_hex(str::from_utf8(code).ok()?)?, keys, defect })
    }

    pub(crate) fn is_exit(&self) -> bool {
        matches!(self.letter, b'W' | b'X')
    }

    pub(crate) fn key(&self, name: &str) -> Option<&str> {
        self.keys.iter().find(|it| it.name == name).map(|it| it.value.as_str())
    }

    pub(crate) fn thread(&self) -> Option<u64> {
        parse_thread(self.key("thread")?)
    }

    /// Whether it announces a change of libraries, by either mechanism.
    pub(crate) fn is_for_libraries(&self) -> bool {
        self.key("library").is_some() || self.key("reason") == Some("dyld")
    }

    /// Whether it gives neither a signal nor a reason. LLDB resumes from such a stop by itself.
    pub(crate) fn has_no_cause(&self) -> bool {
        !self.is_exit()
            && self.code == 0
            && self.key("reason").is_none()
            && self.key("description").is_none()
    }

    /// The keys that carry a plugin's actions, as JSON in hex, each with its dialect.
    pub(crate) fn actions(&self) -> impl Iterator<Item = (Dialect, &Key)> {
        self.keys.iter().filter_map(|key| {
            Some((Dialect::ALL.into_iter().find(|it| it.stop_actions_key() == key.name)?, key))
        })
    }
}
