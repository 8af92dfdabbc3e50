//! Clusters, pools and machines as replies give them.
//!
//! What is `fresh` is the present state. What is `shown` is what a read gives, which may lag.

use serde_json::{Value, json};

use super::json::drop_nulls;
use super::pool_checks::MOST_POOLS;
use super::state::{AKS, Cluster, Machine, Pool, Status};
use super::{AzureSim, SUBSCRIPTION, Switches, TENANT};
use crate::sim::common::{Document, digest, fingerprint, uuid};

pub(super) fn fresh_cluster(cluster: &Cluster, switches: &Switches) -> Value {
    let body = fresh_without_pools(cluster, switches);
    with_pools(body, cluster, |pool| fresh_pool(cluster, pool, switches))
}

pub(super) fn shown_cluster(sim: &AzureSim, cluster: &Cluster) -> Value {
    let body = shown_without_pools(sim, cluster);
    with_pools(body, cluster, |pool| shown_pool(sim, cluster, pool))
}

pub(super) fn shown_without_pools(sim: &AzureSim, cluster: &Cluster) -> Value {
    let stale = cluster.status.stale_at(sim.now);
    stale.unwrap_or_else(|| fresh_without_pools(cluster, &sim.switches))
}

pub(super) fn shown_pool(sim: &AzureSim, cluster: &Cluster, pool: &Pool) -> Value {
    let stale = pool.status.stale_at(sim.now);
    stale.unwrap_or_else(|| fresh_pool(cluster, pool, &sim.switches))
}

fn with_pools(mut body: Value, cluster: &Cluster, render: impl Fn(&Pool) -> Value) -> Value {
    let mut profiles = Vec::new();
    for pool in &cluster.pools {
        let mut profile = render(pool);
        profile["name"] = pool.name.as_str().into();
        profiles.push(profile);
    }
    body["properties"]["agentPoolProfiles"] = profiles.into();
    body
}

fn add_state(properties: &mut Value, status: &Status, is_stopped: bool) {
    properties["provisioningState"] = status.state().into();
    let power = if is_stopped { "Stopped" } else { "Running" };
    properties["powerState"] = json!({"code": power});
    if let Some(error) = &status.error
        && status.state() == "Failed"
    {
        let mut shown = json!({
            "code": error["code"],
            "message": error["message"],
            "details": error["details"],
        });
        drop_nulls(&mut shown);
        properties["status"] = json!({"provisioningError": shown});
    }
}

fn fresh_without_pools(cluster: &Cluster, switches: &Switches) -> Value {
    let mut body = cluster.settings.clone();
    body["id"] = cluster.id().into();
    body["name"] = cluster.name.as_str().into();
    body["type"] = format!("{AKS}/ManagedClusters").into();
    body["kind"] = "Base".into();
    body["location"] = cluster.location.as_str().into();
    if let Some(etag) = cluster.etag().filter(|_| switches.gives_etags) {
        body["eTag"] = etag.into();
    }
    if let Some(identity) = body.get_mut("identity") {
        add_principals(identity, cluster);
    }

    let properties = &mut body["properties"];
    add_state(properties, &cluster.status, cluster.is_stopped);
    if switches.cluster_shows_pool_work
        && cluster.status.operation.is_none()
        && cluster
            .pools
            .iter()
            .any(|pool| pool.status.operation.is_some())
    {
        properties["provisioningState"] = "Updating".into();
    }
    properties["currentKubernetesVersion"] = cluster.version.as_str().into();
    properties["maxAgentPools"] = MOST_POOLS.into();
    properties["resourceUID"] = format!("69{:022x}", cluster.serial).into();
    if cluster.has_identity() {
        properties["servicePrincipalProfile"] = json!({"clientId": "msi"});
    }
    add_addresses(properties, cluster);
    add_identities(properties, cluster);
    body
}

fn add_principals(identity: &mut Value, cluster: &Cluster) {
    if identity["type"] == "SystemAssigned" {
        identity["principalId"] = uuid(&format!("principal {}", cluster.serial)).into();
        identity["tenantId"] = TENANT.into();
    }
    if let Some(Value::Object(assigned)) = identity.get_mut("userAssignedIdentities") {
        for (id, ids) in assigned {
            *ids = json!({"clientId": uuid(id), "principalId": uuid(&format!("principal {id}"))});
        }
    }
}

/// Under a reserved domain, so that a kubeconfig leads to no real host.
fn host(cluster: &Cluster, zone: &str) -> String {
    let suffix = fingerprint(&format!("host {}", cluster.serial));
    format!(
        "{}-{suffix}.{zone}.{}.azmk8s.invalid",
        cluster.dns_prefix(),
        cluster.location
    )
}

pub(super) fn public_host(cluster: &Cluster) -> Option<String> {
    let access = &cluster.properties()["apiServerAccessProfile"];
    let is_public = !cluster.is_private() || access["enablePrivateClusterPublicFQDN"].is_on();
    is_public.then(|| host(cluster, "hcp"))
}

pub(super) fn private_host(cluster: &Cluster) -> Option<String> {
    cluster.is_private().then(|| host(cluster, "privatelink"))
}

