use std::time::Duration;

use anykube_core::{
    ClusterUpdate, DeleteCluster, ErrorKind, Feature, KubeconfigCredentials, KubeconfigRequest,
    NodePoolUpdate, Phase, PoolMarks, Succession,
};
use jiff::Timestamp;

use super::{assert_fails, assert_not_found, assert_refused, tags};
use crate::sim::{CallKind, Meddling, Stage};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(a_created_cluster_is_ready_and_reads_back),
        case!(marks_are_written_by_the_create_call_itself).simulated(),
        case!(a_cluster_is_listed_and_found_by_its_exact_name),
        case!(a_repeated_create_is_refused_or_makes_a_second_cluster),
        case!(a_faulty_spec_is_refused_by_create),
        case!(a_deleted_cluster_is_absent_to_every_call),
        case!(a_cluster_that_never_was_is_absent).simulated(),
        case!(deleting_a_cluster_that_is_being_deleted_succeeds),
        case!(a_cluster_with_a_pool_is_too_busy_to_be_deleted).with_blocking_pools(),
        case!(a_forced_delete_removes_the_cluster).with(Feature::ForceDelete),
        case!(a_cluster_is_renamed).with(Feature::RenameCluster),
        case!(cluster_tags_are_exact_and_leave_the_mark).with(Feature::ClusterTags),
        case!(a_cluster_takes_a_new_mark).with(Feature::MarkExisting),
        case!(a_new_owners_marks_replace_the_old_and_leave_the_rest)
            .with(Feature::MarkExisting)
            .with_several_pools(),
        case!(protection_is_stored_and_lifted).with(Feature::StoredProtection),
        case!(a_cluster_stops_and_starts).with(Feature::StopCluster),
        case!(a_cluster_is_upgraded_by_one_hop),
        case!(a_kubeconfig_names_its_server_and_stays_out_of_debug),
        case!(a_kubeconfig_lasts_as_long_as_asked).with(Feature::KubeconfigLifetime),
        case!(a_kubeconfig_has_the_credentials_asked_for).with(Feature::KubeconfigCredentials),
        case!(a_private_kubeconfig_names_its_server).with(Feature::PrivateKubeconfig),
        case!(the_administrators_kubeconfig_needs_no_plugin).with(Feature::AdminKubeconfig),
        case!(a_repair_changes_nothing_and_may_be_repeated).with(Feature::Repair),
    ]
}

async fn a_created_cluster_is_ready_and_reads_back(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    spec.version = format!("{}.{}", spec.version.major(), spec.version.minor()).parse()?;
    if world.harness.has(Feature::ClusterTags) {
        spec = spec.tag("env", "test");
    }
    let newest = world
        .provider()
        .catalog()
        .resolve_version(&world.located_scope(), &spec.version)
        .await?;

    let cluster = world.read(&world.create(&spec).await?).await?;

    assert_eq!(cluster.name, spec.name);
    assert!(
        cluster.is_in(&spec.location),
        "it is in {}",
        cluster.location
    );
    assert_eq!(cluster.version, Some(newest));
    assert_eq!(cluster.owner.as_deref(), Some(world.owner()));
    assert_eq!(
        cluster.tags,
        world.create_request(&spec).spec.tags.unwrap_or_default()
    );
    assert!(!cluster.protected && cluster.read_only_reason.is_none());
    // Adding the pool by a second call may keep the cluster busy for a moment longer.
    let got_its_pool_later = world.create_request(&spec).spec.node_pools.is_empty();
    assert!(
        cluster.state.is_ready() || (got_its_pool_later && cluster.state.is_changing()),
        "{}",
        cluster.state
    );
    if world.simulator().is_some() {
        let view = world.view(&spec.name);
        assert_eq!(
            (view.id.as_str(), view.stage),
            (cluster.id.as_str(), Stage::Ready)
        );
        assert_eq!(world.pool_view(&spec.name, "main").ready_nodes, 2);
    }
    Ok(())
}

