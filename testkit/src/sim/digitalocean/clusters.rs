//! The calls on clusters.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use super::account::Account;
use super::errors::{Answer, error, invalid, no_cluster, require};
use super::routes::Ask;
use super::shapes::{text, texts};
use super::state::{Cluster, Exit, Fate, Launch, NO_CAPACITY, after};
use super::{catalog, paging, pools, render, syntax};
use crate::sim::Reply;

type Settings = Map<String, Value>;

pub(super) fn list(account: &mut Account, ask: &Ask) -> Answer {
    let account = &*account;
    let newest_first = account.order.iter().rev();
    let show =
        |id: &String| account.cluster(id).map_or(Value::Null, |found| render::cluster(account, found, ask));
    if ask.context.trouble.is_none() {
        return paging::listing(ask, "kubernetes_clusters", newest_first, show);
    }
    let created = |id: &str| account.cluster(id).filter(|found| !found.seeded).map(|found| found.created);
    let visible: Vec<_> =
        newest_first.filter(|id| !ask.context.finds_nothing() && !ask.hides(created(id))).collect();
    paging::listing(ask, "kubernetes_clusters", visible.into_iter(), show)
}

pub(super) fn get(account: &mut Account, cluster: &mut Cluster, ask: &Ask) -> Answer {
    if ask.context.finds_nothing() {
        return Err(no_cluster());
    }
    Ok(reply(200, account, cluster, ask))
}

fn reply(status: u16, account: &Account, cluster: &Cluster, ask: &Ask) -> Reply {
    Reply::json(status, &Value::from_iter([("kubernetes_cluster", render::cluster(account, cluster, ask))]))
}

pub(super) fn create(account: &mut Account, ask: &Ask) -> Answer {
    let (body, now) = (&ask.body, ask.context.now);
    let (name, region) = (text(&body["name"]), text(&body["region"]));
    account.require_free_name(name)?;
    let default_vpc = catalog::default_vpc(region).ok_or_else(|| invalid("invalid region"))?;
    let version = catalog::resolve(&account.versions, text(&body["version"]));
    let version = version.ok_or_else(|| invalid("invalid version slug"))?.clone();
    check_network(body)?;

    let mut cluster = Cluster {
        name: name.into(),
        region: region.into(),
        tags: account.tags_after(&[], &body["tags"])?,
        settings: merged(initial_settings(body, &version, default_vpc), body)?,
        version,
        created: now,
        updated: now,
        ready_at: after(ask.context, 8),
        ..Cluster::default()
    };
    pools::add_first(account, &mut cluster, &body["node_pools"])?;

    (cluster.serial, cluster.id) = account.ids.next();
    let launch = Launch::timed(ask.context, 0, 8);
    for pool in &mut cluster.pools {
        pool.id = account.ids.next().1;
    }
    pools::launch(account, &mut cluster, None, launch);
    cluster.fails_at = (launch.fate == Fate::Fails).then_some(launch.due_at);
    let created = reply(201, account, &cluster, ask);
    account.add(cluster);
    Ok(created)
}

fn check_network(body: &Value) -> Answer<()> {
    let vpc = text(&body["vpc_uuid"]);
    let in_region = || catalog::vpc(vpc).is_some_and(|found| found["region"] == body["region"]);
    require(vpc.is_empty() || in_region(), "vpc_uuid is not a VPC of this region")?;
    require(
        !vpc.is_empty() || text(&body["worker_subnet_uuid"]).is_empty(),
        "worker_subnet_uuid needs vpc_uuid",
    )?;
    require(
        body["isolated_workers"] != true || vpc == catalog::NAT_VPC,
        "isolated_workers needs a VPC with a NAT gateway",
    )?;
    ["cluster_subnet", "service_subnet"].into_iter().try_for_each(|field| {
        let subnet = text(&body[field]);
        require(subnet.is_empty() || syntax::is_cidr(subnet), format_args!("invalid {field}"))
    })
}

