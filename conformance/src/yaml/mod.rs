//! The one place that reads YAML: limits, and errors with a caret and the nearest valid key.

mod events;
mod outline;

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use miette::{NamedSource, SourceSpan};
use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};

use crate::text::decoding;
pub use outline::{MAX_DEPTH, MAX_EXPANDED};
pub(crate) use outline::{Node, Outline};

/// The largest YAML file, in bytes.
pub const MAX_BYTES: u64 = 4 << 20;
/// The newest version of the manifest and scenario formats.
pub const FORMAT_VERSION: u32 = 1;

/// A file that cannot be used.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum LoadError {
    /// It cannot be read, or is neither UTF-8 nor UTF-16 with a byte order mark.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// It is over one of the limits.
    #[error("{name} is over the limit of {limit}")]
    OverLimit {
        /// The file.
        name: String,
        /// The limit, in words.
        limit: String,
    },
    /// Its content is wrong.
    #[error(transparent)]
    #[diagnostic(transparent)]
    Invalid(Box<Mistake>),
}

/// A wrong place in a file.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{}: {message}", text.name())]
pub struct Mistake {
    message: String,
    #[source_code]
    text: NamedSource<String>,
    #[label("here")]
    span: Option<SourceSpan>,
    #[help]
    help: Option<String>,
}

/// A YAML file's name and text.
#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call the file.
    pub name: String,
    /// Its content, without a byte order mark.
    pub text: String,
}

impl Source {
    /// A source that is already in memory.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: text.trim_start_matches('\u{feff}').to_owned() }
    }

    /// Reads a file of at most [`MAX_BYTES`].
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        let unreadable = |cause| LoadError::Unreadable { path: path.to_owned(), cause };
        let mut text = String::new();
        let file = File::open(path).map_err(unreadable)?;
        let size =
            decoding(file).take(MAX_BYTES + 1).read_to_string(&mut text).map_err(unreadable)?;
        let source = Self::new(path.display().to_string(), &text);
        if size as u64 > MAX_BYTES {
            return Err(source.over_limit(format!("{} MiB for a YAML file", MAX_BYTES >> 20)));
        }
        Ok(source)
    }

    /// Parses the text. A `version` newer than [`FORMAT_VERSION`] is refused before anything else.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, LoadError> {
        Outline::new(&self.text).map_err(|limit| self.over_limit(limit))?;
        serde_yaml::from_str(&self.text).map_err(|error| {
            self.newer_version().unwrap_or_else(|| {
                let message = error.to_string();
                let at = error.location().map(|at| at.index());
                let help = suggestion_for(&message).or_else(|| self.pasted_mark_after(at?));
                let message = message.split(" at line ").next().unwrap_or_default();
                self.mistake_at(at, message, help)
            })
        })
    }

    /// An error that points at the first occurrence of `word`.
    pub fn mistake(&self, word: &str, message: impl Display, help: Option<String>) -> LoadError {
        self.mistake_at(self.text.find(word), message, help)
    }

    /// An error that points at a byte of the text.
    pub(crate) fn mistake_at(
        &self,
        at: Option<usize>,
        why: impl Display,
        help: Option<String>,
    ) -> LoadError {
        let span = at.map(|at| {
            let at = self.text.floor_char_boundary(at);
            let rest = &self.text[at..];
            (at, rest.find([':', ' ', ',', ']', '\r', '\n']).unwrap_or(rest.len())).into()
        });
        let text = NamedSource::new(&self.name, self.text.clone());
        LoadError::Invalid(Box::new(Mistake { message: why.to_string(), text, span, help }))
    }

    /// What a paste has left in the rest of the line: a Markdown fence, or a character that only looks like a space.
    fn pasted_mark_after(&self, at: usize) -> Option<String> {
        let line = self.text.get(at..)?.lines().next()?;
        if line.starts_with("```") {
            return Some("this line is Markdown's fence, and no part of the YAML".to_owned());
        }
        let name = if line.starts_with('\t') {
            "a tab"
        } else {
            line.contains('\u{a0}').then_some("a no-break space")?
        };
        Some(format!("this line has {name}, where YAML needs plain spaces"))
    }

    fn over_limit(&self, limit: String) -> LoadError {
        LoadError::OverLimit { name: self.name.clone(), limit }
    }

    /// A newer file may have keys that we lack, and then its version is the cause to name.
    fn newer_version(&self) -> Option<LoadError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = serde_yaml::from_str(&self.text).ok()?;
        let error = Version::try_from(version).err()?;
        Some(self.mistake("version", error, None))
    }
}

/// The version of a file's format.
#[derive(Clone, Copy, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "u32")]
pub struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1..=FORMAT_VERSION => Ok(Self),
            _ => Err(format!(
                "this file has version {version}, and this Lanewise reads version {FORMAT_VERSION}"
            )),
        }
    }
}

/// "did you mean …?", if one of `known` is close to `word`.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let scored = known.into_iter().map(|it| (strsim::jaro_winkler(word, it), it));
    let (score, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.7).then(|| format!("did you mean `{nearest}`?"))
}

/// Serde says "unknown field `a`, expected one of `b`, `c`".
fn suggestion_for(message: &str) -> Option<String> {
    let mut quoted = message.split_once("unknown ")?.1.split('`').skip(1).step_by(2);
    did_you_mean(quoted.next()?, quoted)
}

/// Deserializes any scalar through [`FromStr`], so that an error points at that scalar.
pub(crate) fn parse_scalar<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: FromStr<Err: Display>,
    D: Deserializer<'de>,
{
    struct Scalar<T>(PhantomData<T>);

    impl<T: FromStr<Err: Display>> Visitor<'_> for Scalar<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("text (quote it if it starts with `{` or `[`, or holds `: `)")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(E::custom)
        }
    }

    deserializer.deserialize_str(Scalar(PhantomData))
}
