//! What a gate is asked, and what its answers do.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anykube_core::provider::async_trait;
use anykube_core::{Answer, ClusterSpec, ErrorKind, Feature, Gate, GateContext, Outcome};

use super::{advance_until_ended, assert_mentions, failure, pending, resized};
use crate::sim::{CallKind, Meddling};
use crate::suite::case::{Case, case};
use crate::suite::scripted_gate::ScriptedGate;
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let core = [
        case!(a_refused_step_writes_nothing),
        case!(a_gate_that_says_later_is_asked_again_under_advance),
        case!(a_gate_that_never_gives_way_times_out_with_its_reason),
        case!(a_check_that_never_answers_times_out),
        case!(a_failed_check_fails_a_rerun_that_has_no_steps),
        case!(a_run_that_began_with_gates_does_not_go_on_without),
        case!(a_destroy_asks_before_its_step_and_checks_nothing),
        case!(a_removal_is_decided_again_after_the_gate).with_several_pools(),
    ];
    let mut cases = Vec::from(core.map(Case::core_only));
    cases.extend([
        case!(a_gate_hears_of_each_part_of_a_replacement).with_replacements(),
        case!(a_refused_removal_leaves_the_pool_untouched).with_several_pools(),
    ]);
    cases
}

fn replaced(world: &World) -> ClusterSpec {
    let mut spec = world.spec("prod");
    spec.node_pools = world.replaced_pool("main", 0).into_iter().collect();
    spec
}

fn later(after: Duration) -> Answer {
    let reason = "two pods are left".into();
    Answer::Later { after, reason }
}

async fn a_gate_hears_of_each_part_of_a_replacement(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    let old = world.pool_view("prod", "main");
    let gate = ScriptedGate::open();
    let fleet = world.fleet([&replaced(world)]).allow_replace(true);
    world.converge(&fleet.gate(gate.clone())).await?;

    // A busy cloud makes the step try its removal again.
    let mut heard = gate.heard();
    let removals = heard.iter().filter(|it| it.starts_with("remove")).count();
    assert!(removals >= world.sent(CallKind::DeletePool), "{heard:?}");
    heard.dedup();
    let step = "replace pool main, successor first";
    let expected = [
        format!("before prod: {step}"),
        format!("remove {}", old.id),
        format!("done: {step}"),
        "after prod".into(),
    ];
    assert_eq!(heard, expected);
    Ok(())
}

async fn a_refused_step_writes_nothing(world: &World) -> TestResult {
    let refusing = ScriptedGate::refusing("before");
    let second = ScriptedGate::open();
    let fleet = world.fleet([&world.spec("prod")]);
    let fleet = fleet.gate(refusing).gate(second.clone());
    let error = failure(world.apply(&fleet).await);
    assert_eq!(error.kind(), ErrorKind::Refused);
    assert_mentions(&error, &["the smoke test failed"]);
    assert_eq!(second.heard(), ["failed: create cluster"]);
    world.assert_no_writes();
    Ok(())
}

async fn a_gate_that_says_later_is_asked_again_under_advance(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    let sim = world.sim().clone();
    let after = world.provision();
    let asked = AtomicU32::new(0);
    let gate = ScriptedGate::new(move |question| {
        let has_written = sim.log().iter().any(|it| it.call.action.is_write());
        assert_eq!(has_written, question.starts_with("after"), "{question}");
        match asked.fetch_add(1, Ordering::Relaxed) % 3 {
            2 => Answer::GoOn,
            _ => later(after),
        }
    });
    let fleet = world.fleet([&resized(&spec, 3)]).gate(gate.clone());
    advance_until_ended(&fleet, fleet.plan().await?).await?;
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    // Three times before the step, its end, and three times after the cluster.
    assert_eq!(gate.heard().len(), 7, "{:?}", gate.heard());
    Ok(())
}

async fn a_gate_that_never_gives_way_times_out_with_its_reason(world: &World) -> TestResult {
    let gate = ScriptedGate::new(|_| later(Duration::MAX));
    let fleet = world.fleet([&world.spec("prod")]).gate(gate);
    let error = failure(world.apply(&fleet.timeout(world.soon())).await);
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_mentions(&error, &["two pods are left"]);
    world.assert_no_writes();
    Ok(())
}

