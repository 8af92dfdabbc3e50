//! Every option: sent, read back, and changed or refused.

use std::collections::BTreeSet;
use std::path::Path;

use anykube_cloudstack::{CloudStack, ClusterOptions, NodeRole};
use anykube_core::{Cloud, ClusterUpdate, ErrorKind, NodePoolSpec, Registry, Scope};
use anykube_testkit::sim::cloudstack::Release;
use anykube_testkit::sim::{CallKind, Fault, FaultRule};
use anykube_testkit::suite::{TestResult, World};
use serde_json::{Value, json};

use crate::support::*;

const PASSWORD: &str = "dummy registry~password";

/// A value for each option, but for those that choose the project, account or version.
fn everything(folder: &Path) -> TestResult<Value> {
    let password = folder.join("password");
    std::fs::write(&password, format!("{PASSWORD}\r\n"))?;
    Ok(json!({
        "description": "a* b+c~d&e=ü", "controlNodes": 3, "etcdNodes": 1, "controlOffering": "cks-medium",
        "etcdOffering": "cks-large", "controlTemplate": "cks-ubuntu", "workerTemplate": "cks-debian",
        "etcdTemplate": "cks-ubuntu", "hypervisor": "XenServer", "rootDiskGb": 20, "keyPair": "deploy",
        "network": "shared-net", "externalLoadBalancerIp": "192.0.2.7", "asNumber": 64512,
        "cniConfiguration": "calico", "cniParameters": {"peerIP": "192.0.2.1"}, "csi": true,
        "registry": {"url": "https://registry.test", "username": "robot", "passwordFrom": password},
    }))
}

pub(crate) async fn every_option_is_sent_and_the_next_plan_is_empty() -> TestResult {
    let (world, folder) = (World::new(usual()), tempfile::tempdir()?);
    let values = everything(folder.path())?;
    let schema = schemars::schema_for!(ClusterOptions);
    let keys = |object: &Value| {
        BTreeSet::from_iter(object.as_object().into_iter().flatten().map(|(key, _)| key.clone()))
    };
    let elsewhere = Vec::from_iter(&keys(&schema.as_value()["properties"]) - &keys(&values));
    assert_eq!(elsewhere, ["account", "domain", "project", "versionId"]);

    apply(&world, &world.spec("prod").options(options(values))).await?;
    assert_eq!(writes(&world), ["create"]);
    insta::assert_json_snapshot!("every_option", params(&world.writes()[0]));

    let cloud = CloudStack::connect(&world.connection())?;
    let cluster = world.provider().clusters().list(&Scope::all()).await?.remove(0);
    let nodes = cloud.nodes_by_role(&cluster.reference()).await?;
    let count = |wanted| nodes.iter().filter(|(role, _)| *role == wanted).count();
    assert_eq!([NodeRole::Control, NodeRole::Etcd, NodeRole::Worker].map(count), [3, 1, 2]);
    assert_eq!(cluster.pools()[0].ready_nodes(), Some(2));
    insta::assert_json_snapshot!("options_read_back", cluster.options.values());

    // What reads back makes the same cluster again.
    let mut copy = world.spec("copy").options(cluster.options.get::<ClusterOptions>()?);
    copy.options = copy.options.overlaid(&options(json!({"externalLoadBalancerIp": "192.0.2.8"})).into());
    apply(&world, &copy).await
}

pub(crate) async fn what_cannot_change_is_refused_and_what_never_reads_back_is_not_compared() -> TestResult {
    let world = World::new(usual());
    apply(&world, &world.spec("prod")).await?;
    let cluster = world.provider().clusters().list(&Scope::all()).await?.remove(0).reference();
    let fixed = json!({"description": "new", "controlNodes": 3, "etcdNodes": 1, "keyPair": "deploy",
        "network": "team-net", "cniConfiguration": "calico", "csi": true});
    for (option, value) in fixed.as_object().into_iter().flatten() {
        let edit = options(json!({option: value}));
        let error = refusal(&world, &world.spec("prod").options(edit.clone())).await?;
        assert_eq!(paths(&error), [format!("options.{option}")]);
        let direct =
            world.provider().clusters().update(&cluster, &ClusterUpdate::default().options(edit)).await;
        assert_eq!(direct.err().map(|error| error.kind()), Some(ErrorKind::Unsupported));
    }
    let same = json!({"rootDiskGb": 50, "hypervisor": "KVM", "csi": false, "etcdNodes": 0, "controlNodes": 1,
        "description": "", "network": "prod-network", "controlOffering": "cks-small"});
    assert_unchanged(&world, &world.spec("prod").options(options(same))).await
}

