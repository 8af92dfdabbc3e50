//! The line, or the lines of a log, that show one step or call.

use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use anykube::provider::text::printable;
use indicatif::{ProgressBar, ProgressStyle};

use super::Detail;
use crate::console::Console;

const TICK: Duration = Duration::from_millis(100);
const DONE: Style = AnsiColor::Green.on_default();
const FAILED: Style = AnsiColor::Red.on_default();

/// One thing that is running.
pub(super) struct Activity {
    console: Console,
    title: String,
    detail: Detail,
    began: Instant,
    live_line: Option<ProgressBar>,
}

impl Activity {
    pub(super) fn start(console: &Console, title: &str, detail: Detail) -> Self {
        let live_line = console.live_line();
        if let Some(line) = &live_line {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>5}  {wide_msg}");
            line.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            line.enable_steady_tick(TICK);
        }
        let activity = Self {
            console: console.clone(),
            title: printable(title),
            detail,
            began: Instant::now(),
            live_line,
        };
        activity.update("started");
        activity
    }

    pub(super) fn update(&self, status: &str) {
        let text = format!("{}: {}", self.title, printable(status));
        match &self.live_line {
            Some(line) => line.set_message(text),
            None if self.detail == Detail::Everything => self.log("·", &text),
            None => {}
        }
    }

    pub(super) fn beat(&self) {
        if self.live_line.is_none() {
            self.update("still running");
        }
    }

    pub(super) fn end(&self, done: bool) {
        let (sign, style, word) = if done {
            ('✓', DONE, "done")
        } else {
            ('✗', FAILED, "failed")
        };
        if let Some(line) = &self.live_line {
            line.finish_and_clear();
        }
        if self.detail != Detail::Nothing {
            let sign = format!("{style}{sign}{style:#}");
            self.log(&sign, &format!("{}: {word}", self.title));
        }
    }

    fn log(&self, sign: &str, text: &str) {
        let elapsed = self.began.elapsed();
        let elapsed = match elapsed.as_secs() {
            ..60 => format!("{:.1}s", elapsed.as_secs_f32()),
            seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
        };
        self.console.err(&format!("{sign} {elapsed:>5}  {text}\n"));
    }
}
