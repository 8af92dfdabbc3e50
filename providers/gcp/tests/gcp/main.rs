//! The shared suites and this cloud's own tests, against the simulated Google Cloud.
#![allow(clippy::unwrap_used, reason = "these are tests")]

mod addons;
mod clusters;
mod fixtures;
mod logins;
mod pools;

use anykube_core::{AddonSpec, NodePoolSpec};
use anykube_gcp::{ClusterOptions, Gcp, PoolOptions};
use anykube_testkit::sim::gcp::{GcpSim, PROJECT, Switches};
use anykube_testkit::suite::Harness;
use serde_json::{Value, json};

const ZONE: &str = "us-central1-a";

pub(crate) fn harness() -> Harness {
    switched(|_| {})
}

pub(crate) fn switched(flip: fn(&mut Switches)) -> Harness {
    located(ZONE, flip)
}

fn located(location: &str, flip: fn(&mut Switches)) -> Harness {
    let mut switches = Switches::default();
    flip(&mut switches);
    let shows_degraded_nodes = switches.shows_degraded_nodes;
    let harness = Harness::new::<Gcp>(
        location,
        ["1.32", "1.33", "1.34"],
        ["e2-standard-2", "e2-standard-4"],
    )
    .simulation(move || GcpSim::new(switches.clone()))
    .pool_label("cloud.google.com/gke-nodepool")
    // What a spec leaves out is not managed, so only a stated account can be gone back to.
    .pool(|pool| pool.options(running_as("default")))
    .replacements([|pool| run_as(pool, "first"), |pool| run_as(pool, "second")])
    .addon(AddonSpec::new("gcsFuseCsiDriverConfig"))
    .free_text(|cluster, text| {
        cluster.options = cluster_options(json!({"description": text})).into();
    })
    .other_location("europe-west1-b")
    .silent_locations(|sim, location, is_silent| {
        sim.with(|gcp: &mut GcpSim, _| gcp.silence_zone(location, is_silent))
            .unwrap();
    });
    if shows_degraded_nodes {
        harness
    } else {
        harness.hides_node_readiness()
    }
}

fn cluster_options(fields: Value) -> ClusterOptions {
    serde_json::from_value(fields).unwrap()
}

fn running_as(account: &str) -> PoolOptions {
    serde_json::from_value(json!({"serviceAccount": account})).unwrap()
}

/// Gives a pool a service account of its own, which needs a new pool.
fn run_as(pool: &mut NodePoolSpec, name: &str) {
    pool.options = running_as(&format!("{name}@{PROJECT}.iam.gserviceaccount.com")).into();
}

/// The other answer to each point that the vendor leaves open about writes and their progress.
fn other_answers(switches: &mut Switches) {
    switches.ignores_second_change = false;
    switches.changes_show_at_once = true;
    switches.shows_all_work = true;
    switches.resize_ends_early = false;
    switches.repeated_create_is_busy = true;
    switches.busy_has_reason = false;
    switches.background_work_changes_etag = false;
    switches.forgets_operations = true;
    switches.shows_degraded_nodes = true;
    switches.names_missing_regions = true;
}

/// A regional cluster with one node zone, so that it can have every count that the suites ask for.
fn regional() -> Harness {
    located("us-central1", |switches| {
        switches.stale_listings_miss_zones = true;
    })
    .cluster(|cluster| cluster.options(cluster_options(json!({"nodeLocations": [ZONE]}))))
}