pub(crate) async fn an_old_server_refuses_what_it_would_ignore() -> TestResult {
    let folder = tempfile::tempdir()?;
    for (release, refused) in [(Release::V4_19, 10), (Release::V4_21, 1)] {
        let world = World::new(harness(move |switches| switches.release = release));
        let error = refusal(&world, &world.spec("prod").options(options(everything(folder.path())?))).await?;
        assert_eq!((paths(&error).len(), paths(&error).last()), (refused, Some(&"options.csi")), "{error}");
        assert!(error.faults().iter().all(|fault| fault.message.contains("needs CloudStack 4.2")), "{error}");
    }
    Ok(())
}

pub(crate) async fn the_description_leaves_room_for_the_longest_mark() -> TestResult {
    let world = World::new(usual()).with_owner(&"o".repeat(40));
    let spec = |length| world.spec("prod").options(options(json!({"description": "é".repeat(length)})));
    assert_eq!(paths(&refusal(&world, &spec(199)).await?), ["options.description"]);
    apply(&world, &spec(198)).await
}

pub(crate) async fn no_key_signature_or_password_reaches_an_error_a_plan_or_debug() -> TestResult {
    let (world, folder) = (World::new(usual()), tempfile::tempdir()?);
    let spec = world.spec("prod").options(options(everything(folder.path())?));
    let plan = fleet(&world, &spec).plan().await?;
    let mut shown = format!("{plan} {plan:?} {} {:?}", serde_json::to_string(&plan)?, world.provider());

    world.sim().inject(FaultRule::on(CallKind::CreateCluster, Fault::DropBefore).always());
    let lost = failure(&world, &spec).await?;
    world.sim().inject(FaultRule::on(CallKind::ListClusters, Fault::DropBefore).always());
    let unread = refusal(&world, &spec).await?;
    assert_eq!([lost.operation(), unread.operation()], [Some(CREATE), Some("listKubernetesClusters")]);
    shown += &format!("{lost} {lost:?} {unread} {unread:?}");

    let signatures = world.sim().log().into_iter().filter_map(|entry| entry.request.param("signature"));
    for secret in
        world.sim().secrets().into_iter().chain(signatures).chain([PASSWORD.into(), "signature=".into()])
    {
        assert!(!shown.contains(&secret), "{secret} is in {shown}");
    }
    Ok(())
}

pub(crate) async fn the_sample_manifest_applies_as_it_stands() -> TestResult {
    let manifest = Registry::new().with::<CloudStack>().parse(CloudStack::SAMPLE, "sample.yaml")?.remove(0);
    let world = World::new(usual()).with_owner(&manifest.owner);
    apply(&world, &manifest.spec).await?;
    let held = world.view("demo-cloudstack");
    assert_eq!((held.version.as_str(), held.pools[0].autoscale), ("1.33.4", Some((2, 5))));
    assert_eq!(held.settings["description"], "A sample cluster [anykube-owner=platform]");
    Ok(())
}

pub(crate) async fn what_a_new_cluster_lacks_is_reported_once() -> TestResult {
    let world = World::new(usual());
    let mut spec = with_pool(&world, NodePoolSpec::named("main"));
    assert_eq!(paths(&refusal(&world, &spec).await?), ["nodePools[0].machineType", "nodePools[0]"]);
    spec.node_pools.clear();
    assert_eq!(paths(&refusal(&world, &spec).await?), ["nodePools"]);
    Ok(())
}

pub(crate) async fn a_password_file_that_is_missing_or_empty_is_pointed_at() -> TestResult {
    let (world, folder) = (World::new(usual()), tempfile::tempdir()?);
    std::fs::write(folder.path().join("blank"), "\n")?;
    for (file, complaint) in [("blank", "is empty"), ("missing", "cannot read")] {
        let registry = json!({"url": "https://registry.test", "username": "robot", "passwordFrom": folder.path().join(file)});
        let error =
            refusal(&world, &world.spec("prod").options(options(json!({"registry": registry})))).await?;
        assert_eq!(paths(&error), ["options.registry.passwordFrom"]);
        assert!(error.message().contains(complaint), "{error}");
    }
    Ok(())
}
