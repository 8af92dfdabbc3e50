//! Handles, polls, and what holds for every call.

use anykube_core::{
    ClusterRef, DeleteCluster, ErrorKind, NodePoolUpdate, Operation, OperationKind, Progress,
    Retry, Scaling,
};

use super::assert_fails;
use crate::sim::{CallKind, Fault, FaultRule, Meddling, Refusal, Stage};
use crate::suite::calls::wait;
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(a_serialised_handle_is_waited_on_by_a_fresh_provider),
        case!(another_clouds_handle_is_refused_and_never_done),
        case!(settling_waits_for_a_create_that_has_no_handle),
        case!(settling_waits_for_a_resize_that_has_no_handle).simulated(),
        case!(settling_a_cluster_that_is_being_deleted_ends_when_it_is_gone).simulated(),
        case!(settling_a_failed_cluster_fails).simulated(),
        case!(polling_writes_nothing_and_answers_each_handle_in_order).simulated(),
        case!(a_failed_poll_is_an_error_and_never_done).simulated(),
        case!(a_failed_read_is_an_error_and_never_absence).simulated(),
        case!(a_create_whose_reply_is_lost_is_not_sent_again).simulated(),
        case!(wrong_credentials_are_an_auth_error).simulated(),
        case!(revoked_credentials_are_an_auth_error).simulated(),
    ]
}

async fn start_creating(world: &World, name: &str) -> TestResult<Operation> {
    Ok(world
        .provider()
        .clusters()
        .create(&world.create_request(&world.spec(name)))
        .await?)
}

async fn a_serialised_handle_is_waited_on_by_a_fresh_provider(world: &World) -> TestResult {
    let operation = start_creating(world, "prod").await?;
    assert_eq!(
        (operation.kind, operation.provider.as_str()),
        (OperationKind::Create, world.harness.cloud)
    );
    let stored = serde_json::to_string(&operation)?;

    let done = wait(
        world.fresh_provider().as_ref(),
        serde_json::from_str(&stored)?,
    )
    .await?;

    assert!(world.read(&done.cluster).await?.state.is_ready());
    let secrets = world
        .simulator()
        .map(|sim| sim.secrets())
        .unwrap_or_default();
    assert!(
        !secrets.iter().any(|secret| stored.contains(secret)),
        "the handle holds a secret"
    );
    Ok(())
}

async fn another_clouds_handle_is_refused_and_never_done(world: &World) -> TestResult {
    let cluster = ClusterRef::new("theirs", world.scope());
    let deletion = Operation::new("another-cloud", OperationKind::Delete, cluster);
    let mut handles = [
        deletion.clone(),
        deletion.clone(),
        deletion.clone(),
        deletion.finished(),
    ];

    let mut looks = world.provider().poll_all(&mut handles).await;
    looks.push(world.provider().poll(&mut handles[0]).await);

    assert_eq!(looks.len(), 5);
    for look in looks {
        assert!(
            look.as_ref()
                .is_err_and(|error| error.message().contains("another-cloud")),
            "{look:?}"
        );
    }
    Ok(())
}

async fn settling_waits_for_a_create_that_has_no_handle(world: &World) -> TestResult {
    let cluster = start_creating(world, "prod").await?.cluster;

    let settle = Operation::new(world.harness.cloud, OperationKind::Settle, cluster.clone());
    let _ = wait(world.fresh_provider().as_ref(), settle).await?;

    assert!(world.read(&cluster).await?.state.is_ready());
    Ok(())
}

async fn settling_waits_for_a_resize_that_has_no_handle(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let provider = world.provider();
    let update = NodePoolUpdate::default().scaling(Scaling::Fixed(4));
    world.freeze();
    let _ = provider
        .node_pools()
        .update(&cluster, &pool, &update)
        .await?;
    world.show_work_in_flight();
    let mut settle = Operation::new(world.harness.cloud, OperationKind::Settle, cluster).pool(pool);

    let progress = provider.poll(&mut settle).await?;
    assert!(matches!(progress, Progress::Pending(_)), "{progress:?}");
    world.sim().resume_clock();
    let _ = wait(provider.as_ref(), settle).await?;

    let view = world.pool_view("prod", "main");
    assert_eq!((view.ready_nodes, view.stage), (4, Stage::Ready));
    Ok(())
}

async fn settling_a_cluster_that_is_being_deleted_ends_when_it_is_gone(
    world: &World,
) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    world.sim().meddle(&Meddling::StartDeleting {
        cluster: cluster.to_string(),
    })?;

    let settle = Operation::new(world.harness.cloud, OperationKind::Settle, cluster);
    let _ = wait(world.provider().as_ref(), settle).await?;

    assert_eq!(world.sim().contents().clusters, []);
    Ok(())
}

