//! Roll-outs: a wave starts only when all is well with the earlier ones.

use std::sync::{Arc, Mutex, PoisonError};

use anykube_core::{
    Advance, Answer, ApplyError, ClusterSpec, Condition, ErrorKind, Feature, Fleet, RunState,
    WaveEventKind,
};
use serde_json::json;

use super::{advance_until_ended, assert_mentions, failure, pending, resized, text, verdict};
use crate::sim::{CallKind, Fault, FaultRule, Meddling, Refusal, Stage, Trouble};
use crate::suite::case::{Case, case};
use crate::suite::scripted_gate::ScriptedGate;
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let core = [
        case!(waves_go_in_turn_under_apply_and_advance),
        case!(a_failed_check_holds_later_waves_on_a_rerun_too),
        case!(a_cluster_that_is_left_out_still_holds_later_waves),
        case!(a_cluster_that_is_left_out_is_checked),
        case!(a_canary_that_goes_bad_after_the_plan_holds_later_waves),
        case!(a_canary_that_goes_bad_during_its_check_holds_later_waves),
        case!(an_unreadable_canary_holds_later_waves),
        case!(work_in_flight_on_a_canary_is_waited_for),
        case!(a_soak_comes_before_the_checks_on_a_rerun_too),
        case!(a_plan_without_its_earlier_waves_says_so),
        case!(waves_can_be_ignored_and_do_not_order_a_destroy),
        case!(a_cluster_that_changed_its_wave_is_out_of_date),
        case!(a_canary_that_fails_while_another_is_waited_for_holds_later_waves),
        case!(a_canary_that_is_changed_after_its_check_is_checked_again),
        case!(a_pool_is_pruned_in_the_canary_first).with_several_pools(),
        case!(a_saved_plan_needs_its_canary),
        case!(only_a_run_with_waves_is_stored_as_version_2)
            .needs("a cloud that knows a cluster by its name", |harness| {
                !harness.has_identities()
            }),
    ];
    let mut cases = Vec::from(core.map(Case::core_only));
    cases.extend([
        case!(a_failed_upgrade_holds_later_waves_on_a_rerun_too),
        case!(a_canary_with_a_node_that_is_not_ready_holds_later_waves).with_node_readiness(),
        case!(a_canary_whose_nodes_never_came_holds_later_waves_on_a_rerun),
        case!(a_stopped_canary_is_healthy_only_if_its_spec_asks).with(Feature::StopCluster),
    ]);
    cases
}

/// Creates `canary` in wave 0 and `prod` in wave 1. Gives their specs with a node more each.
async fn two_waves(world: &World) -> TestResult<[ClusterSpec; 2]> {
    let specs = [world.spec("canary"), world.spec("prod").wave(1)];
    for spec in &specs {
        world.given(spec).await?;
    }
    Ok(specs.map(|spec| resized(&spec, 3)))
}

/// Applies, which has to leave `prod` untouched because of `canary`, for a reason with these words.
async fn assert_held(world: &World, fleet: &Fleet, words: &str) -> TestResult<ApplyError> {
    let failure = failure(fleet.apply(fleet.plan().await?).await);
    assert_prod_was_held(world, &failure, words);
    Ok(failure)
}

#[track_caller]
fn assert_prod_was_held(world: &World, failure: &ApplyError, words: &str) {
    let report = failure.report();
    let [hold] = &report.holds[..] else {
        panic!("expected one hold:\n{report}");
    };
    assert_eq!(hold.cluster, "canary");
    assert_mentions(&hold.reason, &[words]);
    let mut held = report.clusters.iter().filter(|it| it.is_held_back());
    assert!(held.any(|cluster| cluster.name == "prod"), "{report}");
    let prod = Some(world.view("prod").id);
    assert!(world.writes().iter().all(|it| it.call.cluster != prod));
}

async fn waves_go_in_turn_under_apply_and_advance(world: &World) -> TestResult {
    for prefix in ["apply", "advance"] {
        let name = |wave: u32| format!("{prefix}-{wave}");
        let specs = [7, 0, 2].map(|wave| world.spec(&name(wave)).wave(wave));
        let gate = ScriptedGate::open();
        let fleet = world.fleet(&specs).gate(gate.clone());
        let plan = fleet.plan().await?;
        world.clear_log();
        if prefix == "apply" {
            fleet.apply(plan).await?;
        } else {
            advance_until_ended(&fleet, plan).await?;
        }
        assert_eq!(gate.checked(), [0, 2, 7].map(name));
        assert_eq!(world.sent(CallKind::CreateCluster), 3);
        for before in world.writes().into_iter().filter_map(|write| write.before) {
            let mut clusters = before.clusters.iter();
            assert!(clusters.all(|cluster| cluster.stage == Stage::Ready));
        }
    }
    Ok(())
}

