//! The shared suites and this cloud's own tests, against the simulated AWS.
#![allow(clippy::unwrap_used, reason = "these are tests")]

mod accounts;
mod addons;
mod clusters;
mod fixtures;
mod logins;
mod pools;
mod updates;

use std::time::Duration;

use anykube_aws::{Aws, ClusterOptions, PoolOptions};
use anykube_core::AddonSpec;
use anykube_testkit::sim::aws::{AwsSim, CLUSTER_ROLE, NODE_ROLE, SUBNETS, Switches};
use anykube_testkit::suite::Harness;
use serde_json::json;

pub(crate) fn harness() -> Harness {
    switched(|_| {})
}

fn switched(flip: fn(&mut Switches)) -> Harness {
    let mut switches = Switches::default();
    flip(&mut switches);
    let shows_degraded_nodes = switches.shows_degraded_nodes;
    let cluster_options = ClusterOptions::default()
        .role_arn(CLUSTER_ROLE)
        .subnet_ids(SUBNETS)
        .endpoint_private_access(true);
    let harness = Harness::new::<Aws>(
        "us-east-1",
        ["1.32", "1.33", "1.34"],
        ["t3.medium", "m5.large"],
    )
    .simulation(move || AwsSim::new(switches.clone()))
    .minor_versions()
    .upgrades_need_every_pool()
    .longest_kubeconfig(Duration::from_mins(15))
    .pool_label("eks.amazonaws.com/nodegroup")
    .cluster(|cluster| cluster.options(cluster_options))
    .pool(|pool| pool.options(PoolOptions::default().node_role_arn(NODE_ROLE)))
    .replacements([
        |pool| pool.machine_types = vec!["m5.large".into()],
        |pool| pool.machine_types = vec!["m5.xlarge".into()],
    ])
    .addon(metrics_server("v0.7.2-eksbuild.1", 2))
    .changed_addon(metrics_server("v0.8.1-eksbuild.1", 3))
    .free_text(|cluster, text| {
        let tags = cluster.tags.get_or_insert_default();
        tags.insert("note".into(), text.into());
    })
    .volatile(["x-amz-date", "clientRequestToken"]);
    if shows_degraded_nodes {
        harness
    } else {
        harness.hides_node_readiness()
    }
}

fn metrics_server(version: &str, replicas: u32) -> AddonSpec {
    AddonSpec::new("metrics-server")
        .version(version)
        .config(json!({"replicas": replicas}))
}

/// The other answer to each point that the vendor leaves open, apart from the one with a harness
/// of its own. Every case reads, creates or deletes something, so none is left out.
fn other_answers(switches: &mut Switches) {
    switches.resends_desired_size = false;
    switches.honour_tokens = true;
    switches.groups_must_match = false;
    switches.insights_block = false;
    switches.roll_raises_bounds = false;
    switches.shows_degraded_nodes = true;
    switches.delete_while_creating = true;
    switches.names_linger = false;
    switches.recreate_failed_addons = true;
    switches.preserve_on_create = true;
    switches.missing_as_client_exception = true;
    switches.empty_tag_replies = true;
}