anykube_testkit::suite! {
    harnesses: [
        usual = harness(),
        http2 = harness().over_http2(),
        other_answers = switched(other_answers).only(
            "they change only how work, refusals, degraded nodes and silent zones show",
            [
                "contract::",
                "simulation::a_degraded_node",
                "scenarios::capacity::",
                "scenarios::completion::",
                "scenarios::failures::",
                "scenarios::racing::",
                "scenarios::resuming::",
                "scenarios::silence::",
                "scenarios::status::",
                "scenarios::upgrading::",
                "scenarios::waves::",
                "crash::",
            ],
        ),
        regional = regional().only(
            "a region changes only paths and links, and only storms meet listings that miss a zone",
            ["contract::", "crash::storms"],
        ),
    ],
    omissions: |text| insta::assert_snapshot!("omissions", text),
    tests: [
        addons::each_addon_is_sent_alone_with_its_own_switch,
        addons::the_dns_cache_is_planned_as_rolling,
        addons::the_lustre_driver_is_planned_as_rolling,
        addons::a_network_policy_needs_its_addon_first,
        addons::autopilot_keeps_the_addons_that_it_needs,
        addons::a_misspelt_addon_is_refused_even_when_it_is_to_be_off,
        clusters::creating::the_sample_applies_as_it_stands,
        clusters::creating::one_call_makes_a_regional_cluster_without_a_default_pool,
        clusters::creating::autopilot_has_no_pools_and_a_standard_cluster_needs_one,
        clusters::creating::the_project_option_overrides_the_connections,
        clusters::creating::a_version_comes_from_the_specs_channel,
        clusters::creating::an_upgrade_takes_its_versions_from_the_new_channel,
        clusters::creating::a_withdrawn_version_stops_only_a_new_cluster,
        clusters::creating::an_operation_that_is_done_with_an_error_has_failed,
        clusters::listing::a_plan_of_1000_unchanged_clusters_takes_14_requests,
        clusters::listing::a_silent_zone_gets_no_create_and_the_rest_still_plan,
        clusters::listing::a_cluster_in_a_silent_zone_is_never_already_gone,
        clusters::projects::a_pinned_id_from_another_project_is_refused,
        clusters::projects::an_id_reaches_its_own_project,
        clusters::projects::a_project_is_not_edited_away_from_the_default,
        clusters::projects::a_create_and_an_absence_name_their_project,
        clusters::projects::a_namesake_that_only_the_first_listing_shows_still_counts,
        clusters::settings::one_create_call_carries_the_options_and_they_read_back,
        clusters::settings::each_kind_of_change_is_a_call_of_its_own,
        clusters::settings::one_call_refuses_two_kinds_of_change,
        clusters::settings::googles_labels_are_hidden_and_kept,
        clusters::settings::a_move_to_other_zones_adds_them_first_and_is_destructive,
        clusters::settings::what_cannot_change_refuses_the_plan,
        clusters::settings::a_key_counts_only_once_the_secrets_are_encrypted_with_it,
        clusters::settings::bad_input_is_refused_field_by_field,
        clusters::settings::an_export_leaves_out_what_google_filled_in,
        clusters::waiting::googles_repair_is_waited_for_though_the_cluster_looks_ready,
        clusters::waiting::a_write_that_meets_googles_repair_is_sent_again,
        clusters::waiting::an_undone_edit_waits_for_the_killed_update,
        clusters::waiting::a_plan_fails_if_operations_may_not_be_listed,
        clusters::waiting::work_on_another_owners_pool_holds_up_no_plan,
        clusters::waiting::a_cluster_that_is_being_created_is_destroyed_in_the_end,
        clusters::waiting::a_destroy_cancels_a_roll_of_nodes,
        clusters::waiting::a_destroys_plan_names_what_may_stay_behind,
        clusters::waiting::a_later_namesake_does_not_keep_a_deletion_waiting,
        fixtures::the_life_of_a_cluster_replays,
        fixtures::the_calls_that_only_this_cloud_has_replay,
        logins::no_credentials_is_instant_and_names_the_opt_in,
        logins::a_key_logs_in_once_and_again_when_its_token_is_turned_down,
        logins::a_service_account_is_impersonated_by_each_setting,
        logins::a_refused_impersonation_is_named_and_nobody_else_acts,
        logins::a_quota_project_is_sent_only_where_one_is_set,
        logins::a_revoked_login_says_how_to_log_in_again,
        logins::a_wrong_clock_is_named,
        logins::a_disabled_api_says_how_to_enable_it,
        logins::a_spent_quota_fails_at_once_and_says_what_to_do,
        logins::federation::a_files_token_is_read_afresh_and_may_buy_an_impersonation,
        logins::federation::a_servers_token_needs_the_opt_in_only_if_it_is_the_machines,
        logins::federation::a_program_runs_once_allowed_and_is_never_quoted,
        logins::federation::an_aws_instance_signs_a_question_that_names_the_audience,
        logins::kubeconfigs::the_plugin_is_the_default_and_is_told_where_our_login_is,
        logins::kubeconfigs::a_token_names_its_holder_and_has_no_lifetime_to_choose,
        logins::kubeconfigs::each_endpoint_has_a_kubeconfig,
        pools::counts::a_plan_of_1000_unchanged_clusters_takes_12_pages_of_groups,
        pools::counts::a_group_that_does_not_show_is_never_read_as_empty,
        pools::counts::a_silent_zone_leaves_only_its_own_pools_unknown,
        pools::counts::without_compute_only_what_needs_a_count_is_refused,
        pools::counts::a_rerun_waits_for_the_machines_of_a_resize_that_has_ended,
        pools::counts::a_stock_out_fails_a_resize_and_a_smaller_size_mends_it,
        pools::counts::an_outage_of_compute_fails_only_the_plans_that_need_a_count,
        pools::replacing::a_successor_keeps_the_settings_that_have_no_option,
        pools::replacing::a_successor_has_at_least_the_old_pools_uneven_count,
        pools::replacing::a_zone_is_removed_only_once_its_nodes_stand_elsewhere,
        pools::replacing::our_pools_respect_disruption_budgets_and_a_plan_warns_of_others,
        pools::rolls::a_failed_roll_fails_a_reruns_wait_and_the_next_apply_resumes_it,
        pools::rolls::googles_failed_roll_holds_later_waves_only_until_it_is_resumed,
        pools::settings::every_option_is_sent_read_back_and_changed_by_a_call_of_its_own,
        pools::settings::a_machine_type_and_a_disk_change_in_one_roll,
        pools::settings::what_google_adds_is_no_difference_and_is_kept,
        pools::settings::a_copied_cluster_label_is_no_mark_and_adopting_restarts_nothing,
        pools::settings::googles_work_is_outlasted_and_a_lasting_refusal_is_not_retried,
        pools::settings::what_gke_would_refuse_in_a_pool_is_refused_by_the_plan,
        pools::settings::an_export_leaves_out_googles_pools_and_plans_no_change,
        pools::settings::the_scopes_that_gke_adds_are_no_difference,
        pools::settings::a_custom_machine_type_needs_no_listing,
        pools::sizes::a_count_is_a_total_that_the_zones_must_divide,
        pools::sizes::a_manual_resize_is_undone_in_place,
        pools::sizes::uneven_zones_are_seen_and_lose_no_node_unannounced,
        pools::sizes::a_raised_minimum_brings_nodes_and_ends_none,
        pools::sizes::a_lower_maximum_ends_only_the_nodes_that_the_plan_shows,
        pools::sizes::moved_bounds_show_their_real_count_and_never_pass_the_maximum,
        pools::sizes::a_plan_promises_no_shrink_to_a_maximum_that_stays,
        pools::sizes::the_autoscaler_stops_before_a_count_is_set,
        pools::sizes::bounds_for_each_zone_are_read_and_rewritten_as_totals,
        pools::sizes::a_new_zone_needs_the_total_that_it_makes,
        pools::sizes::the_clusters_zones_move_every_pools_total,
        pools::zones::a_clusters_new_zone_takes_no_pool_out_of_its_own,
        pools::zones::a_clusters_zone_goes_with_its_counts_and_never_before_growth,
        pools::zones::a_pools_new_zones_go_with_its_size_when_it_gains_a_taint,
    ],
}