async fn a_failed_upgrade_holds_later_waves_on_a_rerun_too(world: &World) -> TestResult {
    two_waves(world).await?;
    let mut specs = [world.spec("canary"), world.spec("prod").wave(1)];
    for spec in &mut specs {
        spec.version = world.versions()[1].clone();
    }
    let fails = Fault::Trouble(Trouble::FailedJob);
    let rule = FaultRule::when(|call| call.action.is_write(), fails);
    world.sim().inject(rule.always());
    let first = assert_held(world, &world.fleet(&specs), "upgrade to").await?;
    assert!(matches!(first.kind(), ErrorKind::Failed | ErrorKind::Quota));
    assert_held(world, &world.fleet(&specs), "").await?;
    Ok(())
}

async fn a_failed_check_holds_later_waves_on_a_rerun_too(world: &World) -> TestResult {
    let specs = two_waves(world).await?;
    let fleet = world.fleet(&specs);
    let checked = fleet.clone().gate(ScriptedGate::refusing("after canary"));
    for _ in 0..2 {
        let failure = assert_held(world, &checked, "the smoke test failed").await?;
        assert_eq!(failure.kind(), ErrorKind::Refused);
        assert_eq!(world.pool_view("canary", "main").ready_nodes, 3);
    }
    let error = failure(advance_until_ended(&checked, checked.plan().await?).await);
    assert_mentions(&error, &["prod: an earlier wave is not well"]);
    world.converge(&fleet.gate(ScriptedGate::open())).await?;
    Ok(())
}

async fn a_cluster_that_is_left_out_still_holds_later_waves(world: &World) -> TestResult {
    let specs = two_waves(world).await?;
    let fleet = world.fleet(&specs).only(["prod"]);
    let plan = fleet.plan().await?;
    assert_mentions(&text(&plan), &["canary", "it still needs: update pool"]);
    let failure = assert_held(world, &fleet, "it still needs: update pool").await?;
    assert_eq!(failure.kind(), ErrorKind::HeldBack);
    assert!(!failure.should_plan_again());
    world.assert_no_writes();

    world.apply(&world.fleet(&specs).only(["canary"])).await?;
    world.converge(&fleet).await?;
    Ok(())
}

async fn a_cluster_that_is_left_out_is_checked(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let fleet = world.fleet([&world.spec("canary"), &prod]).only(["prod"]);
    let checked = fleet.clone().gate(ScriptedGate::refusing("after canary"));
    assert_held(world, &checked, "the smoke test failed").await?;

    let gate = ScriptedGate::open();
    let checked = fleet.gate(gate.clone());
    advance_until_ended(&checked, checked.plan().await?).await?;
    assert_eq!(gate.checked(), ["canary", "prod"]);
    Ok(())
}

async fn a_canary_that_goes_bad_after_the_plan_holds_later_waves(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let fleet = world.fleet([&world.spec("canary"), &prod]);
    let plan = fleet.plan().await?;
    assert!(plan.holds.is_empty());
    let cluster = world.view("canary").id;
    world.sim().meddle(&Meddling::Fail { cluster })?;
    assert_prod_was_held(world, &failure(fleet.apply(plan).await), "is");
    // A plan that repairs the canary foresees no hold.
    let holds = usize::from(!world.harness.has(Feature::Repair));
    assert_eq!(fleet.plan().await?.holds.len(), holds);
    Ok(())
}

async fn a_canary_that_goes_bad_during_its_check_holds_later_waves(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let cluster = world.view("canary").id;
    let breakage = Meddling::Fail { cluster };
    let sim = world.sim().clone();
    let gate = ScriptedGate::new(move |_| {
        assert!(sim.meddle(&breakage).is_ok());
        Answer::GoOn
    });
    let fleet = world.fleet([&world.spec("canary"), &prod]).gate(gate);
    assert_held(world, &fleet, "is").await?;
    Ok(())
}

async fn a_canary_with_a_node_that_is_not_ready_holds_later_waves(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let cluster = world.view("canary").id;
    let pool = world.pool_view("canary", "main").id;
    world.sim().meddle(&Meddling::Degrade {
        cluster: cluster.clone(),
        pool: pool.clone(),
    })?;
    let fleet = world.fleet([&world.spec("canary"), &prod]);
    assert_held(world, &fleet.clone().timeout(world.soon()), "").await?;

    world.sim().meddle(&Meddling::Heal { cluster, pool })?;
    world.converge(&fleet).await?;
    Ok(())
}

