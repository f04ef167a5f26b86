//! What the user sees while a kernel runs: its output, its errors, and below them a progress bar.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use lanewise_simulator::KernelStats;

/// A kernel that ends sooner than this shows no progress bar.
const QUICK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Console {
    bar: Option<ProgressBar>,
}

impl Console {
    pub(super) fn print(&self, output: &[u8]) {
        if !output.is_empty() {
            // A reader that has gone away is no reason to stop the kernel.
            self.above_bar(|| {
                _ = io::stdout().write_all(output).and_then(|()| io::stdout().flush())
            });
        }
    }

    pub(super) fn error(&self, message: impl Display) {
        self.above_bar(|| eprintln!("error: {message}"));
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

    fn above_bar(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