async fn marks_are_written_by_the_create_call_itself(world: &World) -> TestResult {
    let request = world.create_request(&world.spec("prod"));
    world.sim().hold_clock();

    let operation = world.provider().clusters().create(&request).await?;

    let actions: Vec<_> = world
        .writes()
        .iter()
        .map(|write| write.call.action)
        .collect();
    assert_eq!(actions, [CallKind::CreateCluster]);
    let view = world.view("prod");
    assert_eq!(
        (view.id.as_str(), view.stage),
        (operation.cluster.id.as_str(), Stage::Working)
    );
    assert_eq!(view.owner.as_deref(), Some(world.owner()));
    for pool in &request.spec.node_pools {
        assert_eq!(
            world.pool_view("prod", &pool.name).owner.as_deref(),
            Some(world.owner())
        );
    }
    Ok(())
}

async fn a_cluster_is_listed_and_found_by_its_exact_name(world: &World) -> TestResult {
    let short = world.spec("prod");
    let long = world.spec("prod-2");
    let (first, second) = tokio::try_join!(world.create(&short), world.create(&long))?;
    let clusters = world.provider().clusters();
    let scope = world.scope();

    let listed = clusters.list(&scope).await?;
    for made in [&first, &second] {
        let found: Vec<_> = listed
            .iter()
            .filter(|cluster| cluster.id == made.id)
            .collect();
        assert_eq!(found.len(), 1, "the number of times that {made} is listed");
        assert_eq!(found[0].owner.as_deref(), Some(world.owner()));
        assert_eq!(world.read(&found[0].reference()).await?.name, found[0].name);
    }
    if let Some(short_list) = clusters.list_if_short(&scope).await? {
        assert!(
            [&first, &second]
                .iter()
                .all(|made| short_list.iter().any(|cluster| cluster.id == made.id))
        );
    }
    let named = clusters.named(&scope, &short.name).await?;
    assert_eq!(
        named.iter().map(|cluster| &cluster.id).collect::<Vec<_>>(),
        [&first.id]
    );
    assert_eq!(clusters.named(&scope, &world.spec("pro").name).await?, []);
    Ok(())
}

async fn a_repeated_create_is_refused_or_makes_a_second_cluster(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let first = world.create(&spec).await?;

    let expected = match world.create(&spec).await {
        Ok(second) => {
            assert_ne!(second.id, first.id);
            2
        }
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::AlreadyExists, "{error}");
            1
        }
    };
    assert_eq!(
        world
            .provider()
            .clusters()
            .named(&world.scope(), &spec.name)
            .await?
            .len(),
        expected
    );
    Ok(())
}

async fn a_faulty_spec_is_refused_by_create(world: &World) -> TestResult {
    let mut request = world.create_request(&world.spec("prod"));
    request.spec = request.spec.tag("anykube-owner", "somebody-else");

    assert_refused(world.provider().clusters().create(&request).await);

    assert_eq!(
        world
            .provider()
            .clusters()
            .named(&world.scope(), &request.spec.name)
            .await?,
        []
    );
    Ok(())
}

async fn a_deleted_cluster_is_absent_to_every_call(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let clusters = world.provider().clusters();
    let pools = world.provider().node_pools();
    let next = world.full_version(1).await?;

    world.delete(&cluster).await?;

    assert!(
        world
            .simulator()
            .is_none_or(|sim| sim.contents().clusters.is_empty())
    );
    assert_eq!(clusters.get(&cluster).await?, None);
    assert!(
        clusters
            .list(&world.scope())
            .await?
            .iter()
            .all(|listed| listed.id != cluster.id)
    );
    assert_not_found(clusters.upgrade(&cluster, &next).await);
    assert_not_found(
        clusters
            .kubeconfig(&cluster, &KubeconfigRequest::default())
            .await,
    );
    assert_not_found(pools.list(&cluster).await);
    let resize = anykube_core::NodePoolUpdate::default().scaling(anykube_core::Scaling::Fixed(3));
    assert_not_found(pools.update(&cluster, &pool, &resize).await);
    if world.harness.has(Feature::StoredProtection) {
        assert_not_found(
            clusters
                .update(&cluster, &ClusterUpdate::default().protect(true))
                .await,
        );
    }
    if let Some(addons) = world.provider().addons() {
        assert_not_found(addons.list(&cluster).await);
    }
    Ok(world.delete(&cluster).await?)
}