async fn an_unreadable_canary_holds_later_waves(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let fleet = world.fleet([&world.spec("canary"), &prod]);
    let plan = fleet.plan().await?;
    let outage = Fault::Refuse(Refusal::Unavailable);
    let rule = FaultRule::on(CallKind::ListClusters, outage);
    world.sim().inject(rule.always());
    let failure = failure(fleet.apply(plan).await);
    assert_prod_was_held(world, &failure, "");
    assert!(failure.should_plan_again());
    Ok(())
}

async fn work_in_flight_on_a_canary_is_waited_for(world: &World) -> TestResult {
    let specs = two_waves(world).await?;
    let colleague = world.fleet([&specs[0]]);
    pending(colleague.advance(colleague.plan().await?).await)?;
    world.show_work_in_flight();
    world.clear_log();

    world.converge(&world.fleet(&specs).only(["prod"])).await?;
    let before = world.before_each(CallKind::UpdatePool);
    assert_eq!(before[0].name, "canary");
    assert_eq!(before[0].pools[0].ready_nodes, 3);
    Ok(())
}

async fn a_stopped_canary_is_healthy_only_if_its_spec_asks(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let stopped = world.spec("canary").state(RunState::Stopped);
    world.given(&stopped).await?;
    let unasked = world.fleet([&world.spec("canary"), &prod]);
    assert_held(world, &unasked, "it is stopped").await?;
    world.converge(&world.fleet([&stopped, &prod])).await?;
    Ok(())
}

async fn a_soak_comes_before_the_checks_on_a_rerun_too(world: &World) -> TestResult {
    let specs = two_waves(world).await?;
    let soak = world.provision() * 20;
    let gate = ScriptedGate::open();
    let fleet = world.fleet(&specs).soak(soak).gate(gate.clone());

    // The first run is dropped in its soak, and the second starts from nothing.
    for _ in 0..2 {
        let mut from = fleet.plan().await?.into();
        loop {
            let Advance::Pending {
                checkpoint, after, ..
            } = fleet.advance(from).await
            else {
                return Err("the run ended without a soak".into());
            };
            if after == soak {
                // An early call does not cut it short.
                pending(fleet.advance(checkpoint).await)?;
                break;
            }
            tokio::time::sleep(after).await;
            from = checkpoint;
        }
        assert_eq!(gate.checked(), ["canary"]);
        assert_eq!(world.pool_view("prod", "main").count, 2);
    }

    let events = Arc::new(Mutex::new(Vec::new()));
    let sink = events.clone();
    let fleet = fleet.on_wave(move |event| {
        let mut events = sink.lock().unwrap_or_else(PoisonError::into_inner);
        events.push(event.clone());
    });
    world.converge(&fleet).await?;
    assert_eq!(gate.checked(), ["canary", "canary", "prod"]);
    let events = events.lock().unwrap_or_else(PoisonError::into_inner);
    let kinds: Vec<_> = events.iter().map(|event| event.kind.clone()).collect();
    assert_eq!(
        kinds,
        [WaveEventKind::Soaking(soak), WaveEventKind::Started]
    );
    let on_the_clouds_clock = events[1].time.duration_since(events[0].time);
    assert!(on_the_clouds_clock.unsigned_abs() >= soak);
    Ok(())
}

async fn a_plan_without_its_earlier_waves_says_so(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let fleet = world.fleet([&prod]);
    assert_mentions(&text(&fleet.plan().await?), &["no earlier wave"]);
    world.converge(&fleet).await?;
    Ok(())
}

async fn waves_can_be_ignored_and_do_not_order_a_destroy(world: &World) -> TestResult {
    let specs = two_waves(world).await?;
    let cluster = world.view("canary").id;
    world.sim().meddle(&Meddling::Fail { cluster })?;
    let emergency = world.fleet(&specs).only(["prod"]).ignore_waves(true);
    world.converge(&emergency).await?;

    world.destroy(&world.fleet(&specs).only(["prod"])).await?;
    assert!(world.sim().contents().cluster("prod").is_none());
    Ok(())
}