async fn a_check_that_never_answers_times_out(world: &World) -> TestResult {
    struct Silent;
    #[async_trait]
    impl Gate for Silent {
        async fn after_cluster(&self, _: &GateContext<'_>) -> Answer {
            std::future::pending().await
        }
    }
    let fleet = world.fleet([&world.spec("prod")]).gate(Silent);
    let error = failure(world.apply(&fleet.timeout(world.soon())).await);
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_mentions(&error, &["the check did not end"]);
    Ok(())
}

async fn a_failed_check_fails_a_rerun_that_has_no_steps(world: &World) -> TestResult {
    let fleet = world.fleet([&world.spec("prod")]);
    let checked = fleet.clone().gate(ScriptedGate::refusing("after"));
    for has_steps in [true, false] {
        let plan = checked.plan().await?;
        assert_eq!(plan.has_changes(), has_steps);
        let failure = failure(checked.apply(plan).await);
        assert_eq!(failure.report().clusters[0].check, Some(Outcome::Failed));
        assert!(!failure.should_plan_again());
    }
    world.apply(&fleet.gate(ScriptedGate::open())).await?;
    Ok(())
}

async fn a_destroy_asks_before_its_step_and_checks_nothing(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let pool = world.given(&spec).await?.pools.remove(0).id;
    let gate = ScriptedGate::open();
    let fleet = world.fleet([&spec, &world.spec("gone")]).gate(gate.clone());
    world.destroy(&fleet).await?;
    let mut expected = Vec::new();
    if world.harness.pools_block_deletion() {
        expected.extend([
            "before prod: delete pool main".to_string(),
            format!("remove {pool}"),
            "done: delete pool main".into(),
        ]);
    }
    expected.extend(["before prod: delete cluster", "done: delete cluster"].map(String::from));
    assert_eq!(gate.heard(), expected);
    Ok(())
}

async fn a_refused_removal_leaves_the_pool_untouched(world: &World) -> TestResult {
    // Some clouds first lower an autoscaler's minimum.
    let mut old = world.pool("old");
    if world.harness().has(Feature::Autoscaling) {
        old = old.autoscale(1..=3);
    }
    let spec = world.spec("prod");
    world.given(&spec.clone().node_pool(old)).await?;
    let fleet = world.fleet([&spec]).prune(true);
    let gated = fleet.clone().gate(ScriptedGate::refusing("remove"));
    assert_eq!(
        failure(world.apply(&gated).await).kind(),
        ErrorKind::Refused
    );
    world.assert_no_writes();

    let gate = ScriptedGate::open();
    world.converge(&fleet.gate(gate.clone())).await?;
    let heard = gate.heard();
    let asked = heard.iter().filter(|it| it.starts_with("remove")).count();
    let sent = world.sent(CallKind::UpdatePool) + world.sent(CallKind::DeletePool);
    assert!(asked >= sent, "{sent} writes after {heard:?}");
    Ok(())
}

async fn a_run_that_began_with_gates_does_not_go_on_without(world: &World) -> TestResult {
    let fleet = world.fleet([&world.spec("prod")]);
    let gated = fleet.clone().gate(ScriptedGate::open());
    let checkpoint = pending(gated.advance(gated.plan().await?).await)?;
    let error = failure(advance_until_ended(&fleet, checkpoint).await);
    assert_eq!(error.kind(), ErrorKind::OutOfDate);
    assert_mentions(&error, &["began with gates"]);
    Ok(())
}

async fn a_removal_is_decided_again_after_the_gate(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let cluster = world
        .given(&spec.clone().node_pool(world.pool("old")))
        .await?;
    let main = world.pool_view("prod", "main").id;
    let sim = world.sim().clone();
    let gate = ScriptedGate::new(move |question| {
        if question.starts_with("remove") {
            // The pool that was to take the pods loses its nodes meanwhile.
            let emptied = sim.meddle(&Meddling::SetCount {
                cluster: cluster.id.clone(),
                pool: main.clone(),
                count: 0,
            });
            assert!(emptied.is_ok());
        }
        Answer::GoOn
    });
    let error = failure(
        world
            .apply(&world.fleet([&spec]).prune(true).gate(gate))
            .await,
    );
    assert_eq!(error.kind(), ErrorKind::OutOfDate, "{error}");
    world.assert_no_writes();
    Ok(())
}