async fn a_cluster_that_never_was_is_absent(world: &World) -> TestResult {
    let elsewhere = World::new(world.harness.clone());
    let request = elsewhere.create_request(&elsewhere.spec("prod"));
    let cluster = elsewhere
        .provider()
        .clusters()
        .create(&request)
        .await?
        .cluster;

    assert_eq!(world.provider().clusters().get(&cluster).await?, None);
    assert_not_found(world.provider().node_pools().list(&cluster).await);
    Ok(world.delete(&cluster).await?)
}

async fn deleting_a_cluster_that_is_being_deleted_succeeds(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let clusters = world.provider().clusters();
    let request = DeleteCluster::default();
    world.delete_blocking_pools(&cluster).await?;
    let _ = world
        .patiently(async || clusters.delete(&cluster, &request).await)
        .await?;

    world.delete(&cluster).await?;

    assert_eq!(clusters.get(&cluster).await?, None);
    Ok(())
}

async fn a_cluster_with_a_pool_is_too_busy_to_be_deleted(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let clusters = world.provider().clusters();

    let deletion = clusters.delete(&cluster, &DeleteCluster::default()).await;

    assert_fails(deletion, &[ErrorKind::Busy]);
    assert!(world.read_pool(&cluster, &pool).await?.state.is_ready());
    Ok(())
}

async fn a_forced_delete_removes_the_cluster(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let clusters = world.provider().clusters();
    let request = DeleteCluster::default().force(true);
    world.delete_blocking_pools(&cluster).await?;

    let _ = world
        .finish(async || clusters.delete(&cluster, &request).await)
        .await?;

    assert_eq!(clusters.get(&cluster).await?, None);
    Ok(())
}

async fn a_cluster_is_renamed(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let name = world.spec("renamed").name;

    for _repeat in 0..2 {
        let seen = world
            .update(&cluster, ClusterUpdate::default().name(&name))
            .await?;
        assert_eq!((&seen.id, &seen.name), (&cluster.id, &name));
        assert_eq!(seen.owner.as_deref(), Some(world.owner()));
    }
    Ok(())
}

async fn cluster_tags_are_exact_and_leave_the_mark(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let first = tags(&[("env", "test"), ("team", "a")]);
    let second = tags(&[("env", "prod"), ("tier", "1")]);

    for wanted in [first, second.clone(), second, tags(&[])] {
        let seen = world
            .update(&cluster, ClusterUpdate::default().tags(wanted.clone()))
            .await?;
        assert_eq!(seen.tags, wanted);
        assert_eq!(seen.owner.as_deref(), Some(world.owner()));
    }
    Ok(())
}

async fn a_cluster_takes_a_new_mark(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let mut update = ClusterUpdate::default();
    update.owner = Some(format!("{}-b", world.owner()));

    assert_eq!(
        world.update(&cluster, update.clone()).await?.owner,
        update.owner
    );
    Ok(())
}

