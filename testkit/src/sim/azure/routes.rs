//! From a request to its handler, with the checks that all calls share.

mod table;

use self::table::ROUTES;
use super::call::{Address, Input};
use super::catalog::region_name;
use super::errors::{Failure, Outcome};
use super::versions::names_version;
use super::{AzureSim, SUBSCRIPTION, requests};
use crate::sim::common::Document;
use crate::sim::{Call, CallKind, Context, Reply, Request};

const ACCOUNT: &str = "/subscriptions/{subscription}";
const GROUP: &str = "/resourceGroups/{group}";
const PROVIDER: &str = "/providers/Microsoft.ContainerService";
const CLUSTER: &str = "/managedClusters/{cluster}";
const POOL: &str = "/agentPools/{pool}";

type Handler = fn(&mut AzureSim, &Input<'_>) -> Outcome<Reply>;

struct Route {
    /// The operation's name.
    name: &'static str,
    /// The method and the path, in which `S` stands for the subscription, `N` for AKS in it, `G`
    /// for AKS in a resource group, `C` for a cluster and `P` for a pool.
    target: &'static str,
    kind: CallKind,
    handler: Handler,
}

impl Route {
    fn is_of_aks(&self) -> bool {
        let start = self.target.split([' ', '/']).nth(1);
        matches!(start, Some("N" | "G" | "C" | "P"))
    }

    /// `None` where any version will do.
    fn api_version(&self) -> Option<&'static str> {
        match self.name {
            "operation_status_get" | "operation_result_get" => None,
            "resource_skus_list" => Some("2021-07-01"),
            "resources_list" | "resources_list_by_resource_group" => Some("2022-09-01"),
            "resource_groups_get" => Some("2025-04-01"),
            "subscriptions_get" | "subscriptions_list_locations" => Some("2022-12-01"),
            _ => Some("2026-06-01"),
        }
    }

    /// Paths match in any letter case.
    fn address(&self, method: &str, segments: &[String]) -> Option<Address> {
        let (own_method, path) = self.target.split_once(' ')?;
        if own_method != method {
            return None;
        }
        let parts = match path.split_at(1) {
            ("S", rest) => vec![ACCOUNT, rest],
            ("N", rest) => vec![ACCOUNT, PROVIDER, rest],
            ("G", rest) => vec![ACCOUNT, GROUP, PROVIDER, rest],
            ("C", rest) => vec![ACCOUNT, GROUP, PROVIDER, CLUSTER, rest],
            ("P", rest) => vec![ACCOUNT, GROUP, PROVIDER, CLUSTER, POOL, rest],
            _ => vec![path],
        };
        let mut at = Address::default();
        let mut segments = segments.iter();
        for expected in parts.into_iter().flat_map(|part| part.split('/').skip(1)) {
            let segment = segments.next().filter(|segment| !segment.is_empty())?;
            let field = match expected {
                "{subscription}" => &mut at.subscription,
                "{group}" => &mut at.group,
                "{cluster}" => &mut at.cluster,
                "{pool}" => &mut at.pool,
                "{location}" => &mut at.location,
                "{name}" => &mut at.name,
                _ if expected.eq_ignore_ascii_case(segment) => continue,
                _ => return None,
            };
            field.clone_from(segment);
        }
        segments.next().is_none().then_some(at)
    }
}

fn find(request: &Request) -> Option<(&'static Route, Address)> {
    let segments = request.segments();
    ROUTES.iter().find_map(|route| {
        let at = route.address(&request.method, &segments)?;
        Some((route, at))
    })
}

pub(super) fn classify(sim: &AzureSim, request: &Request) -> Call {
    let Some((route, at)) = find(request) else {
        return Call::unknown("unknown", request);
    };
    let kind = match route.kind {
        CallKind::CreateCluster | CallKind::CreatePool => kind_of_put(sim, request, &at),
        kind => kind,
    };
    let has_cluster = !at.cluster.is_empty() && kind != CallKind::CreateCluster;
    let has_pool = !at.pool.is_empty() && kind != CallKind::CreatePool;
    let cluster = has_cluster.then(|| at.key());
    let pool = has_pool.then(|| at.pool.to_lowercase());
    Call::new(route.name, kind).on(cluster, pool)
}

