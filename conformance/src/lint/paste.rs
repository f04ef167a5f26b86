//! Undoes what editors, terminals and people do to a log on its way into a bug report.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::traffic::pattern;

/// Undoes an editor's change of line ends, which would make the logged sizes wrong.
pub(super) fn unix_lines(contents: Vec<u8>) -> Vec<u8> {
    if !contents.contains(&b'\n') {
        return contents.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    }
    let lines = contents.split_inclusive(|&byte| byte == b'\n');
    if !lines.clone().next().is_some_and(|first| first.ends_with(b"\r\n")) {
        return contents;
    }
    let mut unix = Vec::with_capacity(contents.len());
    for line in lines {
        let bare = line.strip_suffix(b"\r\n");
        unix.extend(bare.unwrap_or(line).iter().chain(bare.map(|_| &b'\n')));
    }
    unix
}

/// Some lines in a row, between two places where lines were left out.
#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    pub(super) first_line: usize,
    pub(super) text: &'a [u8],
}

impl<'a> Section<'a> {
    /// Each line with its number, without its end.
    pub(super) fn lines(self) -> impl Iterator<Item = (usize, &'a [u8])> + Clone {
        (self.first_line..).zip(self.text.split(|&byte| byte == b'\n'))
    }
}

/// Splits a log at each line such as `...` or `[snip]`.
pub(super) fn sections(log: &[u8]) -> impl Iterator<Item = Section<'_>> {
    static GAP: LazyLock<Regex> = LazyLock::new(|| {
        let words =
            r"[^\n$#]{0,40}\b(?:snip|snipped|lines|trimmed|truncated|skipped)\b[^\n$#]{0,40}";
        let dots = r"(?:\.\.\.+|\xe2\x80\xa6)";
        pattern(&format!(r"(?mi)^[ \t>]*(?:[\[<(]?{dots}[\]>)]?|[\[<(.]{words}[\]>).])[ \t\r]*$"))
    });
    let mut next_line = 1;
    GAP.split(log).map(move |text| {
        let section = Section { first_line: next_line, text };
        next_line += memchr::memchr_iter(b'\n', text).count();
        section
    })
}

/// Whether a person has shortened this packet, or a terminal has taken its bytes for text and changed them.
pub(super) fn is_altered(shown: &[u8]) -> bool {
    memchr::memmem::find(shown, b"...").is_some()
        || (!shown.is_ascii() && str::from_utf8(shown).is_ok())
}