fn add_addresses(properties: &mut Value, cluster: &Cluster) {
    if let Some(host) = public_host(cluster) {
        properties["fqdn"] = host.into();
    }
    if let Some(host) = private_host(cluster) {
        properties["privateFQDN"] = host.into();
    }
    properties["azurePortalFQDN"] = host(cluster, "portal.hcp").into();
    let id = uuid(&format!("addresses {}", cluster.serial));
    if cluster.properties()["oidcIssuerProfile"]["enabled"].is_on() {
        let url = format!(
            "https://{}.oic.prod-aks.azure.com/{TENANT}/{id}/",
            cluster.location
        );
        properties["oidcIssuerProfile"]["issuerURL"] = url.into();
    }
    if cluster.is_provisioned
        && let Some(balancer) = properties.pointer_mut("/networkProfile/loadBalancerProfile")
    {
        let address = in_node_group(
            cluster,
            &format!("Microsoft.Network/publicIPAddresses/{id}"),
        );
        balancer["effectiveOutboundIPs"] = json!([{"id": address}]);
    }
}

fn in_node_group(cluster: &Cluster, resource: &str) -> String {
    let group = cluster.properties()["nodeResourceGroup"].text();
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}/providers/{resource}")
}

fn own_identity(cluster: &Cluster, name: &str) -> Value {
    let resource = format!("Microsoft.ManagedIdentity/userAssignedIdentities/{name}");
    json!({
        "resourceId": in_node_group(cluster, &resource),
        "clientId": uuid(&format!("client {name} {}", cluster.serial)),
        "objectId": uuid(&format!("object {name} {}", cluster.serial)),
    })
}

/// The one that AKS makes where the client brings none.
pub(super) fn identity_profile(cluster: &Cluster) -> Value {
    json!({"kubeletidentity": own_identity(cluster, &format!("{}-agentpool", cluster.name))})
}

fn add_identities(properties: &mut Value, cluster: &Cluster) {
    let has_identities = cluster.is_provisioned && cluster.has_identity();
    if has_identities && properties.get("identityProfile").is_none() {
        properties["identityProfile"] = identity_profile(cluster);
    }
    let Some(Value::Object(profiles)) = properties.get_mut("addonProfiles") else {
        return;
    };
    for (name, profile) in profiles {
        if profile.get("config").is_none() {
            profile["config"] = Value::Null;
        }
        if has_identities && profile["enabled"].is_on() {
            let name = format!("{}-{}", name.to_lowercase(), cluster.name);
            profile["identity"] = own_identity(cluster, &name);
        }
    }
}

pub(super) fn node_image(pool: &Pool) -> String {
    format!(
        "AKS{}-gen2containerd-202606.01.0",
        pool.settings["osSKU"].text()
    )
}

/// A pool's `properties`.
pub(super) fn fresh_pool(cluster: &Cluster, pool: &Pool, switches: &Switches) -> Value {
    let mut properties = pool.settings.clone();
    add_state(&mut properties, &pool.status, !cluster.runs(pool));
    let reads_zero =
        pool.is_stopped || (cluster.is_stopped && !switches.stopped_cluster_shows_counts);
    let count = if reads_zero { 0 } else { pool.count() };
    properties["count"] = count.into();
    properties["currentOrchestratorVersion"] = pool.version.as_str().into();
    properties["nodeImageVersion"] = node_image(pool).into();
    if let Some(etag) = cluster.pool_etag(pool).filter(|_| switches.gives_etags) {
        properties["eTag"] = etag.into();
    }
    properties
}

pub(super) fn pool_resource(cluster: &Cluster, pool: &Pool, properties: &Value) -> Value {
    json!({
        "id": format!("{}/agentPools/{}", cluster.id(), pool.name),
        "name": pool.name,
        "type": format!("{AKS}/managedClusters/agentPools"),
        "properties": properties,
    })
}

fn scale_set(cluster: &Cluster, pool: &Pool) -> String {
    let number = digest(&format!("scale set {} in {}", pool.serial, cluster.serial));
    format!("aks-{}-{:08}-vmss", pool.name, number % 100_000_000)
}

pub(super) fn machine_name(cluster: &Cluster, pool: &Pool, machine: &Machine) -> String {
    format!("{}{:06x}", scale_set(cluster, pool), machine.number)
}

pub(super) fn machine(cluster: &Cluster, pool: &Pool, machine: &Machine) -> Value {
    let name = machine_name(cluster, pool, machine);
    let number = machine.number;
    let ip = format!(
        "10.{}.{}.{}",
        pool.serial % 256,
        number / 250 % 256,
        number % 250 + 4
    );
    let resource = format!(
        "Microsoft.Compute/virtualMachineScaleSets/{}/virtualMachines/{number}",
        scale_set(cluster, pool)
    );
    json!({
        "id": format!("{}/agentPools/{}/machines/{name}", cluster.id(), pool.name),
        "name": name,
        "type": format!("{AKS}/managedClusters/agentPools/machines"),
        "properties": {
            "network": {"ipAddresses": [{"ip": ip, "family": "IPv4"}]},
            "resourceId": in_node_group(cluster, &resource),
        },
    })
}
