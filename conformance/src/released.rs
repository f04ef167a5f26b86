//! The contract, the suite and the report page of revision 1, by which its reports are still verified.
//!
//! The archive is those files of the released commit, as `git archive` packs them.

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

static FILES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let packed = &include_bytes!("../released/1.tar.gz")[..];
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(packed));
    let read = |entry: io::Result<tar::Entry<_>>| {
        let entry = entry?;
        Ok((entry.path()?.display().to_string(), io::read_to_string(entry)?))
    };
    let files: io::Result<_> = archive.entries().and_then(|entries| entries.map(read).collect());
    files.expect("the archive is sound")
});

/// The path and text of each file whose path starts so, in order of path.
pub(crate) fn files(start: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let wanted =
        FILES.iter().filter(move |(path, text)| path.starts_with(start) && !text.is_empty());
    wanted.map(|(path, text)| (path.as_str(), text.as_str()))
}

pub(crate) fn file(path: &str) -> &'static str {
    &FILES[path]
}