async fn settling_a_failed_cluster_fails(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    world.sim().meddle(&Meddling::Fail {
        cluster: cluster.to_string(),
    })?;

    let settle = Operation::new(world.harness.cloud, OperationKind::Settle, cluster);

    assert_fails(
        wait(world.provider().as_ref(), settle).await,
        &[ErrorKind::Failed],
    );
    Ok(())
}

async fn polling_writes_nothing_and_answers_each_handle_in_order(world: &World) -> TestResult {
    world.sim().hold_clock();
    let early = start_creating(world, "early").await?;
    world.freeze();
    let late = start_creating(world, "late").await?;
    world.show_work_in_flight();
    // Until then, a job that the cloud has forgotten could be one that it does not list yet.
    tokio::time::sleep(world.timing().settle).await;
    world.clear_log();

    let results = world
        .provider()
        .poll_all(&mut [late.clone(), early, late])
        .await;

    let in_order = matches!(
        results[..],
        [
            Ok(Progress::Pending(_)),
            Ok(Progress::Done),
            Ok(Progress::Pending(_))
        ]
    );
    assert!(in_order, "{results:?}");
    assert!(world.writes().is_empty());
    Ok(())
}

fn every_read(fault: Fault) -> FaultRule {
    FaultRule::when(
        |call| !call.action.is_write() && call.action != CallKind::Login,
        fault,
    )
    .always()
}

async fn a_failed_poll_is_an_error_and_never_done(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    world.delete_blocking_pools(&cluster).await?;
    world.freeze();
    let mut operation = world
        .provider()
        .clusters()
        .delete(&cluster, &DeleteCluster::default())
        .await?;
    world
        .sim()
        .inject(every_read(Fault::Refuse(Refusal::Unavailable)));

    let alone = world.provider().poll(&mut operation).await;
    let together = world
        .provider()
        .poll_all(&mut [operation.clone(), operation])
        .await;

    for result in together.into_iter().chain([alone]) {
        assert!(
            result
                .as_ref()
                .is_err_and(|error| error.retry() == Retry::Safe),
            "{result:?}"
        );
    }
    Ok(())
}

async fn a_failed_read_is_an_error_and_never_absence(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let clusters = world.provider().clusters();
    let pools = world.provider().node_pools();

    for fault in [Fault::Refuse(Refusal::Forbidden), Fault::HtmlPage(404)] {
        world.sim().clear_faults();
        world.sim().inject(every_read(fault));
        let results = [
            clusters.list(&world.scope()).await.map(drop),
            clusters.named(&world.scope(), "prod").await.map(drop),
            clusters.get(&cluster).await.map(drop),
            pools.list(&cluster).await.map(drop),
            pools.get(&cluster, &pool).await.map(drop),
        ];
        for result in results {
            assert!(
                result.as_ref().is_err_and(|error| !error.is_not_found()),
                "{fault:?} gave {result:?}"
            );
        }
    }
    Ok(())
}

async fn a_create_whose_reply_is_lost_is_not_sent_again(world: &World) -> TestResult {
    world
        .sim()
        .inject(FaultRule::on(CallKind::CreateCluster, Fault::DropAfter));

    let result = world
        .provider()
        .clusters()
        .create(&world.create_request(&world.spec("prod")))
        .await;

    assert!(
        result
            .as_ref()
            .is_err_and(|error| error.retry() == Retry::MayHaveTakenEffect),
        "{result:?}"
    );
    assert_eq!(world.writes().len(), 1);
    Ok(())
}

async fn wrong_credentials_are_an_auth_error(world: &World) -> TestResult {
    let stranger = world.with_wrong_credentials();

    let error = stranger
        .provider()
        .clusters()
        .list(&world.scope())
        .await
        .err()
        .ok_or("the listing succeeded")?;

    assert_eq!(
        (error.kind(), error.retry()),
        (ErrorKind::Auth, Retry::No),
        "{error}"
    );
    assert!(
        error.hint().is_some(),
        "it does not say what to do: {error}"
    );
    let shown = format!("{error:?} {:?}", stranger.provider());
    assert!(
        !world
            .sim()
            .secrets()
            .iter()
            .any(|secret| shown.contains(secret)),
        "a secret shows"
    );
    Ok(())
}

async fn revoked_credentials_are_an_auth_error(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    world.sim().meddle(&Meddling::RevokeCredentials)?;

    assert_fails(
        world.provider().clusters().get(&cluster).await,
        &[ErrorKind::Auth],
    );
    Ok(())
}
