//! Kills, time-outs and reverted edits.

use anykube_core::{ErrorKind, Fleet, PoolId};
use anykube_kubernetes::Drain;
use anykube_testkit::sim::{Fault, FaultRule, Refusal};
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;
use serde_json::json;

use crate::run::{Run, Said, say};
use crate::scene::{BUDGET, Pool, SHORT_LIMIT, Scene, assert_mentions, evicted};

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        a_kill_in_mid_drain_is_finished_by_a_rerun,
        a_time_out_uncordons_our_nodes_and_leaves_anothers_cordon,
        a_time_out_uncordons_though_the_cloud_cannot_be_read,
        a_rerun_that_times_out_uncordons_what_a_killed_run_cordoned,
        a_reverted_edit_uncordons_the_old_pool_and_then_drains_the_successor,
        a_reverted_prune_uncordons_the_pool,
        a_single_call_that_times_out_uncordons,
        a_single_call_that_was_dropped_is_undone,
    ]
}

/// Kills a run while a budget holds the pod `api-1` on `pool`.
async fn kill_in_mid_drain(scene: &Scene, fleet: Fleet, pool: &Pool) -> TestResult {
    scene.run_held_pod("api-1", &pool.nodes[0]).await?;
    Run::apply(fleet).until_it_says(&["api-1", BUDGET]).await?;
    scene.assert_untouched(pool);
    scene.assert_cordons(&pool.nodes, &[]).await
}

async fn a_kill_in_mid_drain_is_finished_by_a_rerun(scene: &Scene) -> TestResult {
    let old = &scene.main;
    scene.run_pod("web-1", &old.nodes[1]).await?;
    kill_in_mid_drain(scene, scene.replacing(), old).await?;
    let successor = scene.other_pool().await?;

    scene.allow_evictions(1).await?;
    Run::apply(scene.replacing()).end().await?;

    scene.assert_drained(old, &["api-1", "web-1"]).await?;
    assert_eq!(scene.world.view("prod").pools.len(), 1);
    assert_eq!(scene.world.pool_view("prod", "main").id, successor.id);
    Ok(())
}

async fn a_time_out_uncordons_our_nodes_and_leaves_anothers_cordon(scene: &Scene) -> TestResult {
    let (ours, others) = scene.main.nodes.split_at(1);
    scene.run_held_pod("api-1", &ours[0]).await?;
    let path = format!("/api/v1/nodes/{}", others[0]);
    let cordon = json!({"spec": {"unschedulable": true}});
    scene.server.patch(&path, &cordon).await?;

    let mut run = Run::apply(scene.replacing().timeout(SHORT_LIMIT));
    run.until_it_says(&["api-1", BUDGET]).await?;
    scene.assert_cordons(ours, others).await?;
    let error = run.failure().await?;

    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    assert_mentions(&error, &["api-1", BUDGET]);
    scene.assert_untouched(&scene.main);
    assert_eq!(scene.server.pods().await?, ["shop/api-1"]);
    scene.assert_cordons(&[], others).await
}

async fn a_time_out_uncordons_though_the_cloud_cannot_be_read(scene: &Scene) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    scene.run_held_pod("api-1", &extra.nodes[0]).await?;
    let mut run = Run::apply(scene.draining(&scene.spec).timeout(SHORT_LIMIT));
    run.until_it_says(&["api-1", BUDGET]).await?;
    scene.assert_cordons(&extra.nodes, &[]).await?;

    let sim = scene.world.sim();
    let outage = Fault::Refuse(Refusal::Unavailable);
    sim.inject(FaultRule::when(|call| !call.action.is_write(), outage).always());
    let error = run.failure().await?;
    sim.clear_faults();

    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    scene.assert_untouched(&extra);
    assert_eq!(scene.server.pods().await?, ["shop/api-1"]);
    scene.assert_cordons(&[], &[]).await
}

async fn a_rerun_that_times_out_uncordons_what_a_killed_run_cordoned(scene: &Scene) -> TestResult {
    kill_in_mid_drain(scene, scene.replacing(), &scene.main).await?;

    let fleet = scene.replacing().timeout(SHORT_LIMIT);
    let error = Run::apply(fleet).failure().await?;

    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    scene.assert_untouched(&scene.main);
    scene.assert_cordons(&[], &[]).await
}

async fn a_reverted_edit_uncordons_the_old_pool_and_then_drains_the_successor(
    scene: &Scene,
) -> TestResult {
    let old = &scene.main;
    kill_in_mid_drain(scene, scene.replacing(), old).await?;
    let successor = scene.other_pool().await?;
    scene.run_held_pod("api-2", &successor.nodes[0]).await?;
    scene.server.take_requests()?;

    let mut run = Run::apply(scene.draining(&scene.spec));
    run.until_it_says(&["api-2", BUDGET]).await?;
    scene.assert_untouched(&successor);
    scene.assert_cordons(&successor.nodes, &[]).await?;
    scene.allow_evictions(2).await?;
    run.end().await?;

    let requests = scene.assert_drained(&successor, &["api-2"]).await?;
    let written: Vec<bool> = requests
        .iter()
        .filter(|request| request.resource == "nodes" && request.is_write())
        .map(|request| successor.nodes.contains(&request.name))
        .collect();
    assert!(written.is_sorted(), "the old pool's nodes came second");
    scene.assert_untouched(old);
    assert_eq!(scene.server.pods().await?, ["shop/api-1"]);
    Ok(())
}

async fn a_reverted_prune_uncordons_the_pool(scene: &Scene) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    kill_in_mid_drain(scene, scene.draining(&scene.spec), &extra).await?;
    scene.allow_evictions(1).await?;

    let fleet = scene.draining(&scene.with_extra_pool());
    Run::apply(fleet).end().await?;

    scene.assert_untouched(&extra);
    assert!(evicted(&scene.server.take_requests()?).is_empty());
    scene.assert_cordons(&[], &[]).await
}

async fn a_single_call_that_times_out_uncordons(scene: &Scene) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    scene.run_held_pod("api-1", &extra.nodes[0]).await?;
    let timing = scene.world.timing().timeout(SHORT_LIMIT);
    let provider = scene.world.with_timing(timing).fresh_provider();
    let drain = Drain::default();
    let cluster = scene.reference();
    let pool = PoolId::from(extra.id.as_str());

    let said = Said::new(String::new());
    let on_wait = |message: &str| say(&said, message);
    let call = drain.delete_pool(provider.as_ref(), &cluster, &pool, on_wait);
    let mut run = Run::new(&said, call);
    run.until_it_says(&["api-1", BUDGET]).await?;
    scene.assert_cordons(&extra.nodes, &[]).await?;
    let error = run.failure().await?;

    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    scene.assert_untouched(&extra);
    scene.assert_cordons(&[], &[]).await
}

async fn a_single_call_that_was_dropped_is_undone(scene: &Scene) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    scene.run_held_pod("api-1", &extra.nodes[0]).await?;
    let drain = Drain::default();
    let provider = scene.world.provider().as_ref();
    let cluster = scene.reference();
    let pool = PoolId::from(extra.id.as_str());

    let said = Said::new(String::new());
    let on_wait = |message: &str| say(&said, message);
    let mut run = Run::new(&said, drain.delete_pool(provider, &cluster, &pool, on_wait));
    run.until_it_says(&["api-1", BUDGET]).await?;
    drop(run);
    scene.assert_cordons(&extra.nodes, &[]).await?;

    drain.uncordon(provider, &cluster, &pool).await?;

    scene.assert_untouched(&extra);
    scene.assert_cordons(&[], &[]).await
}