anykube_testkit::suite! {
    harnesses: [
        usual = harness(),
        http2 = harness().over_http2(),
        other_answers = switched(other_answers),
        one_at_a_time = switched(|switches| switches.one_change_per_cluster = true).only(
            "it only makes a write wait, and these create, change and roll several pools at once",
            ["scenarios::drift::", "scenarios::upgrading::"],
        ),
    ],
    omissions: |text| insta::assert_snapshot!("omissions", text),
    tests: [
        accounts::what_another_account_holds_is_never_called_gone,
        accounts::a_new_cluster_with_another_accounts_role_is_refused,
        accounts::a_region_that_cannot_be_searched_is_named_and_can_be_left_out,
        addons::the_network_comes_before_the_pools_and_coredns_after_them,
        addons::values_are_compared_parsed_and_merged_over_the_live_ones,
        addons::bad_values_and_versions_are_refused_without_quoting_a_value,
        addons::a_role_survives_an_update_that_does_not_state_it,
        addons::pod_identity_survives_an_update_and_is_exact_where_stated,
        addons::tags_and_a_version_change_in_one_step,
        addons::a_failed_addon_is_repaired_and_its_software_keeps_running,
        addons::a_repair_loses_nothing_that_the_spec_leaves_out,
        addons::the_network_is_removed_only_with_a_word_on_its_software,
        addons::a_repair_that_pod_identity_would_block_deletes_nothing,
        addons::a_degraded_network_on_live_nodes_is_no_success,
        addons::the_identity_agent_is_installed_first,
        addons::the_schema_settles_an_unquoted_number,
        clusters::deletion::a_destroy_shows_and_removes_every_fargate_profile,
        clusters::deletion::a_fargate_profile_that_cannot_be_deleted_fails_the_destroy,
        clusters::deletion::a_fargate_profile_made_again_after_the_plan_stays,
        clusters::deletion::a_cluster_that_is_going_to_stay_loses_no_fargate_profile,
        clusters::deletion::a_later_namesake_does_not_keep_a_deletion_waiting,
        clusters::deletion::a_recreated_cluster_gets_a_new_token,
        clusters::deletion::another_accounts_arn_does_not_reach_our_namesake,
        clusters::reading::a_plan_of_100_unchanged_clusters_takes_401_requests,
        clusters::reading::a_listing_without_a_location_covers_the_enabled_regions,
        clusters::reading::a_wrong_region_is_one_clear_error_and_no_write,
        clusters::reading::a_failed_describe_fails_the_listing,
        clusters::reading::one_missed_read_takes_no_cluster_out_of_a_listing,
        clusters::reading::an_export_leaves_out_awss_own_tags_and_plans_as_empty,
        clusters::settings::the_sample_applies_as_it_stands,
        clusters::settings::one_create_call_carries_the_options_and_they_read_back,
        clusters::settings::each_kind_of_change_is_a_call_of_its_own,
        clusters::settings::one_call_refuses_two_kinds_of_change,
        clusters::settings::auto_mode_that_is_not_reported_is_off,
        clusters::settings::auto_mode_goes_on_and_off_as_a_whole,
        clusters::settings::auto_modes_nodes_end_only_once_the_pools_are_there,
        clusters::settings::a_changed_bootstrap_setting_replaces_nothing,
        clusters::settings::what_cannot_change_or_cannot_work_refuses_the_plan,
        clusters::settings::bad_input_is_refused_field_by_field,
        clusters::settings::a_private_kubeconfig_needs_the_private_endpoint,
        clusters::settings::a_create_call_refuses_the_pools_that_it_cannot_carry,
        clusters::typed_methods::an_access_entry_is_made_changed_and_deleted,
        clusters::typed_methods::a_fargate_profile_is_made_and_deleted,
        clusters::work::an_update_that_no_status_shows_is_waited_for,
        clusters::work::a_rerun_after_a_kill_waits_and_writes_nothing_twice,
        clusters::work::insights_are_warnings_and_block_unless_forced,
        clusters::work::a_group_that_would_block_an_upgrade_is_named,
        fixtures::the_life_of_a_cluster_replays,
        fixtures::the_calls_that_only_this_cloud_has_replay,
        logins::kubeconfigs::a_kubeconfig_has_the_plugin_with_the_profile,
        logins::kubeconfigs::a_builders_kubeconfig_has_a_token_for_its_cluster_alone,
        logins::kubeconfigs::a_lifetime_gives_a_token_of_15_minutes_at_most,
        logins::machines::no_credentials_is_instant_and_names_the_opt_in,
        logins::machines::a_machines_role_serves_after_the_opt_in,
        logins::machines::a_machine_without_a_role_is_an_auth_error,
        logins::sources::a_chain_of_roles_is_assumed_once_and_again_when_turned_down,
        logins::sources::a_role_that_cannot_be_assumed_is_named_and_nobody_else_acts,
        logins::sources::a_web_identity_is_read_afresh_and_stays_out_of_recordings,
        logins::sources::a_credential_process_runs_once_and_is_never_quoted,
        logins::sources::a_wrong_region_is_named,
        logins::sources::a_wrong_clock_is_named,
        logins::sso::an_sso_login_is_used_and_refreshed,
        logins::sso::logins_of_one_sso_session_share_one_refresh,
        logins::sso::a_simulators_recording_holds_no_login,
        logins::sso::an_expired_sso_login_says_how_to_log_in,
        pools::failures::a_group_that_failed_to_be_created_is_never_taken_for_busy,
        pools::failures::leaked_network_interfaces_fail_a_deletion_with_the_reason,
        pools::failures::one_missed_read_takes_no_group_out_of_a_listing,
        pools::images::a_new_template_displaces_inherited_machine_types,
        pools::images::a_template_version_is_a_number_and_rolls_the_nodes_once,
        pools::images::a_custom_image_is_upgraded_only_by_a_new_template_version,
        pools::images::a_pinned_release_moves_with_the_version_or_is_refused,
        pools::images::a_disruption_budget_fails_a_roll_unless_it_is_forced,
        pools::images::a_plan_in_mid_roll_waits_and_says_when_the_size_is_compared,
        pools::images::a_successor_comes_first_under_another_name_at_the_live_count,
        pools::images::arm_machines_get_an_arm_image_and_the_clusters_subnets,
        pools::images::an_export_pins_no_release_and_plans_no_change,
        pools::settings::every_option_is_sent_read_back_and_changed,
        pools::settings::a_plan_without_changes_reads_each_group_once,
        pools::settings::labels_taints_and_tags_change_by_deltas,
        pools::settings::what_eks_would_refuse_in_a_pool_is_refused_by_the_plan,
        pools::sizes::new_bounds_move_the_count_only_if_it_lies_outside,
        pools::sizes::a_stale_desired_size_ends_no_node_and_hides_no_loss,
        pools::sizes::bounds_that_read_back_as_a_count_are_no_change,
        pools::sizes::scale_sets_the_count_and_waits_for_the_instances,
        pools::sizes::a_resize_whose_reply_is_lost_still_needs_its_instances,
        pools::sizes::a_rerun_waits_for_the_instances_of_an_earlier_resize,
        pools::sizes::a_repeated_scale_still_waits_for_the_instances,
        pools::sizes::no_size_is_sent_while_the_live_count_does_not_show,
        pools::sizes::a_live_count_that_does_not_show_is_never_the_desired_size,
        pools::sizes::a_degraded_group_is_resized_at_once,
        updates::an_undone_edit_waits_for_the_killed_update,
        updates::a_scale_back_outlasts_the_killed_one,
        updates::bounds_that_are_moved_back_outlast_the_killed_move,
        updates::a_run_lists_the_updates_of_each_target_once,
        updates::a_plan_fails_if_updates_may_not_be_listed,
    ],
}
