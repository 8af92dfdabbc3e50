//! What a cloud's constraints add to a plan and to a step's limit.

use std::time::Duration;

use anykube_core::{
    Action, Condition, DeleteCluster, ErrorKind, Feature, Plan, ProviderExt, RunState,
};

use super::{assert_mentions, failure, resized, steps, verdict};
use crate::sim::{CallKind, Fault, FaultRule, Meddling};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        case!(ending_nodes_is_warned_of_where_budgets_are_ignored).with_replacements(),
        case!(a_clouds_step_limit_holds_unless_another_is_set)
            .needs("a cloud with a step limit of its own", |harness| {
                harness.rules.constraints().step_limit.is_some()
            }),
        case!(a_stopped_cluster_changes_only_if_it_is_started).needs(
            "a cloud whose stopped clusters take no changes",
            |harness| harness.rules.constraints().stopped_clusters_take_no_changes,
        ),
        case!(a_stopped_cluster_is_started_before_its_successor_is_undone)
            .with(Feature::StopCluster)
            .with_replacements(),
    ];
    cases.map(Case::core_only).into()
}

fn budget_warnings(plan: &Plan) -> Vec<String> {
    let mut warnings = plan.clusters[0].warnings.clone();
    warnings.retain(|warning| warning.contains("disruption budgets"));
    warnings
}

async fn ending_nodes_is_warned_of_where_budgets_are_ignored(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    let mut replaced = spec.clone();
    replaced.node_pools = world.replaced_pool("main", 0).into_iter().collect();
    let mut renamed = spec.clone();
    renamed.node_pools = vec![world.required(world.pool("renamed"))];

    let ending = [
        world.fleet([&resized(&spec, 1)]).plan().await?,
        world.fleet([&replaced]).allow_replace(true).plan().await?,
        world.fleet([&renamed]).prune(true).plan().await?,
        world
            .fleet([&spec])
            .plan_destroy(&DeleteCluster::default())
            .await?,
    ];
    let harmless = [
        world.fleet([&spec]).plan().await?,
        world.fleet([&resized(&spec, 3)]).plan().await?,
        world.fleet([&renamed]).plan().await?,
    ];

    let ignores_budgets = world.harness.rules.constraints().ends_nodes_without_drain;
    for plan in &ending {
        let warnings = budget_warnings(plan);
        assert_eq!(warnings.len(), usize::from(ignores_budgets), "{plan}");
        assert!(warnings.iter().all(|it| it.contains("pool main")), "{plan}");
    }
    for plan in &harmless {
        assert!(budget_warnings(plan).is_empty(), "{plan}");
    }
    Ok(())
}

async fn a_clouds_step_limit_holds_unless_another_is_set(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    world.sim().meddle(&Meddling::NoCapacity(true))?;
    let spec = world.spec("prod").node_pool(world.pool("stuck"));
    let own = world.harness.rules.constraints().step_limit;
    let own = own.ok_or("the cloud has no limit")?;
    let hour = Duration::from_hours(1);
    let with_an_hour = world.with_timing(world.timing().timeout(hour));

    for (fleet, limit) in [
        (world.fleet([&spec]), own),
        (with_an_hour.fleet([&spec]), hour),
        (world.fleet([&spec]).timeout(hour * 2), hour * 2),
    ] {
        let error = failure(world.apply(&fleet).await);

        assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
        assert_mentions(&error, &[&format!("after {}h", limit.as_secs() / 3600)]);
    }
    Ok(())
}

async fn a_stopped_cluster_changes_only_if_it_is_started(world: &World) -> TestResult {
    let stopped = world.spec("prod").state(RunState::Stopped);
    world.given(&stopped.clone().protect(true)).await?;
    let larger = resized(&stopped, 3);

    let plan = world.fleet([&larger]).plan().await?;

    let words = ["update pool main", "`state: running`"];
    assert_mentions(&verdict(&plan, Condition::Refused), &words);
    world
        .converge(&world.fleet([&stopped.protect(false)]))
        .await?;
    world
        .converge(&world.fleet([&larger.state(RunState::Running)]))
        .await?;
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    Ok(())
}

async fn a_stopped_cluster_is_started_before_its_successor_is_undone(world: &World) -> TestResult {
    let spec = world.spec("prod").state(RunState::Running);
    let before = world.given(&spec).await?;
    let mut replaced = spec.clone();
    replaced.node_pools = world.replaced_pool("main", 0).into_iter().collect();
    let cut = FaultRule::on(CallKind::CreatePool, Fault::CutAfter);
    let world = &world
        .kill(&world.fleet([&replaced]).allow_replace(true), cut)
        .await?;
    let provider = world.provider();
    let cluster = provider
        .find_cluster(&world.scope(), "prod")
        .await?
        .reference();
    world.sim().advance_clock(world.provision());
    let _ = world
        .finish(async || provider.clusters().stop(&cluster).await)
        .await?;
    let fleet = world.fleet([&spec]).allow_replace(true);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    let is_in_order = matches!(
        steps(&plan)[..],
        [Action::StartCluster, Action::DeleteSuccessor { .. }]
    );
    assert!(is_in_order, "{plan}");
    assert_eq!(world.view("prod").pools, before.pools);
    Ok(())
}
