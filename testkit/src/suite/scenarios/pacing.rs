//! The limits on how many clusters may fail, and on how many are worked on at once.

use std::sync::atomic::{AtomicBool, Ordering};

use anykube_core::provider::async_trait;
use anykube_core::{Answer, Gate, GateContext};

use super::{advance_until_ended, assert_mentions, failure};
use crate::sim::{CallKind, Fault, FaultRule, Trouble};
use crate::suite::case::{Case, case};
use crate::suite::scripted_gate::ScriptedGate;
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        case!(no_cluster_starts_after_too_many_failures),
        case!(failed_checks_count_on_a_rerun_too),
        case!(checks_after_a_soak_keep_to_the_limit_under_advance),
    ];
    cases.map(Case::core_only).into()
}

async fn no_cluster_starts_after_too_many_failures(world: &World) -> TestResult {
    let fails = Fault::Trouble(Trouble::FailedJob);
    let rule = FaultRule::when(|call| call.action.is_write(), fails);
    world.sim().inject(rule.always());
    let specs = ["a", "b", "c", "d", "e", "f"].map(|name| world.spec(name));
    let fleet = world.fleet(&specs).parallel(1).max_failures(2);
    // The rerun finds the same two failed.
    for _ in 0..2 {
        let failure = failure(fleet.apply(fleet.plan().await?).await);
        let clusters = failure.report().clusters.iter();
        assert_eq!(clusters.filter(|it| it.is_held_back()).count(), 4);
        assert_mentions(&failure, &["too many clusters have failed: a; b"]);
        assert_eq!(world.sent(CallKind::CreateCluster), 2);
    }

    let fleet = fleet.max_failures(3);
    failure(advance_until_ended(&fleet, fleet.plan().await?).await);
    assert_eq!(world.sent(CallKind::CreateCluster), 3);
    Ok(())
}

async fn failed_checks_count_on_a_rerun_too(world: &World) -> TestResult {
    let specs = ["a", "b", "c"].map(|name| world.spec(name));
    let fleet = world.fleet(&specs).parallel(1).max_failures(1);
    let fleet = fleet.gate(ScriptedGate::refusing("after"));
    failure(world.apply(&fleet).await);
    failure(world.apply(&fleet).await);
    failure(advance_until_ended(&fleet, fleet.plan().await?).await);
    assert_eq!(world.sent(CallKind::CreateCluster), 1);

    let passing = world.fleet(&specs).max_failures(1);
    world.converge(&passing.gate(ScriptedGate::open())).await?;
    Ok(())
}

async fn checks_after_a_soak_keep_to_the_limit_under_advance(world: &World) -> TestResult {
    /// Takes a while over each check, and refuses one that overlaps with another.
    #[derive(Default)]
    struct OneAtATime(AtomicBool);
    #[async_trait]
    impl Gate for OneAtATime {
        async fn after_cluster(&self, _: &GateContext<'_>) -> Answer {
            if self.0.swap(true, Ordering::Relaxed) {
                return Answer::Refuse("two checks at once".into());
            }
            tokio::task::yield_now().await;
            self.0.store(false, Ordering::Relaxed);
            Answer::GoOn
        }
    }
    let specs = [world.spec("a"), world.spec("b"), world.spec("c").wave(1)];
    let fleet = world.fleet(&specs).parallel(1).soak(world.provision());
    let fleet = fleet.gate(OneAtATime::default());
    advance_until_ended(&fleet, fleet.plan().await?).await?;
    assert_eq!(world.sim().contents().clusters.len(), 3);
    Ok(())
}
