//! The text of a transcript. `docs/transcripts.md` describes it.

use std::fmt;

use lanewise_protocol::frame::{Frame, Packet};

use super::literal::{read_literal, write_literal};
use super::pattern::Pattern;
use super::{Body, Header, Line, Transcript};
use crate::traffic::{Act, Channel, Side, excerpt};

const MAGIC: &str = "lanewise-transcript";
const VERSION: &str = "1";
const EMPTY: &str = "(empty)";
/// Starts a line that carries on the one above.
const MORE: &str = "| ";
/// Starts another reply that would do as well as the one above.
const OR: &str = "or ";

/// The acts that are one word.
const WORDS: [(&str, Act); 6] = [
    ("(open)", Act::Opened),
    ("(close)", Act::Closed),
    ("(ack)", Act::Sent(Frame::Ack)),
    ("(nack)", Act::Sent(Frame::Nack)),
    ("(interrupt)", Act::Sent(Frame::Interrupt)),
    ("(oversized)", Act::Sent(Frame::Oversized)),
];

/// A transcript that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
#[non_exhaustive]
pub struct SyntaxError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub reason: String,
}

/// The lines that are not blank, numbered and trimmed.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    let lines = text.trim_start_matches('\u{feff}').split(end).map(|it| it.trim_ascii());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

impl Transcript {
    /// Whether `text` claims to be a transcript, of any version.
    pub fn is_one(text: &str) -> bool {
        lines(text)
            .find(|(_, line)| !line.starts_with('#'))
            .is_some_and(|it| it.1.starts_with(MAGIC))
    }

    /// Reads a transcript.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut transcript = Self::default();
        let mut lines = lines(text).peekable();
        let mut versioned = false;
        while let Some((number, line)) = lines.next() {
            let mut line = line.to_owned();
            while let Some((_, more)) = lines.next_if(|(_, next)| next.starts_with(MORE)) {
                line += &more[MORE.len()..];
            }
            let read = match line.strip_prefix('#') {
                Some(comment) => {
                    transcript.closing_comments.push(comment.to_owned());
                    Ok(())
                }
                None if std::mem::replace(&mut versioned, true) => {
                    transcript.read_line(number, &line)
                }
                None => check_version(&line),
            };
            read.map_err(|reason| SyntaxError { line: number, reason })?;
        }
        if !versioned {
            check_version("").map_err(|reason| SyntaxError { line: 1, reason })?;
        }
        Ok(transcript)
    }

    fn read_line(&mut self, number: usize, line: &str) -> Result<(), String> {
        if let Some(other) = line.strip_prefix(OR) {
            let Some(Line { side: Side::Server, body: Body::Packet(options), .. }) =
                self.lines.last_mut()
            else {
                return Err("`or` must follow a server's packet".to_owned());
            };
            options.push(read_pattern(other.trim_ascii_start())?);
            return Ok(());
        }
        let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let rest = rest.trim_ascii_start();
        if let Some(key) = word.strip_suffix(':') {
            return self.header.set(key, rest);
        }
        let channel = read_channel(word)?;
        let (side, body) = match rest.split_at_checked(1) {
            Some((">", body)) => (Side::Client, body),
            Some(("<", body)) => (Side::Server, body),
            _ => {
                return Err(
                    "`>` (the client sends) or `<` (the server sends) is missing".to_owned()
                );
            }
        };
        let body = read_body(body.trim_ascii_start())?;
        let comments = std::mem::take(&mut self.closing_comments);
        self.lines.push(Line { number, comments, channel, side, body });
        Ok(())
    }
}

