//! Compute's instance groups, which hold the live counts, and their machines.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::call::Input;
use super::errors::{Failure, Outcome};
use super::paging::{self, NameFilter};
use super::pool::{Group, Machine, Pool};
use super::state::NEVER;
use super::{GcpSim, places, render};
use crate::sim::Reply;
use crate::sim::common::{DateFormat, digest};

const DATE: DateFormat = DateFormat::ahead_of_utc(-8, "%Y-%m-%dT%H:%M:%S.000-08:00");
const ACTIONS: [&str; 13] = [
    "abandoning",
    "creating",
    "creatingWithoutRetries",
    "deleting",
    "none",
    "recreating",
    "refreshing",
    "restarting",
    "resuming",
    "starting",
    "stopping",
    "suspending",
    "verifying",
];

/// The groups of a project that Compute shows. Those of Autopilot it hides.
fn groups<'a>(sim: &'a GcpSim, project: &str) -> Vec<(&'a Pool, &'a Group)> {
    let mut found = Vec::new();
    for cluster in sim.clusters.values() {
        if cluster.project != project {
            continue;
        }
        for pool in cluster
            .pools
            .iter()
            .filter(|it| sim.now >= it.has_groups_from)
        {
            for group in &pool.groups {
                if !group.is_lost && !group.name.starts_with("gk3-") {
                    found.push((pool, group));
                }
            }
        }
    }
    found
}

fn find<'a>(sim: &'a GcpSim, input: &Input<'_>) -> Outcome<(&'a Pool, &'a Group)> {
    let at = &input.at;
    let mut all = groups(sim, &at.project).into_iter();
    let found = all.find(|(_, group)| group.name == at.name && group.zone == at.location);
    found.ok_or_else(|| {
        Failure::not_found(format!(
            "The resource 'projects/{}/zones/{}/instanceGroupManagers/{}' was not found",
            at.project, at.location, at.name
        ))
    })
}

/// The groups that pass a listing's filter, by zone and name.
fn listed<'a>(sim: &'a GcpSim, input: &Input<'_>) -> Outcome<Vec<(&'a Pool, &'a Group)>> {
    let filter = NameFilter::of(input)?;
    let mut all = groups(sim, &input.at.project);
    all.retain(|(_, group)| {
        filter.passes(&group.name) && !sim.hazards.silent_zones.contains(&group.zone)
    });
    all.sort_by_key(|&(_, group)| (&group.zone, &group.name));
    Ok(all)
}

pub(super) fn get_group(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let (pool, group) = find(sim, input)?;
    Ok(input.reply(render_group(sim, &input.at.project, pool, group)))
}

pub(super) fn list_groups(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let at = &input.at;
    let mut all = listed(sim, input)?;
    all.retain(|(_, group)| group.zone == at.location);
    let mut body = json!({"kind": "compute#instanceGroupManagerList"});
    paging::fill(input, all, &mut body, "items", |(pool, group)| {
        render_group(sim, &at.project, pool, group)
    })?;
    Ok(input.reply(body))
}

pub(super) fn list_all_groups(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let project = &input.at.project;
    let mut body = json!({
        "kind": "compute#instanceGroupManagerAggregatedList",
        "id": format!("projects/{project}/aggregated/instanceGroupManagers"),
    });
    let mut by_zone: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for (pool, group) in paging::page(input, listed(sim, input)?, &mut body)? {
        let rendered = render_group(sim, project, pool, group);
        by_zone.entry(&group.zone).or_default().push(rendered);
    }

    // Every page names every scope.
    for (region, _) in places::REGIONS {
        let scope = format!("regions/{region}");
        body["items"][&scope] = warning("NO_RESULTS_ON_PAGE", &scope);
        for zone in places::zones_of(region) {
            let scope = format!("zones/{zone}");
            body["items"][&scope] = warning("NO_RESULTS_ON_PAGE", &scope);
        }
    }
    for (zone, groups) in by_zone {
        let mut scoped = json!({});
        scoped["instanceGroupManagers"] = groups.into();
        body["items"][format!("zones/{zone}")] = scoped;
    }
    let mut unreachable = Vec::new();
    for zone in &sim.hazards.silent_zones {
        let scope = format!("zones/{zone}");
        body["items"][&scope] = warning("UNREACHABLE", &scope);
        unreachable.push(scope);
    }
    if !unreachable.is_empty() {
        body["unreachables"] = unreachable.into();
    }
    Ok(input.reply(body))
}