/// Two marks on one resource would read as one owner with both names.
async fn a_new_owners_marks_replace_the_old_and_leave_the_rest(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;
    let has = |feature| world.harness.has(feature);
    let mut settings = ClusterUpdate::default();
    settings.protect = has(Feature::StoredProtection).then_some(true);
    settings.tags = has(Feature::ClusterTags).then(|| tags(&[("env", "test")]));
    let before = world.update(&cluster, settings).await?;
    let mut marks = PoolMarks::owned_by(world.owner());
    marks.succession = Some(Succession::new("web", id.clone()));
    let mut settings = NodePoolUpdate::default();
    settings.marks = Some(marks.clone());
    settings.tags = has(Feature::PoolTags).then(|| tags(&[("team", "data")]));
    let pool_before = world.update_pool(&cluster, &id, settings).await?;
    marks.owner = Some(format!("{}-b", world.owner()));

    let mut update = ClusterUpdate::default();
    update.owner.clone_from(&marks.owner);
    let after = world.update(&cluster, update).await?;
    let pool_between = world.read_pool(&cluster, &id).await?;
    let mut update = NodePoolUpdate::default();
    update.marks = Some(marks.clone());
    let pool_after = world.update_pool(&cluster, &id, update).await?;

    assert_eq!(after.owner, marks.owner);
    assert_eq!(after.protected, has(Feature::StoredProtection));
    assert_eq!(after.tags, before.tags);
    assert_eq!(pool_between.marks, pool_before.marks);
    assert_eq!(pool_after.marks, marks);
    assert_eq!(pool_after.tags, pool_before.tags);
    Ok(())
}

async fn protection_is_stored_and_lifted(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;

    for protect in [true, true, false] {
        let seen = world
            .update(&cluster, ClusterUpdate::default().protect(protect))
            .await?;
        assert_eq!(
            (seen.protected, seen.owner.as_deref()),
            (protect, Some(world.owner()))
        );
        assert_eq!(seen.tags, tags(&[]));
        if protect && world.harness.has(Feature::ClusterTags) {
            assert!(
                world
                    .update(&cluster, ClusterUpdate::default().tags(tags(&[])))
                    .await?
                    .protected
            );
        }
    }
    Ok(())
}

async fn a_cluster_stops_and_starts(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let clusters = world.provider().clusters();

    for _repeat in 0..2 {
        let _ = world.finish(async || clusters.stop(&cluster).await).await?;
        assert_eq!(world.read(&cluster).await?.state.phase, Phase::Stopped);
    }
    for _repeat in 0..2 {
        let _ = world
            .finish(async || clusters.start(&cluster).await)
            .await?;
        assert_eq!(world.read(&cluster).await?.state.phase, Phase::Ready);
    }
    Ok(())
}

async fn a_cluster_is_upgraded_by_one_hop(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let before = world.read(&cluster).await?;
    let from = before
        .version
        .as_ref()
        .ok_or("the cluster has no version")?;
    let hops = world
        .provider()
        .catalog()
        .upgrades(&before, from)
        .await?
        .ok_or("no upgrades are revealed")?;
    let scope = world.located_scope();
    let catalog = world.provider().catalog();
    let for_its_spec = catalog.upgrades_in(&scope, &before, from).await?;
    assert_eq!(for_its_spec.as_ref(), Some(&hops));
    assert!(
        hops.iter().all(|hop| hop > from),
        "{hops:?} are not all above {from}"
    );
    let to = hops
        .iter()
        .filter(|hop| world.versions()[1].matches(hop))
        .max();
    let to = to.ok_or_else(|| format!("{hops:?} lack {}", world.versions()[1]))?;

    let _ = world
        .finish(async || world.provider().clusters().upgrade(&cluster, to).await)
        .await?;

    assert!(
        world
            .simulator()
            .is_none_or(|_| world.view(&before.name).stage == Stage::Ready),
        "done too soon"
    );
    assert_eq!(world.read(&cluster).await?.version.as_ref(), Some(to));
    Ok(())
}

async fn a_kubeconfig_names_its_server_and_stays_out_of_debug(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;

    let config = world
        .provider()
        .clusters()
        .kubeconfig(&cluster, &KubeconfigRequest::default())
        .await?;

    let server = config.server().ok_or("the kubeconfig names no server")?;
    assert!(server.starts_with("https://"), "{server}");
    assert!(
        config.token().is_some() || config.client_key().is_some() || config.needs_exec_plugin()
    );
    assert!(!format!("{config:?}").contains(&server));
    Ok(())
}