impl Header {
    fn fields(&mut self) -> [(&'static str, &mut Option<String>); 4] {
        let Self { title, profile, clause, program } = self;
        [("title", title), ("profile", profile), ("clause", clause), ("program", program)]
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let Some((_, field)) = self.fields().into_iter().find(|field| field.0 == key) else {
            let keys = self.fields().map(|field| field.0).join(", ");
            return Err(format!("`{}` is no key: the keys are {keys}", excerpt(key.as_bytes())));
        };
        *field = Some(value.to_owned());
        Ok(())
    }
}

fn check_version(line: &str) -> Result<(), String> {
    match line.strip_prefix(MAGIC).map(str::trim) {
        Some(VERSION) => Ok(()),
        Some(other) => Err(format!(
            "this is transcript version {}, and this Lanewise reads version {VERSION}",
            excerpt(other.as_bytes())
        )),
        None => Err(format!("a transcript starts with `{MAGIC} {VERSION}`")),
    }
}

fn read_channel(word: &str) -> Result<Channel, String> {
    let channel = match (word, word.strip_prefix("device")) {
        ("host", _) => Some(Channel::HOST),
        (_, Some("")) => Some(Channel::DEVICE),
        (_, number) => number.and_then(|it| it.parse::<u8>().ok()).map(|it| Channel(it.into())),
    };
    channel.ok_or_else(|| {
        format!(
            "`{}` is no connection: use `host`, `device` or `device2`",
            excerpt(word.as_bytes())
        )
    })
}

fn read_body(text: &str) -> Result<Body, String> {
    if let Some((_, act)) = WORDS.iter().find(|word| word.0 == text) {
        return Ok(Body::Exact(act.clone()));
    }
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let frame = match word {
        "(junk)" => Frame::Junk(read_literal(rest)?),
        "(raw)" => Frame::Packet(read_raw(rest)?),
        "(notification)" => Frame::Notification(read_raw(rest)?),
        _ => return Ok(Body::Packet(vec![read_pattern(text)?])),
    };
    Ok(Body::Exact(Act::Sent(frame)))
}

fn read_raw(text: &str) -> Result<Packet, String> {
    match read_literal(text)?[..] {
        [ref payload @ .., b'#', high, low] => {
            Ok(Packet { payload: payload.to_vec(), checksum: [high, low] })
        }
        _ => Err("a raw packet ends with `#` and its checksum".to_owned()),
    }
}

fn read_pattern(text: &str) -> Result<Pattern, String> {
    match text {
        EMPTY => Ok(Pattern::default()),
        "" => Err(format!("the packet is missing: write `{EMPTY}` for an empty one")),
        _ if text.starts_with('(') => Err(format!(
            r"`{}` is no act: write `\x28` for a literal `(`",
            excerpt(text.as_bytes())
        )),
        _ => Pattern::parse(text),
    }
}

/// Protects what reading would trim, or take for an act.
fn protect(text: String) -> String {
    let text = match text.split_at_checked(1) {
        None => return EMPTY.to_owned(),
        Some(("(", rest)) => format!(r"\x28{rest}"),
        Some((" ", rest)) => format!(r"\x20{rest}"),
        Some(_) => text,
    };
    text.strip_suffix(' ').map_or_else(|| text.clone(), |rest| format!(r"{rest}\x20"))
}

/// Breaks text such as XML after its newlines. Binary data stays on one line.
fn fold(text: &str) -> String {
    if text.contains(r"\x00") {
        return text.to_owned();
    }
    text.split_inclusive(r"\n").collect::<Vec<_>>().join(&format!("\n       {MORE}"))
}

impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let raw = |packet: &Packet| [&packet.payload[..], b"#", &packet.checksum].concat();
        let (word, bytes) = match self {
            Self::Packet(options) => {
                let options: Vec<_> =
                    options.iter().map(|it| fold(&protect(it.to_string()))).collect();
                return f.write_str(&options.join(&format!("\n      {OR}")));
            }
            Self::Exact(Act::Sent(Frame::Junk(junk))) => ("(junk)", junk.clone()),
            Self::Exact(Act::Sent(Frame::Packet(packet))) => ("(raw)", raw(packet)),
            Self::Exact(Act::Sent(Frame::Notification(packet))) => ("(notification)", raw(packet)),
            Self::Exact(act) => {
                return f.write_str(WORDS.iter().find(|word| word.1 == *act).ok_or(fmt::Error)?.0);
            }
        };
        write!(f, "{word} {}", write_literal(&bytes).replace(' ', r"\x20"))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:6} {} {}", self.channel, self.side, self.body)
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comments = |f: &mut fmt::Formatter<'_>, comments: &[String]| {
            comments.iter().try_for_each(|comment| writeln!(f, "#{comment}"))
        };
        writeln!(f, "{MAGIC} {VERSION}")?;
        for (key, value) in self.header.clone().fields() {
            if let Some(value) = value {
                writeln!(f, "{key}: {}", value.replace(char::is_control, " ").trim())?;
            }
        }
        for (index, line) in self.lines.iter().enumerate() {
            if index == 0 || !line.comments.is_empty() {
                writeln!(f)?;
            }
            comments(f, &line.comments)?;
            writeln!(f, "{line}")?;
        }
        comments(f, &self.closing_comments)
    }
}