/// One PUT creates, upgrades and updates. Its conditions say which is meant, or else what exists.
fn kind_of_put(sim: &AzureSim, request: &Request, at: &Address) -> CallKind {
    use CallKind::{CreateCluster, CreatePool, UpdatePool, UpgradeCluster, UpgradePool, Write};

    let cluster = sim.clusters.get(&at.key());
    let (running, field, [create, upgrade, update]) = if at.pool.is_empty() {
        let running = cluster.map(|cluster| cluster.version.as_str());
        (
            running,
            "kubernetesVersion",
            [CreateCluster, UpgradeCluster, Write],
        )
    } else {
        let pool = cluster.and_then(|cluster| cluster.pool(&at.pool));
        let running = pool.map(|pool| pool.version.as_str());
        (
            running,
            "orchestratorVersion",
            [CreatePool, UpgradePool, UpdatePool],
        )
    };
    let body = request.json().unwrap_or_default();
    match running {
        _ if request.header("if-none-match").is_some() => create,
        None if request.header("if-match").is_none() => create,
        Some(running) if !names_version(body["properties"][field].text(), running) => upgrade,
        _ => update,
    }
}

pub(super) fn answer(sim: &mut AzureSim, request: &Request, context: &Context) -> Outcome<Reply> {
    let Some((route, at)) = find(request) else {
        let message = format!("Nothing answers {} {}.", request.method, request.path);
        return Err(Failure::arm(400, "InvalidResourceType", message));
    };
    if route.kind != CallKind::Login {
        sim.gateway.admit(request, context.now)?;
        check_api_version(route, request)?;
        check_scope(sim, route, &at)?;
    }
    let input = Input {
        request,
        context,
        at,
        body: requests::body(route.name, request)?,
    };
    if sim.switches.documented_buckets && route.kind != CallKind::Login {
        sim.buckets.charge_arm(&input)?;
        if route.is_of_aks() {
            let region = region_of(sim, &input);
            sim.buckets.charge_aks(route.name, &region, &input)?;
        }
    }
    (route.handler)(sim, &input)
}

fn check_api_version(route: &Route, request: &Request) -> Outcome<()> {
    let Some(sent) = request.param("api-version") else {
        let message = "Every request needs the query parameter api-version.";
        return Err(Failure::arm(400, "MissingApiVersionParameter", message));
    };
    if let Some(served) = route.api_version()
        && served != sent
    {
        let message = format!("The api-version '{sent}' is invalid. Use '{served}'.");
        return Err(Failure::arm(400, "InvalidApiVersionParameter", message));
    }
    Ok(())
}

/// The subscription and the resource group must exist, and the caller's rights cover them.
fn check_scope(sim: &AzureSim, route: &Route, at: &Address) -> Outcome<()> {
    if !at.subscription.eq_ignore_ascii_case(SUBSCRIPTION) {
        let message = format!("The subscription '{}' could not be found.", at.subscription);
        return Err(Failure::arm(404, "SubscriptionNotFound", message));
    }
    let is_narrow = sim.hazards.allowed_groups.is_some();
    let is_beyond_rights = match route.name {
        "resource_skus_list" => is_narrow,
        "managed_clusters_list" => is_narrow && !sim.switches.narrow_rights_filter_listings,
        _ => !at.group.is_empty() && !sim.hazards.allows(&at.group),
    };
    if is_beyond_rights || sim.hazards.denied_operations.contains(route.name) {
        return Err(Failure::forbidden(route.name));
    }
    if !at.group.is_empty() && sim.catalog.group(&at.group).is_none() {
        let message = format!("Resource group '{}' could not be found.", at.group);
        return Err(Failure::arm(404, "ResourceGroupNotFound", message));
    }
    Ok(())
}

fn region_of(sim: &AzureSim, input: &Input<'_>) -> String {
    match sim.clusters.get(&input.at.key()) {
        Some(cluster) => cluster.location.clone(),
        None => region_name(&input.at.location),
    }
}
