//! What a gate that drains pools relies on.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anykube_core::provider::async_trait;
use anykube_core::{
    Advance, Answer, Checkpoint, Condition, Error, ErrorKind, EventKind, Fleet, Gate, GateContext,
    Interrupt, Outcome, Plan, Step,
};

use super::{advance_until_ended, assert_mentions, failure, resized, stored, verdict};
use crate::sim::{CallKind, Meddling};
use crate::suite::case::{Case, case};
use crate::suite::scripted_gate::ScriptedGate;
use crate::suite::{TestResult, World};

const FAILED: &str = "failed: replace pool main, successor first";
const MOMENT: Duration = Duration::from_secs(5);

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        case!(a_gate_is_told_of_a_refusal_and_of_a_time_out),
        case!(a_gate_is_told_when_a_checkpoint_has_expired),
        case!(each_new_reason_of_a_gate_is_an_event),
        case!(a_long_drain_leaves_the_deletion_its_own_time),
        case!(an_interrupted_drain_is_reported_as_running),
        case!(old_nodes_that_are_no_longer_ready_hold_nothing_up),
        case!(an_unfit_successor_goes_only_through_the_gate),
        case!(a_gate_refuses_a_plan_whatever_the_kind_of_its_error),
        case!(a_drained_pool_is_not_warned_of),
        case!(a_plan_that_drains_is_not_carried_out_without_a_drain),
    ];
    cases.map(|it| it.with_replacements().core_only()).into()
}

/// Creates the sample cluster, and gives the fleet that replaces its pool.
async fn replacing(world: &World) -> TestResult<Fleet> {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;
    spec.node_pools = world.replaced_pool("main", 0).into_iter().collect();
    Ok(world.fleet([&spec]).allow_replace(true))
}

/// Puts off the questions that begin so, once with each of the `reasons`.
fn putting_off(start: &'static str, after: Duration, reasons: &[&str]) -> ScriptedGate {
    let reasons: Vec<String> = reasons.iter().map(ToString::to_string).collect();
    let asked = AtomicUsize::new(0);
    ScriptedGate::new(move |question| {
        if !question.starts_with(start) {
            return Answer::GoOn;
        }
        match reasons.get(asked.fetch_add(1, Ordering::Relaxed)).cloned() {
            Some(reason) => Answer::Later { after, reason },
            None => Answer::GoOn,
        }
    })
}

fn never_drained(world: &World) -> ScriptedGate {
    putting_off("remove", world.provision(), &["a budget holds"; 20])
}

fn removals(gate: &ScriptedGate) -> Vec<String> {
    let mut heard = gate.heard();
    heard.retain(|question| question.starts_with("remove"));
    heard
}

#[track_caller]
fn assert_told_of_failure(world: &World, gate: &ScriptedGate) {
    let heard = gate.heard();
    assert!(!removals(gate).is_empty(), "{heard:?}");
    let told = heard.iter().position(|it| it == FAILED);
    assert_eq!(told, Some(heard.len() - 1), "{heard:?}");
    assert_eq!(world.sent(CallKind::DeletePool), 0);
}

async fn a_gate_is_told_of_a_refusal_and_of_a_time_out(world: &World) -> TestResult {
    let fleet = replacing(world).await?.timeout(world.soon());
    for advances in [false, true] {
        for (gate, kind) in [
            (ScriptedGate::refusing("remove"), ErrorKind::Refused),
            (never_drained(world), ErrorKind::Timeout),
        ] {
            let gated = fleet.clone().gate(gate.clone());
            let end = if advances {
                advance_until_ended(&gated, gated.plan().await?).await
            } else {
                world.apply(&gated).await
            };
            assert_eq!(failure(end).kind(), kind);
            assert_told_of_failure(world, &gate);
        }
    }
    Ok(())
}

