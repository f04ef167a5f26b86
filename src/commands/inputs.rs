//! No command writes over a file that it was given to read.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Refuses an output that is one of the inputs, under whatever name. A device or a pipe may be both.
pub(crate) fn protect(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    output: &Path,
) -> miette::Result<()> {
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|it| (it.dev(), it.ino()))
    };
    let Some(written) = identity(output) else { return Ok(()) };
    match inputs.into_iter().find(|it| identity(it.as_ref()) == Some(written)) {
        Some(input) => {
            miette::bail!("the output would overwrite the input, {}", input.as_ref().display())
        }
        None => Ok(()),
    }
}