fn warning(code: &str, scope: &str) -> Value {
    json!({"warning": {
        "code": code,
        "data": [{"key": "scope", "value": scope}],
        "message": format!("No results for the scope '{scope}'."),
    }})
}

pub(super) fn list_machines(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let (_, group) = find(sim, input)?;
    let machines = group.shown_machines(sim.now).to_vec();
    let mut body = json!({});
    paging::fill(input, machines, &mut body, "managedInstances", |machine| {
        render_machine(sim, &input.at.project, group, &machine)
    })?;
    Ok(input.reply(body))
}

/// What a group is doing with a machine, in the words of `currentActions`.
fn action(sim: &GcpSim, machine: &Machine) -> &'static str {
    if machine.runs_from > sim.now {
        "creating"
    } else if !machine.is_healthy && sim.switches.shows_degraded_nodes {
        "recreating"
    } else {
        "none"
    }
}

fn base_name(group: &Group) -> &str {
    group.name.trim_end_matches("-grp")
}

fn template_link(project: &str, group: &Group) -> String {
    let base = places::compute_link(project);
    format!("{base}/global/instanceTemplates/{}", base_name(group))
}

/// Compute, unlike the container API, shows false and zero.
fn render_group(sim: &GcpSim, project: &str, pool: &Pool, group: &Group) -> Value {
    let machines = group.shown_machines(sim.now);
    let zone = format!("{}/zones/{}", places::compute_link(project), group.zone);
    let template = template_link(project, group);
    let mut body = json!({
        "kind": "compute#instanceGroupManager",
        "id": digest(&group.name).to_string(),
        "creationTimestamp": DATE.write(sim.calendar.date(pool.created)),
        "name": group.name,
        "baseInstanceName": base_name(group),
        "instanceGroup": format!("{zone}/instanceGroups/{}", group.name),
        "instanceTemplate": template,
        "listManagedInstancesResults": "PAGINATED",
        "selfLink": render::group_link(project, group),
        "targetSize": machines.len(),
        "targetStoppedSize": 0,
        "targetSuspendedSize": 0,
        "zone": zone,
    });
    for name in ACTIONS {
        let affected = machines.iter().filter(|it| action(sim, it) == name);
        body["currentActions"][name] = affected.count().into();
    }
    body["status"] = json!({
        "allInstancesConfig": {"effective": true},
        "isStable": machines.iter().all(|it| action(sim, it) == "none"),
        "stateful": {"hasStatefulConfig": false, "perInstanceConfigs": {"allEffective": true}},
        "versionTarget": {"isReached": true},
    });
    body["versions"] = json!([
        {"instanceTemplate": template, "targetSize": {"calculated": machines.len()}},
    ]);
    body["updatePolicy"] = json!({
        "maxSurge": {"calculated": 1, "fixed": 1},
        "maxUnavailable": {"calculated": 1, "fixed": 1},
        "minimalAction": "REPLACE",
        "replacementMethod": "SUBSTITUTE",
        "type": "OPPORTUNISTIC",
    });
    body["instanceLifecyclePolicy"] =
        json!({"defaultActionOnFailure": "REPAIR", "forceUpdateOnRepair": "YES"});
    body["standbyPolicy"] = json!({"mode": "MANUAL"});
    body
}

fn render_machine(sim: &GcpSim, project: &str, group: &Group, machine: &Machine) -> Value {
    let name = format!("{}-{:04x}", base_name(group), machine.number);
    let base = places::compute_link(project);
    let action = action(sim, machine);
    let mut body = json!({
        "currentAction": action.to_ascii_uppercase(),
        "instance": format!("{base}/zones/{}/instances/{name}", group.zone),
        "name": name,
        "version": {"instanceTemplate": template_link(project, group)},
    });
    if machine.runs_from == NEVER {
        // A machine that does not exist has neither id nor status.
        let message = format!(
            "Instance '{name}' creation failed: The zone '{}' does not have enough resources \
             available to fulfill the request.",
            group.zone
        );
        body["lastAttempt"]["errors"]["errors"] =
            json!([{"code": "ZONE_RESOURCE_POOL_EXHAUSTED", "message": message}]);
        return body;
    }
    let status = match action {
        "creating" => "STAGING",
        "recreating" => "STOPPING",
        _ => "RUNNING",
    };
    body["id"] = digest(&name).to_string().into();
    body["instanceStatus"] = status.into();
    body
}
