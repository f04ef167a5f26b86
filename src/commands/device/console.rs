//! What the user sees while a kernel runs: its output, its errors, and below them a progress bar.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use lanewise_simulator::KernelStats;

use crate::commands::output::{warn, write_stdout};

/// A kernel that ends sooner than this shows no progress bar.
const QUICK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Console {
    bar: Option<ProgressBar>,
}

impl Console {
    pub(super) fn print(&self, output: &[u8]) -> io::Result<()> {
        if output.is_empty() { Ok(()) } else { self.above_bar(|| write_stdout(output)) }
    }

    pub(super) fn error(&self, message: impl Display) {
        self.above_bar(|| warn(format_args!("error: {message}")));
    }

    /// It draws only on a terminal.
    pub(super) fn show_progress(&mut self, progress: &KernelStats) {
        if progress.elapsed > QUICK {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template(
                    "{prefix} {wide_bar} {human_pos}/{human_len} blocks, {msg}",
                );
                ProgressBar::new(progress.kernel.grid.count())
                    .with_style(style.expect("the template is valid"))
                    .with_prefix(progress.kernel.name.clone())
            });
            bar.set_position(progress.blocks);
            bar.set_message(format!(
                "{} million warp instructions",
                progress.warp_instructions / 1_000_000
            ));
        }
    }

    /// Removes the bar.
    pub(super) fn close(self) {
        self.bar.inspect(ProgressBar::finish_and_clear);
    }

    fn above_bar<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
