//! Putting a cluster's steps in order.

use crate::Step;

/// A cluster's steps so far. Whatever is pushed runs after all that is there.
#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub(super) steps: Vec<Step>,
}

impl Schedule {
    pub(super) fn push(&mut self, step: Step) {
        self.in_parallel([step]);
    }

    /// Gives `step` this stage to itself, and moves the steps from there on back by one.
    pub(super) fn insert(&mut self, stage: usize, step: Step) {
        let index = self.steps.partition_point(|other| other.stage < stage);
        for later in &mut self.steps[index..] {
            later.stage += 1;
        }
        self.steps.insert(index, Step { stage, ..step });
    }

    pub(super) fn in_sequence(&mut self, steps: impl IntoIterator<Item = Step>) {
        for step in steps {
            self.push(step);
        }
    }

    pub(super) fn in_parallel(&mut self, steps: impl IntoIterator<Item = Step>) {
        let stage = self.steps.last().map_or(0, |last| last.stage + 1);
        for step in steps {
            self.steps.push(Step { stage, ..step });
        }
    }
}
