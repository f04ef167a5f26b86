//! The files of one kind in a vendor's folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The paths with one of these extensions, in either case, in order of name.
///
/// Hidden files are passed over: macOS leaves `._a.yaml` beside `a.yaml`, and Emacs `.#a.yaml`.
pub(crate) fn files_in(folder: &Path, extensions: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes()[0] == b'.');
        let extension = path.extension().unwrap_or_default();
        if !is_hidden && extensions.iter().any(|it| extension.eq_ignore_ascii_case(it)) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}