async fn a_gate_is_told_when_a_checkpoint_has_expired(world: &World) -> TestResult {
    let gate = never_drained(world);
    let fleet = replacing(world).await?;
    let fleet = fleet.timeout(world.soon()).gate(gate.clone());
    let mut next = Checkpoint::from(fleet.plan().await?);
    while removals(&gate).is_empty() {
        let Advance::Pending {
            checkpoint, after, ..
        } = fleet.advance(next).await
        else {
            return Err("the run ended before its removal".into());
        };
        tokio::time::sleep(after).await;
        next = stored(&checkpoint);
    }
    tokio::time::sleep(world.soon() * 2).await;

    let error = failure(advance_until_ended(&fleet, next).await);

    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_mentions(&error, &["a budget holds"]);
    assert_eq!(removals(&gate).len(), 2, "the limit began anew");
    assert_told_of_failure(world, &gate);
    Ok(())
}

async fn each_new_reason_of_a_gate_is_an_event(world: &World) -> TestResult {
    let shown = Arc::new(Mutex::new(Vec::new()));
    let notes = shown.clone();
    let note = move |kind: &EventKind| {
        if let EventKind::Waiting(state) = kind
            && state.word == "waiting at a gate"
        {
            let mut notes = notes.lock().expect("no watcher panics");
            notes.push(state.message.clone().unwrap_or_default());
        }
    };
    let note_check = note.clone();
    let fleet = replacing(world)
        .await?
        .gate(putting_off(
            "remove",
            MOMENT,
            &["2 pods", "2 pods", "1 pod"],
        ))
        .gate(putting_off(
            "after",
            MOMENT,
            &["2 nodes", "1 node", "1 node"],
        ))
        .on_event(move |event| note(&event.kind))
        .on_check(move |event| note_check(&event.kind));

    advance_until_ended(&fleet, fleet.plan().await?).await?;

    let shown = shown.lock().expect("no watcher panics").clone();
    assert_eq!(shown, ["2 pods", "1 pod", "2 nodes", "1 node"]);
    Ok(())
}

async fn a_long_drain_leaves_the_deletion_its_own_time(world: &World) -> TestResult {
    let gate = putting_off("remove", world.soon() - MOMENT, &["a budget holds"]);
    let fleet = replacing(world).await?.timeout(world.soon());
    world.converge(&fleet.gate(gate)).await?;
    assert_eq!(world.before_each(CallKind::DeletePool).len(), 1);
    Ok(())
}

async fn an_interrupted_drain_is_reported_as_running(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let with_old = spec.clone().node_pool(world.pool("old"));
    world.given(&with_old).await?;
    let interrupt = Interrupt::new();
    let signal = interrupt.clone();
    let gate = ScriptedGate::new(move |question| {
        if question.starts_with("remove") {
            signal.trigger();
        }
        Answer::GoOn
    });
    let fleet = world.fleet([&spec]).prune(true).interrupt(&interrupt);
    let fleet = fleet.gate(gate.clone());

    let stopped = failure(fleet.apply(fleet.plan().await?).await);

    let step = &stopped.report().clusters[0].steps[0];
    assert_eq!(step.outcome, Outcome::Running);
    assert_eq!(gate.heard().last(), removals(&gate).last());
    world.assert_no_writes();
    Ok(())
}

/// A cloud may count a cordoned node as not ready.
async fn old_nodes_that_are_no_longer_ready_hold_nothing_up(world: &World) -> TestResult {
    let fleet = replacing(world).await?;
    let old = world.pool_view("prod", "main");
    let refused = fleet.clone().gate(ScriptedGate::refusing("remove"));
    failure(world.apply(&refused).await);
    for _ in 0..old.ready_nodes {
        world.sim().meddle(&Meddling::Degrade {
            cluster: world.view("prod").id,
            pool: old.id.clone(),
        })?;
    }

    let gate = putting_off("remove", MOMENT, &["2 pods", "1 pod"]);
    world.converge(&fleet.gate(gate.clone())).await?;

    assert!(removals(&gate).len() >= 3, "{:?}", gate.heard());
    assert_ne!(world.pool_view("prod", "main").id, old.id);
    Ok(())
}

