//! The shared suites and this cloud's own tests, against the simulated Azure.
#![allow(clippy::unwrap_used, reason = "these are tests")]

mod addons;
mod clusters;
mod fixtures;
mod logins;
mod pools;

use anykube_azure::{ApiServerAccess, Azure, ClusterOptions};
use anykube_core::AddonSpec;
use anykube_testkit::sim::azure::{AzureSim, GROUP, Switches};
use anykube_testkit::suite::Harness;
use serde_json::json;

pub(crate) fn harness() -> Harness {
    switched(|_| {})
}

pub(crate) fn switched(flip: fn(&mut Switches)) -> Harness {
    let mut switches = Switches::default();
    flip(&mut switches);
    Harness::new::<Azure>(
        "eastus",
        ["1.32", "1.33", "1.34"],
        ["Standard_D2s_v5", "Standard_D4s_v5"],
    )
    .simulation(move || AzureSim::new(switches.clone()))
    .cluster(|cluster| cluster.options(ClusterOptions::default().resource_group(GROUP)))
    .other_location("westeurope")
    .only_pool_keeps_a_node()
    .hides_node_readiness()
    .addon_work_shows_late()
    .pool_label("kubernetes.azure.com/agentpool")
    .replacements([
        |pool| pool.machine_types = vec!["Standard_D4s_v5".into()],
        |pool| pool.machine_types = vec!["Standard_D8s_v5".into()],
    ])
    .private_endpoint(|cluster| {
        let access = ApiServerAccess::default().private(true);
        let options = ClusterOptions::default().api_server(access);
        cluster.options = cluster.options.overlaid(&options.into());
    })
    .addon(key_vault("3m"))
    .changed_addon(key_vault("5m"))
    .free_text(|cluster, text| {
        let tags = cluster.tags.get_or_insert_default();
        tags.insert("note".into(), text.into());
    })
}

fn key_vault(interval: &str) -> AddonSpec {
    AddonSpec::new("azureKeyvaultSecretsProvider")
        .config(json!({"enableSecretRotation": "true", "rotationPollInterval": interval}))
}

/// The other answer to each point that the vendor leaves open about writes and their progress.
/// Reads still lag, which is the harder case beside an operation that cannot be found.
fn other_answers(switches: &mut Switches) {
    switches.gives_etags = false;
    switches.repeated_create_is_busy = true;
    switches.drops_what_is_omitted = false;
    switches.stale_count_resizes = false;
    switches.bounds_resize_at_once = true;
    switches.cluster_shows_pool_work = true;
    switches.cluster_repair_mends_pools = true;
    switches.patches_tags_in_any_state = true;
    switches.stopped_cluster_shows_counts = true;
    switches.hides_new_operations = true;
    switches.forgets_operations = true;
}