async fn a_cluster_that_changed_its_wave_is_out_of_date(world: &World) -> TestResult {
    let [canary, _] = two_waves(world).await?;
    let saved = world.fleet([&canary]).plan().await?;
    let moved = world.fleet([&canary.wave(2)]);
    let refusal = verdict(&moved.plan_within(&saved).await?, Condition::Refused);
    assert_eq!(refusal.kind(), ErrorKind::OutOfDate);
    assert_eq!(
        failure(moved.apply(saved).await).kind(),
        ErrorKind::OutOfDate
    );
    world.assert_no_writes();
    Ok(())
}

async fn only_a_run_with_waves_is_stored_as_version_2(world: &World) -> TestResult {
    for (wave, version) in [(0, 1), (1, 2)] {
        let fleet = world.fleet([&world.spec(&format!("c{wave}")).wave(wave)]);
        let plan = fleet.plan().await?;
        assert_eq!(json!(plan)["format"], version);
        let checkpoint = pending(fleet.advance(plan).await)?;
        assert_eq!(json!(checkpoint)["format"], version);
    }
    Ok(())
}

async fn a_canary_whose_nodes_never_came_holds_later_waves_on_a_rerun(world: &World) -> TestResult {
    let prod = world.spec("prod").wave(1);
    world.given(&prod).await?;
    world.sim().meddle(&Meddling::NoCapacity(true))?;
    let specs = [world.spec("canary"), resized(&prod, 3)];
    let fleet = world.fleet(&specs).timeout(world.soon());
    for _ in 0..2 {
        assert_held(world, &fleet, "").await?;
    }
    Ok(())
}

async fn a_canary_that_fails_while_another_is_waited_for_holds_later_waves(
    world: &World,
) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    // With all of its spec in the create call, it needs nothing but time.
    let busy = world.harness.rules.first_call(&world.spec("busy"));
    let colleague = world.fleet([&busy]);
    pending(colleague.advance(colleague.plan().await?).await)?;
    world.show_work_in_flight();

    let cluster = world.view("canary").id;
    let breakage = Meddling::Fail { cluster };
    let sim = world.sim().clone();
    let fleet = world.fleet([&world.spec("canary"), &busy, &prod]);
    let fleet = fleet.only(["prod"]).on_wave(move |event| {
        if matches!(event.kind, WaveEventKind::Waiting(_)) {
            assert!(sim.meddle(&breakage).is_ok());
        }
    });
    assert_held(world, &fleet, "is").await?;
    Ok(())
}

async fn a_canary_that_is_changed_after_its_check_is_checked_again(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let canary = world.view("canary");
    let resize = move |count| Meddling::SetCount {
        cluster: canary.id.clone(),
        pool: canary.pools[0].id.clone(),
        count,
    };
    let away = Mutex::new(Some(resize(5)));
    let sim = world.sim().clone();
    let gate = ScriptedGate::new(move |_| {
        if let Some(meddling) = away.lock().unwrap_or_else(PoisonError::into_inner).take() {
            assert!(sim.meddle(&meddling).is_ok());
        }
        Answer::GoOn
    });
    let sim = world.sim().clone();
    let fleet = world
        .fleet([&world.spec("canary"), &prod])
        .on_wave(move |event| {
            if matches!(event.kind, WaveEventKind::Waiting(_)) {
                assert!(sim.meddle(&resize(2)).is_ok());
            }
        });
    world.converge(&fleet.gate(gate.clone())).await?;
    assert_eq!(gate.checked(), ["canary", "canary", "prod"]);
    Ok(())
}

async fn a_pool_is_pruned_in_the_canary_first(world: &World) -> TestResult {
    let specs = [world.spec("canary"), world.spec("prod").wave(1)];
    for spec in &specs {
        world
            .given(&spec.clone().node_pool(world.pool("old")))
            .await?;
    }
    let fleet = world.fleet(&specs).prune(true);
    assert_held(
        world,
        &fleet.clone().only(["prod"]),
        "delete left-over pool old",
    )
    .await?;
    world.converge(&fleet).await?;
    Ok(())
}

async fn a_saved_plan_needs_its_canary(world: &World) -> TestResult {
    let [_, prod] = two_waves(world).await?;
    let canary = world.spec("canary");
    let saved = world.fleet([&canary, &prod]).plan().await?;
    for fleet in [world.fleet([&prod]), world.fleet([&canary.wave(2), &prod])] {
        let error = failure(fleet.plan_within(&saved).await);
        assert_eq!(error.kind(), ErrorKind::OutOfDate);
        assert_mentions(&error, &["`canary`", "wave 0"]);
    }
    Ok(())
}