async fn an_unfit_successor_goes_only_through_the_gate(world: &World) -> TestResult {
    let fleet = replacing(world).await?;
    let old = world.pool_view("prod", "main").id;
    let refusing = || ScriptedGate::refusing("remove");
    failure(world.apply(&fleet.gate(refusing())).await);
    let mut pools = world.view("prod").pools;
    pools.retain(|pool| pool.id != old && pool.owner.is_some());
    let reverted = world.fleet([&world.spec("prod")]).allow_replace(true);
    world.clear_log();

    let gate = refusing();
    let error = failure(world.apply(&reverted.clone().gate(gate.clone())).await);

    assert_eq!(error.kind(), ErrorKind::Refused);
    assert_eq!(removals(&gate), [format!("remove {}", pools[0].id)]);
    world.assert_no_writes();
    world.converge(&reverted.gate(ScriptedGate::open())).await?;
    assert_eq!(world.pool_view("prod", "main").id, old);
    Ok(())
}

/// Says that it drains pools, where it is `able` to.
struct Draining {
    able: bool,
}

#[async_trait]
impl Gate for Draining {
    fn review(&self, _: &GateContext<'_>, steps: &[Step]) -> Result<(), Error> {
        if !self.able && steps.iter().any(|step| step.action.removes_pool()) {
            return Err(Error::unsupported("name a pool's nodes"));
        }
        Ok(())
    }

    fn drains_pools(&self) -> bool {
        true
    }
}

async fn a_gate_refuses_a_plan_whatever_the_kind_of_its_error(world: &World) -> TestResult {
    let fleet = replacing(world).await?;
    let saved = fleet.plan().await?;
    let gated = fleet.gate(Draining { able: false });
    for plan in [gated.plan().await?, gated.plan_within(&saved).await?] {
        assert_mentions(&verdict(&plan, Condition::Refused), &["a pool's nodes"]);
        failure(gated.apply(plan).await);
    }
    world.assert_no_writes();

    let growing = world.fleet([&resized(&world.spec("prod"), 3)]);
    let growing = growing.gate(Draining { able: false });
    world.converge(&growing).await?;
    Ok(())
}

async fn a_drained_pool_is_not_warned_of(world: &World) -> TestResult {
    let mentions = |plan: &Plan, words: &str| plan.clusters[0].warnings.concat().contains(words);
    let ignores_budgets = world.harness.rules.constraints().ends_nodes_without_drain;
    let fleet = replacing(world).await?;
    let shrinking = world.fleet([&resized(&world.spec("prod"), 1)]);

    let undrained = fleet.plan().await?;
    let drained = fleet.gate(Draining { able: true }).plan().await?;
    let shrunk = shrinking.gate(Draining { able: true }).plan().await?;

    assert_eq!(mentions(&undrained, "`--drain`"), ignores_budgets);
    assert!(!mentions(&drained, "disruption budgets"), "{drained}");
    assert_eq!(mentions(&shrunk, "disruption budgets"), ignores_budgets);
    assert!(!mentions(&shrunk, "`--drain`"), "{shrunk}");
    Ok(())
}

async fn a_plan_that_drains_is_not_carried_out_without_a_drain(world: &World) -> TestResult {
    let other = replacing(world).await?.gate(ScriptedGate::open());
    let draining = other.clone().gate(Draining { able: true });
    let saved: Plan = serde_json::from_str(&serde_json::to_string(&draining.plan().await?)?)?;

    let replanned = other.plan_within(&saved).await?;
    let applied = failure(other.apply(saved.clone()).await);

    assert_mentions(&verdict(&replanned, Condition::Refused), &["drains"]);
    assert_eq!(Error::from(applied).kind(), ErrorKind::OutOfDate);
    world.assert_no_writes();
    draining.apply(draining.plan_within(&saved).await?).await?;
    assert!(draining.plan().await?.is_empty());
    Ok(())
}
