//! Work that the cloud rejects, fails or throttles.

use std::sync::mpsc;
use std::time::Duration;

use anykube_core::{ClusterSpec, Condition, Error, ErrorKind, EventKind, Feature, Outcome};

use super::{assert_mentions, failure, resized, verdict};
use crate::sim::{Call, CallKind, Fault, FaultRule, Refusal, Trouble};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(throttling_is_waited_out_for_as_long_as_hinted),
        case!(lasting_throttling_ends_as_a_rate_limit),
        case!(a_rejected_change_is_reported_and_only_the_rest_is_planned_again)
            .with_several_pools(),
        case!(a_create_that_fails_later_ends_the_wait_and_can_be_destroyed)
            .without(Feature::Repair),
        // Where the pool is the cluster itself, a failed resize shows in the cluster's state.
        case!(a_resize_that_fails_later_ends_the_wait_and_replaces_nothing).with_one_pool(),
        case!(a_dead_cluster_or_cloud_does_not_stop_the_rest_of_the_fleet),
    ]
}

fn is_read(call: &Call) -> bool {
    !call.action.is_write() && call.action != CallKind::Login
}

/// The error of a plan whose every read is throttled, with a hint that lies beyond the deadline.
async fn throttled_for_good(world: &World) -> TestResult<Error> {
    let throttle = Fault::Refuse(Refusal::Throttled(Duration::from_mins(10)));
    world
        .sim()
        .inject(FaultRule::when(is_read, throttle).always());
    Ok(verdict(
        &world.fleet([&world.spec("prod")]).plan().await?,
        Condition::Unreadable,
    ))
}

async fn lasting_throttling_ends_as_a_rate_limit(world: &World) -> TestResult {
    let error = throttled_for_good(world).await?;

    assert_eq!(error.kind(), ErrorKind::Throttled, "{error}");
    assert_mentions(&error, &["rate limit"]);
    world.assert_no_writes();
    Ok(())
}

async fn throttling_is_waited_out_for_as_long_as_hinted(world: &World) -> TestResult {
    const HINT: Duration = Duration::from_millis(200);
    let probe = throttled_for_good(&World::new(world.harness.clone())).await?;
    let gives_hints = probe
        .retry_after()
        .is_some_and(|wait| wait > Duration::from_mins(1));
    let throttle = Fault::Refuse(Refusal::Throttled(HINT));
    let mut created = false;
    let is_poll = move |call: &Call| {
        created |= call.action == CallKind::CreateCluster;
        created && is_read(call)
    };
    world.sim().inject(FaultRule::when(is_poll, throttle));
    world
        .sim()
        .inject(FaultRule::on(CallKind::ListClusters, throttle));

    world.converge(&world.fleet([&world.spec("prod")])).await?;

    let log = world.sim().log();
    let throttled: Vec<_> = log
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.fault.is_some())
        .collect();
    assert_eq!(
        (throttled.len(), world.sent(CallKind::CreateCluster)),
        (2, 1)
    );
    for (index, entry) in throttled {
        let again = log[index + 1..]
            .iter()
            .find(|later| later.call == entry.call)
            .ok_or("it was not repeated")?;
        assert!(
            !gives_hints || again.at - entry.at >= HINT,
            "{} was repeated too soon",
            entry.call.operation
        );
    }
    Ok(())
}

async fn a_rejected_change_is_reported_and_only_the_rest_is_planned_again(
    world: &World,
) -> TestResult {
    let mut spec = world
        .spec("prod")
        .node_pool(world.pool("b"))
        .node_pool(world.pool("c"));
    world.given(&spec).await?;
    spec.node_pools = spec
        .node_pools
        .into_iter()
        .map(|pool| pool.count(3))
        .chain([world.pool("new")])
        .collect();
    let rejected = world.pool_view("prod", "b").id;
    let is_second =
        move |call: &Call| call.action.is_write() && call.pool.as_ref() == Some(&rejected);
    world
        .sim()
        .inject(FaultRule::when(is_second, Fault::Refuse(Refusal::Invalid)).always());
    let fleet = world.fleet([&spec]);

    let error = failure(fleet.apply(fleet.plan().await?).await);

    assert_mentions(&error, &["rejected by the simulator"]);
    assert_eq!(
        world
            .writes()
            .iter()
            .filter(|write| write.fault.is_some())
            .count(),
        1,
        "it was sent again"
    );
    let third = if world.harness.has(Feature::ConcurrentPoolChanges) {
        Outcome::Done
    } else {
        Outcome::NotTried
    };
    let outcomes: Vec<_> = error.report().steps().map(|step| step.outcome).collect();
    assert_eq!(
        outcomes,
        [Outcome::Done, Outcome::Failed, third, Outcome::NotTried]
    );
    let outstanding = error
        .report()
        .steps()
        .filter(|step| step.outcome != Outcome::Done);
    let outstanding: Vec<_> = outstanding.map(|step| &step.step.action).collect();
    assert_eq!(super::steps(&fleet.plan().await?), outstanding);
    Ok(())
}

