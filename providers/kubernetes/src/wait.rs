//! What a gate waits for, and how that becomes its answer.

use std::time::Duration;

use anykube_core::{Answer, Error, Result, Retry, Timing};

/// How many things a message names before it counts the rest.
const NAMED: usize = 5;

/// Why a gate does not give way yet.
#[derive(Debug, PartialEq)]
pub(crate) struct Wait {
    pub(crate) reason: String,
    /// Whether this turn changed something, so that the next one has work soon.
    has_moved: bool,
}

impl Wait {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            has_moved: false,
        }
    }

    pub(crate) fn moved(mut self, has_moved: bool) -> Self {
        self.has_moved = has_moved;
        self
    }

    pub(crate) fn pause(&self, timing: &Timing) -> Duration {
        // Each turn may list the whole cluster.
        let divisor = if self.has_moved { 10 } else { 1 };
        (timing.poll_max / divisor).max(timing.poll_min)
    }
}

/// The end of one look at a cluster: `None` if all is well, and an error for a refusal.
pub(crate) type Verdict = Result<Option<Wait>>;

pub(crate) fn may_pass(error: &Error) -> bool {
    error.retry() != Retry::No
}

/// Turns an error that may pass into a wait.
pub(crate) fn outlast(verdict: Verdict) -> Verdict {
    match verdict {
        Err(error) if may_pass(&error) => Ok(Some(Wait::new(error.to_string()))),
        other => other,
    }
}

pub(crate) fn answer(verdict: Verdict, timing: &Timing) -> Answer {
    match verdict {
        Ok(None) => Answer::GoOn,
        Ok(Some(wait)) => Answer::Later {
            after: wait.pause(timing),
            reason: wait.reason,
        },
        Err(error) => Answer::Refuse(error.to_string()),
    }
}

/// The first few in order, so that a message stays short and changes only when its facts do.
pub(crate) fn some_of(mut items: Vec<String>) -> String {
    items.sort();
    let others = items.len().saturating_sub(NAMED);
    items.truncate(NAMED);
    let named = items.join(", ");
    if others == 0 {
        return named;
    }
    format!("{named} and {others} more")
}

#[cfg(test)]
mod tests {
    use anykube_core::ErrorKind;

    use super::*;

    #[test]
    fn only_an_error_that_may_pass_is_waited_out() {
        let timing = Timing::default();
        let down = Error::new(ErrorKind::Transport, "down").with_retry(Retry::Safe);
        let later = Answer::Later {
            after: Duration::from_secs(10),
            reason: "down".into(),
        };
        assert_eq!(answer(outlast(Err(down)), &timing), later);
        let denied = Error::new(ErrorKind::Permission, "denied");
        let refusal = Answer::Refuse("denied".into());
        assert_eq!(answer(outlast(Err(denied)), &timing), refusal);
    }

    #[test]
    fn a_long_list_is_cut() {
        let items = (1..=7).rev().map(|number| format!("p{number}")).collect();
        assert_eq!(some_of(items), "p1, p2, p3, p4, p5 and 2 more");
    }

    #[test]
    fn a_turn_that_moved_something_is_followed_sooner() {
        let mut timing = Timing::default();
        let moved = Wait::new("evicting").moved(true);
        assert_eq!(moved.pause(&timing), Duration::from_secs(1));
        timing.poll_max = timing.poll_min;
        assert_eq!(moved.pause(&timing), timing.poll_min);
    }
}
