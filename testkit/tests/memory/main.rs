//! The whole suite on a cloud that lives in memory. Nothing opens a socket and tokio's clock is
//! paused, so runs have the real world's timing and take none of it.

mod client;
mod cloud;
mod driver;
mod options;
mod shapes;
mod wire;

use anykube_core::{AddonSpec, Feature, Impact, Options};
use anykube_testkit::sim::Simulator;
use anykube_testkit::suite::Harness;
use serde_json::json;

use self::cloud::MemoryCloud;
use self::driver::InMemory;
use self::options::{ClusterOptions, GROUPS, in_group, system};
use self::shapes::{BASIC, FULL, GROUPED, IN_PARTS, MANAGED, ONE_POOL, SHAPES};
use self::wire::{
    CHANNEL, CHANNEL_VERSION, DEFAULT_ADDON, NETWORK_ADDON, OPTIONAL_ADDON, REQUIRED_ADDON,
    THREE_ZONES,
};

fn harness<const SHAPE: usize>() -> Harness {
    let shape = &SHAPES[SHAPE];
    let versions = ["1.34", "1.35", "1.36"];
    let mut harness = Harness::new::<InMemory<SHAPE>>("north", versions, ["small", "medium"])
        .simulation(move || MemoryCloud::new(shape))
        .equal_cluster_names(shape.equal_cluster_names)
        .equal_pool_names(shape.equal_pool_names)
        .other_location("south")
        .silent_locations(|sim, location, is_silent| {
            with_cloud(sim, |cloud| cloud.silence(location, is_silent));
        })
        .in_memory();
    if shape.capabilities.machine_type_change == Impact::Destructive {
        harness = harness.replacements([
            |pool| pool.machine_types = vec!["medium".into()],
            |pool| pool.machine_types = vec!["large".into()],
        ]);
    }
    harness
}

fn with_addons<const SHAPE: usize>() -> Harness {
    let addon = |version: &str, replicas: u32| {
        AddonSpec::new(OPTIONAL_ADDON)
            .version(version)
            .config(json!({"replicas": replicas}))
    };
    harness::<SHAPE>()
        .addon(addon("1.0.0", 2))
        .changed_addon(addon("1.1.0", 3))
        .required_addon(AddonSpec::new(REQUIRED_ADDON))
        .free_text(|spec, text| spec.tags = Some([("note".into(), text.into())].into()))
        .associated_resources(
            |sim, cluster| with_cloud(sim, |cloud| vec![cloud.add_load_balancer(cluster)]),
            |sim| with_cloud(sim, |cloud| cloud.load_balancer_ids()),
        )
}

fn in_parts() -> Harness {
    with_addons::<IN_PARTS>().addon_for_pools(AddonSpec::new(NETWORK_ADDON))
}

fn managed() -> Harness {
    harness::<MANAGED>()
        .replacements([
            |pool| pool.tags = Some([("disk".into(), "fast".into())].into()),
            |pool| pool.tags = Some([("disk".into(), "large".into())].into()),
        ])
        .addon(AddonSpec::new(OPTIONAL_ADDON))
        .default_addon(AddonSpec::new(DEFAULT_ADDON))
        .release_channel(
            |spec| spec.tags = Some([(CHANNEL.into(), "rapid".into())].into()),
            CHANNEL_VERSION,
        )
        .three_zones(THREE_ZONES)
        .hidden_counts(|sim| with_cloud(sim, MemoryCloud::hide_counts))
        .first_pool_is_required()
        .only(
            "the other shapes have each of its capabilities",
            ["scenarios::managed::", "scenarios::silence::"],
        )
}

fn grouped() -> Harness {
    harness::<GROUPED>()
        .cluster(|spec| spec.options(in_group(GROUPS[0])))
        .pool_sort(|pool, is_required| pool.options = system(is_required))
        .groups(
            |spec| spec.options = in_group(GROUPS[1]),
            |sim| with_cloud(sim, MemoryCloud::narrow_rights),
            |spec, key| {
                let ignoring = Options::new(&ClusterOptions {
                    group: None,
                    ignored_tag: Some(key.into()),
                });
                spec.options = spec.options.overlaid(&ignoring);
            },
        )
}

fn with_cloud<T>(sim: &Simulator, action: impl FnOnce(&mut MemoryCloud) -> T) -> T {
    let outcome = sim.with(|cloud, _| action(cloud));
    outcome.expect("the simulation is the cloud in memory")
}

/// A new feature must be given to a shape, or core's handling of it would go untested here.
async fn every_feature_is_on_in_one_shape_and_off_in_another() {
    for &feature in Feature::ALL {
        let on = SHAPES.iter().filter(|shape| shape.has(feature)).count();
        assert!(0 < on && on < SHAPES.len(), "{on} shapes have {feature:?}");
    }
}

anykube_testkit::suite! {
    harnesses: [
        full = with_addons::<FULL>(),
        basic = harness::<BASIC>(),
        one_pool = harness::<ONE_POOL>(),
        in_parts = in_parts(),
        managed = managed(),
        grouped = grouped(),
    ],
    omissions: |text| insta::assert_snapshot!("omissions", text),
    tests: [every_feature_is_on_in_one_shape_and_off_in_another],
}