anykube_testkit::suite! {
    harnesses: [
        usual = harness(),
        http2 = harness().over_http2(),
        other_answers = switched(other_answers).only(
            "they change only what a write keeps or is refused for, and how its work shows",
            [
                "contract::",
                "scenarios::capacity::",
                "scenarios::completion::",
                "scenarios::drift::",
                "scenarios::failures::",
                "scenarios::racing::",
                "scenarios::resuming::",
                "crash::",
            ],
        ),
    ],
    omissions: |text| insta::assert_snapshot!("omissions", text),
    tests: [
        addons::the_create_call_carries_addons_that_are_on_and_off,
        addons::each_kind_is_switched_without_touching_pools_or_other_addons,
        addons::what_aks_adds_or_respells_is_no_difference_and_is_kept,
        addons::a_removal_that_reads_back_and_then_fails_is_no_success,
        addons::bad_addons_and_a_stopped_cluster_refuse_the_plan,
        addons::container_insights_counts_as_omsagent_and_follows_it,
        addons::an_export_warns_only_of_addons_that_can_have_values,
        addons::addons_need_their_tier_and_issuer_at_every_step,
        clusters::creating::the_sample_applies_in_one_guarded_call,
        clusters::creating::a_create_spares_a_namesake_even_if_its_header_is_ignored,
        clusters::creating::a_name_in_another_letter_case_is_refused_with_the_right_one,
        clusters::creating::an_edited_group_or_region_makes_no_twin,
        clusters::creating::two_groups_hold_two_clusters_of_one_name,
        clusters::creating::what_a_new_cluster_lacks_fails_the_plan,
        clusters::creating::rights_in_one_group_are_enough,
        clusters::creating::another_subscriptions_cluster_is_never_gone,
        clusters::creating::a_destroys_plan_says_that_the_disks_go_too,
        clusters::creating::a_later_namesake_does_not_keep_a_deletion_waiting,
        clusters::creating::a_later_namesake_does_not_complete_a_deleted_clusters_create,
        clusters::creating::one_read_that_finds_nothing_does_not_stand_for_a_deletion,
        clusters::fleets::a_plan_of_1000_unchanged_clusters_takes_11_requests,
        clusters::fleets::a_hundred_creates_at_once_stay_inside_the_buckets,
        clusters::fleets::an_operation_is_read_only_once_the_state_is_final,
        clusters::fleets::a_handle_that_leads_elsewhere_is_not_followed,
        clusters::network::policy_overlay_and_cilium_change_in_turn,
        clusters::network::a_new_cluster_with_no_way_out_caches_its_images,
        clusters::network::a_cluster_loses_its_way_out_only_once_it_caches_its_images,
        clusters::operations::any_word_but_the_three_final_ones_is_progress,
        clusters::operations::a_failed_operation_beats_a_cluster_that_shows_the_change,
        clusters::operations::a_status_that_cannot_be_read_is_neither_success_nor_failure,
        clusters::operations::a_pause_that_the_write_or_a_status_asks_for_is_kept,
        clusters::operations::with_a_link_into_another_subscription_the_cluster_decides,
        clusters::operations::an_operation_that_is_never_found_still_waits_for_its_cluster,
        clusters::operations::without_its_operation_a_failed_update_still_fails,
        clusters::refusals::a_refused_create_says_what_to_do,
        clusters::refusals::a_throttled_write_holds_only_that_clusters_writes,
        clusters::refusals::a_stopped_cluster_is_sent_no_update_or_upgrade,
        clusters::repairing::a_failed_upgrade_that_shows_its_target_is_repaired,
        clusters::repairing::a_failed_create_that_completes_later_is_ours_and_unchanged,
        clusters::repairing::a_failed_create_stays_failed_while_one_of_its_pools_is,
        clusters::repairing::a_cluster_beyond_repair_can_lose_its_protection_and_go,
        clusters::repairing::a_state_that_is_new_to_us_is_waited_for,
        clusters::repairing::an_update_that_meets_work_on_a_pool_is_sent_again,
        clusters::repairing::a_failed_and_stopped_cluster_goes_only_where_its_state_says,
        clusters::settings::one_create_call_carries_the_options_and_they_read_back,
        clusters::settings::an_update_has_the_entity_tag_and_unknown_fields_but_no_pools,
        clusters::settings::without_entity_tags_an_update_still_cannot_create,
        clusters::settings::another_letter_case_is_no_difference,
        clusters::settings::a_plan_tells_what_re_images_nodes_from_what_cannot_change,
        clusters::settings::a_stopped_cluster_changes_only_once_it_is_started,
        clusters::settings::bad_input_is_refused_field_by_field,
        clusters::settings::an_export_leaves_out_what_aks_filled_in,
        clusters::settings::an_update_sends_an_identity_back_without_its_ids,
        clusters::sweeping::only_a_sweep_reads_dates_and_it_needs_the_right_to,
        clusters::sweeping::a_sweep_spares_a_cluster_that_was_made_again,
        clusters::tags::a_policys_tags_are_kept_once_they_are_ignored,
        clusters::tags::a_mark_that_az_has_wiped_needs_adoption_and_makes_no_twin,
        clusters::tags::a_stopped_cluster_loses_its_protection_or_says_to_start_it,
        clusters::upgrading::the_control_plane_goes_first_alone_and_to_a_full_version,
        clusters::upgrading::previews_are_not_offered_and_old_versions_need_their_plan,
        clusters::upgrading::from_a_retired_version_the_pools_go_along,
        clusters::upgrading::a_retired_version_is_not_left_with_somebody_elses_pool,
        clusters::windows::a_window_is_written_to_its_own_resource_and_reads_back,
        fixtures::the_life_of_a_cluster_replays,
        fixtures::the_calls_that_only_this_cloud_has_replay,
        logins::the_machine_is_asked_only_after_the_opt_in,
        logins::an_apps_identity_endpoint_gets_its_header,
        logins::a_secret_logs_in_once_and_again_when_its_token_is_turned_down,
        logins::each_proof_logs_in_by_each_familys_variables,
        logins::a_certificate_is_found_in_a_chain_and_needs_its_key,
        logins::a_federated_token_is_read_afresh_for_each_login,
        logins::a_refused_login_is_named_and_nobody_else_acts,
        logins::a_mistyped_subscription_is_never_an_empty_one,
        logins::kubeconfigs::with_entra_only_the_administrators_has_a_certificate,
        logins::kubeconfigs::no_other_kubeconfig_stands_in_for_one_that_the_cluster_lacks,
        logins::kubeconfigs::a_private_cluster_goes_by_its_public_name_if_it_has_one,
        logins::links::the_token_never_follows_a_link_to_another_server,
        logins::links::a_handle_is_named_without_its_signature,
        pools::repairing::a_repair_neither_resizes_nor_upgrades,
        pools::repairing::an_update_leaves_a_trailing_pool_at_its_version,
        pools::repairing::a_pool_whose_creation_failed_is_repaired_and_never_deleted,
        pools::repairing::a_resize_that_reads_back_and_then_fails_is_no_success,
        pools::repairing::a_pool_that_aks_completes_after_a_failure_is_a_success,
        pools::repairing::an_upgrade_without_quota_for_its_surge_goes_on_later,
        pools::replacing::a_successor_keeps_what_has_no_option_and_drops_what_spot_refuses,
        pools::replacing::the_only_system_pool_is_succeeded_by_a_system_pool,
        pools::replacing::long_names_with_one_stem_get_successors_of_their_own,
        pools::replacing::without_quota_for_a_successor_the_old_pool_stays,
        pools::replacing::a_disruption_budget_fails_a_replacement_and_is_never_overridden,
        pools::replacing::no_new_pool_passes_for_a_successors_predecessor,
        pools::replacing::a_successor_whose_tags_az_has_replaced_gets_no_twin,
        pools::replacing::a_successor_with_stated_tags_keeps_the_ignored_ones,
        pools::replacing::one_upgrade_limit_puts_the_other_at_zero,
        pools::replacing::only_ubuntu_and_azure_linux_roll_into_each_other,
        pools::settings::the_first_pool_that_can_be_is_the_system_pool,
        pools::settings::the_system_role_moves_before_it_is_given_up,
        pools::settings::spots_own_label_and_taint_are_no_difference_and_are_kept,
        pools::settings::options_read_back_and_an_export_plans_no_change,
        pools::settings::another_letter_case_replaces_no_pool,
        pools::settings::pools_come_and_go_by_their_own_calls_around_other_work,
        pools::settings::no_write_of_the_cluster_is_sent_beside_one_of_a_pool,
        pools::settings::a_policys_tag_on_a_pool_is_kept_once_it_is_ignored,
        pools::settings::a_put_never_overwrites_a_namesake_or_revives_a_pool,
        pools::settings::an_undone_resize_is_not_lost_to_a_stale_read,
        pools::settings::what_aks_would_refuse_in_a_pool_is_refused_by_the_plan,
        pools::sizes::a_write_carries_the_live_count_and_not_the_planned_one,
        pools::sizes::bounds_that_leave_the_count_out_resize_the_pool_first,
        pools::sizes::a_raised_minimum_ends_no_node_that_has_come_since,
        pools::sizes::a_stopped_pools_zero_is_no_drift,
        pools::sizes::a_stopped_cluster_is_started_before_its_pools_change,
        pools::sizes::a_write_that_the_autoscaler_has_outdated_is_made_again,
        pools::sizes::a_start_ends_no_node_that_its_plan_could_not_see,
    ],
}