/// The defaults that depend on the new cluster's region, version and pools.
fn initial_settings(body: &Value, version: &str, vpc: &str) -> Settings {
    let recent = catalog::numbers(version) >= [1, 36, 0, 0];
    let has =
        |size: &str| body["node_pools"].as_array().into_iter().flatten().any(|pool| pool["size"] == size);
    let off = |plugin: &str| body[plugin]["enabled"] != true;
    let settings = [
        ("vpc_uuid", json!(vpc)),
        ("ha", json!(recent)),
        ("coredns_autoscaler", json!({"enabled": recent})),
        (
            "nvidia_gpu_device_plugin",
            json!({"enabled": has(catalog::NVIDIA_SIZE) && off("nvidia_gpu_dra_driver")}),
        ),
        ("amd_gpu_device_plugin", json!({"enabled": has(catalog::AMD_SIZE) && off("amd_gpu_dra_driver")})),
    ];
    settings.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// Patches `settings` with a request: objects member by member, anything else whole.
fn merged(mut settings: Settings, body: &Value) -> Answer<Settings> {
    for (name, sent) in body.as_object().into_iter().flatten() {
        match (name.as_str(), sent) {
            ("name" | "region" | "version" | "tags" | "node_pools", _) => {}
            (_, Value::String(unset)) if unset.is_empty() => {}
            (_, Value::Object(members)) => {
                // The length of the maintenance window is the vendor's choice.
                for (member, value) in members.iter().filter(|(member, _)| *member != "duration") {
                    settings.entry(name).or_insert(Value::Null)[member] = value.clone();
                }
            }
            _ => drop(settings.insert(name.clone(), sent.clone())),
        }
    }
    check_settings(&settings.clone().into())?;
    Ok(settings)
}

fn check_settings(settings: &Value) -> Answer<()> {
    let start = settings["maintenance_policy"]["start_time"].as_str();
    require(start.is_none_or(syntax::is_time_of_day), "invalid maintenance start time")?;
    let mut addresses = texts(&settings["control_plane_firewall"]["allowed_addresses"]);
    require(addresses.all(|a| syntax::is_address(a) || syntax::is_cidr(a)), "invalid firewall address")?;

    let autoscaler = &settings["cluster_autoscaler_configuration"];
    let threshold = autoscaler["scale_down_utilization_threshold"].as_f64();
    require(threshold.is_none_or(|share| (0.0..=1.0).contains(&share)), "invalid utilization threshold")?;
    let time = text(&autoscaler["scale_down_unneeded_time"]);
    require(time.is_empty() || time.parse::<SignedDuration>().is_ok(), "invalid scale down unneeded time")?;

    ["nvidia", "amd"].into_iter().try_for_each(|vendor| {
        let on = |kind: &str| settings[format!("{vendor}_gpu_{kind}")]["enabled"] == true;
        require(
            !(on("dra_driver") && on("device_plugin")),
            format_args!("the {vendor} DRA driver and device plugin exclude each other"),
        )
    })
}

pub(super) fn update(account: &mut Account, cluster: &mut Cluster, ask: &Ask) -> Answer {
    let body = &ask.body;
    account.require_idle(cluster, ask.context.now)?;
    let name = body["name"].as_str().unwrap_or(&cluster.name).to_owned();
    if name != cluster.name {
        account.require_free_name(&name)?;
    }
    require(body["ha"] != false || *cluster.setting("ha") != true, "high availability cannot be disabled")?;
    let mut settings = cluster.settings.clone();
    if account.switches.omitted_surge_resets {
        settings.remove("surge_upgrade");
    }
    if account.switches.omitted_fields_reset {
        settings.remove("maintenance_policy");
    }
    let (settings, tags) = (merged(settings, body)?, account.tags_after(&cluster.tags, &body["tags"])?);
    (cluster.name, cluster.settings, cluster.tags, cluster.updated) = (name, settings, tags, ask.context.now);
    Ok(reply(202, account, cluster, ask))
}

pub(super) fn delete(account: &mut Account, cluster: &mut Cluster, ask: &Ask) -> Answer {
    account.start_deleting(cluster, ask.context);
    Ok(Reply::empty(204))
}

pub(super) fn upgrades(account: &mut Account, cluster: &mut Cluster, _: &Ask) -> Answer {
    let slugs = catalog::upgrades(&account.versions, &cluster.version);
    let versions = (!slugs.is_empty()).then(|| slugs.into_iter().map(catalog::version).collect::<Value>());
    Ok(Reply::json(200, &json!({"available_upgrade_versions": versions})))
}

pub(super) fn upgrade(account: &mut Account, cluster: &mut Cluster, ask: &Ask) -> Answer {
    let (version, now) = (text(&ask.body["version"]), ask.context.now);
    if version == "latest" {
        // The real service has been seen to say this of a live cluster.
        return Err(no_cluster());
    }
    account.require_idle(cluster, now)?;
    cluster.require_healthy(now)?;
    if !catalog::upgrades(&account.versions, &cluster.version).contains(&version) {
        return Err(error(422, "invalid upgrade path"));
    }
    let launch =
        Launch::timed(ask.context, if account.switches.stale_running_after_upgrade { 2 } else { 0 }, 6);
    (cluster.version, cluster.updated) = (version.into(), now);
    (cluster.upgrade_shown_at, cluster.upgraded_at) = (launch.shown_at, launch.due_at);
    if launch.fate == Fate::Fails {
        cluster.fails_at = Some(launch.due_at);
        cluster.messages.push((launch.due_at, NO_CAPACITY));
    } else if account.switches.upgrade_replaces_nodes {
        // The old nodes serve until the new ones are ready.
        cluster.pools.iter_mut().for_each(|pool| pool.vacate(Exit::draining(launch.due_at, launch.due_at)));
        pools::launch(account, cluster, None, launch);
    }
    Ok(Reply::empty(202))
}

pub(super) fn messages(account: &mut Account, cluster: &mut Cluster, ask: &Ask) -> Answer {
    let since = ask.request.param("since").map(|time| time.parse::<Timestamp>()).transpose();
    let since = since.map_err(|_| error(400, "since must be an RFC 3339 time"))?.unwrap_or(Timestamp::MIN);
    let messages: Value = cluster
        .messages
        .iter()
        .filter(|(at, _)| *at <= ask.context.now && account.timestamp(*at) >= since)
        .map(|(at, message)| json!({"message": message, "timestamp": account.timestamp(*at)}))
        .collect();
    Ok(Reply::json(200, &json!({"messages": messages})))
}
