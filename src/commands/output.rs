//! Standard output and standard error. A write that fails never panics, and makes the command exit with 2.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use lanewise_conformance::text::visible;
use miette::{GraphicalReportHandler, GraphicalTheme};

/// The first failure, as a sentence.
static LOST: OnceLock<String> = OnceLock::new();

/// Prints a result, with whatever a terminal would act on spelled out.
pub(crate) fn say(line: impl Display) {
    _ = write_stdout(format!("{}\n", visible(&line.to_string())).as_bytes());
}

/// The same on standard error.
pub(crate) fn warn(line: impl Display) {
    write_stderr(format!("{}\n", visible(&line.to_string())).as_bytes());
}

/// Passes on another program's output as it is.
pub(crate) fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    note("standard output", stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Passes on another program's messages as they are.
pub(crate) fn write_stderr(bytes: &[u8]) {
    _ = note("standard error", io::stderr().write_all(bytes));
}

/// Remembers a failed write. A reader that has gone away, as `head` does, has lost nothing.
pub(crate) fn note(stream: &str, result: io::Result<()>) -> io::Result<()> {
    if let Some(error) = result.as_ref().err().filter(|it| it.kind() != ErrorKind::BrokenPipe) {
        LOST.get_or_init(|| format!("cannot write to {stream}: {error}"));
    }
    result
}

/// Fails if any output was lost.
pub(crate) fn check() -> miette::Result<()> {
    LOST.get().map_or(Ok(()), |why| Err(miette::miette!("{why}")))
}

/// Prints why a command could not run.
pub(crate) fn fail(error: &miette::Report) {
    let mut plain = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor());
    _ = handler.with_wrap_lines(false).render_report(&mut plain, error.as_ref());
    // Colours are control characters too, so a message that quotes any goes without.
    if visible(&plain) == plain {
        write_stderr(format!("{error:?}\n").as_bytes());
    } else {
        warn(plain);
    }
}