/// Applies `spec` while the job behind `action` fails, and checks that the error explains it.
pub(super) async fn fail_job(world: &World, spec: &ClusterSpec, action: CallKind) -> TestResult {
    world
        .sim()
        .inject(FaultRule::on(action, Fault::Trouble(Trouble::FailedJob)));
    let (accepted, handles) = mpsc::channel();
    let fleet = world.fleet([spec]).on_event(move |event| {
        if let EventKind::Accepted(operation) = &event.kind {
            accepted.send(operation.clone()).ok();
        }
    });

    let error = failure(world.apply(&fleet).await);

    assert!(
        matches!(error.kind(), ErrorKind::Failed | ErrorKind::Quota),
        "{:?}: {error}",
        error.kind()
    );
    let handle = handles.try_recv()?;
    let job = handle.job.as_deref().and_then(|job| job.split('?').next());
    assert_mentions(&error, &[job.unwrap_or(handle.cluster.id.as_str())]);
    assert_eq!(world.sent(action), 1);
    Ok(())
}

async fn a_create_that_fails_later_ends_the_wait_and_can_be_destroyed(world: &World) -> TestResult {
    let spec = world.spec("prod");
    fail_job(world, &spec, CallKind::CreateCluster).await?;

    let error = verdict(&world.fleet([&spec]).plan().await?, Condition::Failed);
    let listed = world.provider().clusters().list(&world.scope()).await?;
    let pools = listed[0].pools();
    let shows_no_ready_node = !pools.is_empty()
        && pools.iter().all(|pool| {
            let listed = pool.nodes.as_ref().map(|nodes| nodes.len() as u32);
            pool.ready_nodes() == Some(0) && listed == pool.count
        });
    assert_mentions(&error, &["mend it"]);
    let advises_destroy = error.to_string().contains("destroy");
    assert_eq!(advises_destroy, shows_no_ready_node, "{error}");
    world.destroy(&world.fleet([&spec])).await?;
    assert_eq!(world.sim().contents().clusters, []);
    Ok(())
}

async fn a_resize_that_fails_later_ends_the_wait_and_replaces_nothing(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    let spec = resized(&world.spec("prod"), 5);
    fail_job(world, &spec, CallKind::UpdatePool).await?;

    let plan = world.fleet([&spec]).allow_replace(true).plan().await?;

    assert!(
        !plan.is_empty()
            && plan.clusters[0]
                .state
                .as_ref()
                .is_some_and(|state| !state.is_ready()),
        "{plan}"
    );
    let mends = |step: &&anykube_core::Action| {
        step.is_wait() || matches!(step, anykube_core::Action::UpdatePool { .. })
    };
    assert!(super::steps(&plan).iter().all(mends), "{plan}");
    Ok(())
}

async fn a_dead_cluster_or_cloud_does_not_stop_the_rest_of_the_fleet(world: &World) -> TestResult {
    let dead = world.spec("dead").protect(true);
    let fine = world.spec("fine");
    world.apply(&world.fleet([&dead, &fine])).await?;
    world.fail_for_good(world.view("dead").id)?;
    let (far, _port) = world.unreachable()?;
    let fine = resized(&fine, 3);
    let fleet = |dead| {
        world
            .fleet([dead, &fine])
            .cluster(far.fresh_provider(), world.spec("far"))
    };

    let plan = fleet(&dead).plan().await?;
    let conditions: Vec<_> = plan
        .clusters
        .iter()
        .map(|cluster| cluster.condition)
        .collect();
    let of_the_dead = if world.harness.has(Feature::Repair) {
        Condition::Change
    } else {
        Condition::Failed
    };
    assert_eq!(
        conditions,
        [of_the_dead, Condition::Change, Condition::Unreadable],
        "{plan}"
    );
    assert!(plan.errors().all(|error| error.hint().is_some()), "{plan}");
    assert_mentions(
        &failure(fleet(&dead).apply(plan).await),
        &["dead: ", "far: "],
    );
    assert_eq!(world.pool_view("fine", "main").ready_nodes, 3);

    let unprotected = dead.clone().protect(false);
    let alone = fleet(&unprotected).only(["dead"]);
    assert_eq!(failure(world.apply(&alone).await).kind(), ErrorKind::Failed);
    world.destroy(&alone).await?;
    assert_eq!(world.sim().contents().clusters, [world.view("fine")]);
    Ok(())
}
