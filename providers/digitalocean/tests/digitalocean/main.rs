//! The provider against the simulated DigitalOcean, and against recordings.
#![allow(clippy::unwrap_used, reason = "these tests are plain functions")]

mod addons;
mod clusters;
mod fixtures;
mod fleets;
mod losses;
mod pools;
mod testkit;
mod waits;

use anykube_core::{AddonSpec, Cloud, ClusterRef, ClusterSpec, CreateCluster, NodePool};
use anykube_digitalocean::DigitalOcean;
use anykube_testkit::sim::Simulator;
use anykube_testkit::sim::digitalocean::{AssociatedKind, DigitalOceanSim, Switches};
use anykube_testkit::suite::{Harness, TestResult, World};
use serde_json::Value;

fn harness() -> Harness {
    switched(|_| {})
}

fn switched(flip: fn(&mut Switches)) -> Harness {
    let mut switches = Switches::default();
    flip(&mut switches);
    Harness::new::<DigitalOcean>("nyc1", ["1.32", "1.33", "1.34"], ["s-1vcpu-2gb", "s-2vcpu-4gb"])
        .equal_cluster_names(switches.duplicate_cluster_names)
        .equal_pool_names(switches.duplicate_pool_names)
        .pool_label("doks.digitalocean.com/node-pool")
        .simulation(move || DigitalOceanSim::new(switches.clone()))
        .replacements([
            |pool| pool.machine_types = vec!["s-2vcpu-4gb".into()],
            |pool| pool.machine_types = vec!["s-4vcpu-8gb".into()],
        ])
        .addon(AddonSpec::new("routing-agent"))
        .associated_resources(attach, |sim| {
            simulation(sim, |cloud| cloud.associated().into_iter().map(|resource| resource.id).collect())
        })
}

/// The other answer to each question that the vendor leaves open, where a client can work under both.
///
/// An upgrade that keeps its nodes can be proved only by a look while it runs, so `waits` tests that on a stopped clock.
fn other_answers(switches: &mut Switches) {
    switches.duplicate_cluster_names = true;
    switches.duplicate_pool_names = false;
    switches.stale_running_after_upgrade = false;
    switches.refuse_while_busy = false;
    switches.empty_tags_clear = true;
    switches.omitted_surge_resets = false;
    switches.omitted_fields_reset = true;
    switches.bounds_move_count = true;
    switches.empty_pools_anywhere = true;
    switches.late_credentials = true;
}

fn attach(sim: &Simulator, cluster: &str) -> Vec<String> {
    let attach = |kind| simulation(sim, |cloud| cloud.attach(cluster, kind, "made-by-a-workload").unwrap());
    [AssociatedKind::LoadBalancer, AssociatedKind::Volume].map(attach).into()
}

fn simulation<T>(sim: &Simulator, action: impl FnOnce(&mut DigitalOceanSim) -> T) -> T {
    sim.with(|cloud, _| action(cloud)).unwrap()
}

fn cloud(world: &World) -> DigitalOcean {
    DigitalOcean::connect(&world.connection()).unwrap()
}

async fn create(world: &World, spec: ClusterSpec) -> TestResult<ClusterRef> {
    let request = CreateCluster::new(spec, world.owner());
    Ok(world.finish(async || world.provider().clusters().create(&request).await).await?.cluster)
}

async fn pool_named(world: &World, cluster: &ClusterRef, name: &str) -> TestResult<NodePool> {
    let pools = world.provider().node_pools().list(cluster).await?;
    Ok(pools.into_iter().find(|pool| pool.name == name).ok_or("no such pool")?)
}

fn last_body(world: &World) -> Value {
    world.writes().last().unwrap().request.json().unwrap()
}

anykube_testkit::suite! {
    harnesses: [usual = harness(), other_answers = switched(other_answers)],
    tests: [
        addons::every_plugin_is_switched_on_and_off_alone,
        addons::registries_are_integrated_swapped_and_removed,
        addons::a_one_click_install_is_never_repeated,
        addons::what_cannot_be_enabled_is_found_before_any_write,
        clusters::every_option_is_sent_read_back_and_changed,
        clusters::a_create_turns_high_availability_off_unless_asked,
        clusters::an_update_resets_nothing_that_it_does_not_name,
        clusters::what_is_fixed_at_creation_is_refused,
        clusters::bad_input_is_refused_field_by_field,
        clusters::equivalent_spellings_are_no_difference,
        clusters::a_retained_volume_outlives_its_cluster,
        clusters::credentials_have_a_lifetime_and_stay_out_of_debug_output,
        clusters::a_spent_droplet_limit_is_a_quota_error,
        clusters::a_short_version_upgrades_to_its_newest_slug_or_is_refused_with_the_offer,
        fleets::the_sample_applies_as_it_stands,
        fleets::a_plan_of_a_thousand_unchanged_clusters_is_five_requests,
        fleets::twenty_short_creates_take_at_most_80_requests,
        fleets::two_hundred_long_creates_take_at_most_400_requests,
        fleets::a_cluster_with_every_option_and_a_registry_converges,
        fleets::options_that_cannot_change_refuse_the_plan,
        fleets::allowed_addresses_need_a_firewall_that_is_on,
        fleets::a_device_plugin_makes_way_for_its_dra_driver,
        fleets::an_upgrade_takes_the_last_patch_before_each_minor,
        fleets::a_time_out_quotes_the_status_messages,
        fleets::each_common_mistake_is_one_clear_error_and_no_write,
        losses::labels_that_a_proxy_drops_are_named_with_both_values,
        losses::a_cpu_successor_leaves_the_gpu_partition_mode_behind,
        losses::a_cpu_successor_leaves_the_gpu_taint_behind_and_keeps_the_others,
        pools::a_pool_and_its_cluster_are_found_from_its_id,
        pools::an_autoscaled_pool_gets_a_count_only_when_its_bounds_demand_one,
        pools::terraforms_tags_are_hidden_and_kept,
        pools::a_gpu_pool_keeps_its_partition_mode_and_the_servers_taint,
        pools::a_cluster_of_empty_autoscaled_pools_starts_with_one_node,
        pools::a_lagging_listing_does_not_make_a_pool_the_last,
        pools::a_leaving_node_is_not_removed_twice,
        testkit::a_replay_fails_on_a_request_that_is_not_recorded,
        testkit::a_replay_fails_on_an_exchange_that_is_left_unused,
        testkit::a_replay_fails_on_a_request_that_comes_in_another_step,
        testkit::ambient_credentials_are_read_only_when_this_cloud_is_named_as_live,
        testkit::live_cases_use_a_random_owner_and_clean_up_even_after_a_failure,
        waits::a_create_is_done_at_the_first_look_that_shows_it_ready,
        waits::many_waits_share_one_listing,
        waits::few_waits_in_a_large_account_are_read_one_by_one,
        waits::a_lagging_listing_ends_no_wait,
        waits::an_upgrade_needs_proof_of_work,
        waits::time_alone_ends_only_the_wait_for_an_upgrade_that_was_not_sent,
        waits::a_change_that_the_api_ignores_fails,
        fixtures::the_life_of_a_cluster_replays,
        fixtures::the_calls_that_only_this_cloud_has_replay,
    ],
}