async fn a_kubeconfig_lasts_as_long_as_asked(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    if let Some(longest) = world.harness.longest_kubeconfig {
        let clusters = world.provider().clusters();
        let request = KubeconfigRequest::default().lifetime(longest);
        let expires = clusters.kubeconfig(&cluster, &request).await?.expires();
        let expires = expires.ok_or("the kubeconfig has no expiry")?;
        let now = Timestamp::now();
        assert!(
            now + longest / 2 < expires && expires <= now + longest,
            "{expires}"
        );
        assert_refused(
            clusters
                .kubeconfig(&cluster, &request.lifetime(longest * 2))
                .await,
        );
        return Ok(());
    }
    let expiry = async |hours| -> TestResult<_> {
        let request = KubeconfigRequest::default().lifetime(Duration::from_hours(hours));
        let config = world
            .provider()
            .clusters()
            .kubeconfig(&cluster, &request)
            .await?;
        Ok(config.expires().ok_or("the kubeconfig has no expiry")?)
    };

    let sooner = expiry(1).await?;
    let later = expiry(3).await?;

    let apart = later.duration_since(sooner).as_mins();
    assert!(
        (115..=125).contains(&apart),
        "they expire {apart} minutes apart"
    );
    Ok(())
}

async fn a_kubeconfig_has_the_credentials_asked_for(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let clusters = world.provider().clusters();

    for (credentials, has_token) in [
        (KubeconfigCredentials::Plugin, false),
        (KubeconfigCredentials::Token, true),
    ] {
        let request = KubeconfigRequest::default().credentials(credentials);
        let config = clusters.kubeconfig(&cluster, &request).await?;
        assert_eq!(config.token().is_some(), has_token, "{credentials:?}");
        assert_eq!(config.needs_exec_plugin(), !has_token, "{credentials:?}");
    }
    Ok(())
}

async fn the_administrators_kubeconfig_needs_no_plugin(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let request = KubeconfigRequest::default().admin(true);
    let clusters = world.provider().clusters();

    let config = clusters.kubeconfig(&cluster, &request).await?;

    assert!(config.token().is_some() || config.client_key().is_some());
    assert!(!config.needs_exec_plugin());
    Ok(())
}

async fn a_repair_changes_nothing_and_may_be_repeated(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let clusters = world.provider().clusters();
    let pools = world.provider().node_pools();
    let before = world.read(&cluster).await?;
    let pool_before = world.read_pool(&cluster, &pool).await?;
    if let Some(sim) = world.simulator() {
        let cluster = cluster.to_string();
        sim.meddle(&Meddling::Fail { cluster })?;
    }

    for _repeat in 0..2 {
        let _ = world
            .finish(async || clusters.repair(&cluster).await)
            .await?;
        let _ = world
            .finish(async || pools.repair(&cluster, &pool).await)
            .await?;
    }

    let after = world.read(&cluster).await?;
    assert!(after.state.is_ready(), "it is {}", after.state);
    assert_eq!(
        (after.version, after.owner, after.options),
        (before.version, before.owner, before.options)
    );
    let pool_after = world.read_pool(&cluster, &pool).await?;
    assert_eq!(pool_after.to_spec(), pool_before.to_spec());
    world.delete(&cluster).await?;
    assert_not_found(clusters.repair(&cluster).await);
    assert_not_found(pools.repair(&cluster, &pool).await);
    Ok(())
}

async fn a_private_kubeconfig_names_its_server(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    (world.harness.make_private)(&mut spec);
    let cluster = world.create(&spec).await?;
    let request = KubeconfigRequest::default().private(true);

    let config = world
        .provider()
        .clusters()
        .kubeconfig(&cluster, &request)
        .await?;

    assert!(
        config
            .server()
            .is_some_and(|server| server.starts_with("https://"))
    );
    Ok(())
}
