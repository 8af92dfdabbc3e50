//! The subscription in terms that hold for every cloud.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::json::{is_blank, retain};
use super::pool_checks::taint_parts;
use super::state::{Cluster, Pool, Status};
use super::{AzureSim, addons};
use crate::sim::common::{Document, OWNER_KEY, taint_text};
use crate::sim::{ClusterView, Contents, PoolView, Stage};

pub(super) fn contents(sim: &AzureSim) -> Contents {
    let mut clusters: Vec<&Cluster> = sim.clusters.values().collect();
    clusters.sort_by_key(|cluster| cluster.serial);
    Contents::new(clusters.into_iter().map(cluster_view).collect())
}

fn stage(status: &Status, is_stopped: bool) -> Stage {
    if status.is_deleting() {
        Stage::Deleting
    } else if status.operation.is_some() {
        Stage::Working
    } else if status.has_failed() {
        Stage::Failed
    } else if is_stopped {
        Stage::Stopped
    } else {
        Stage::Ready
    }
}

fn pairs(map: &Value) -> BTreeMap<String, String> {
    map.fields()
        .map(|(key, value)| (key.clone(), value.text().into()))
        .collect()
}

fn as_map(mut settings: Value) -> BTreeMap<String, Value> {
    retain(&mut settings, |_, field| !is_blank(field));
    match settings {
        Value::Object(fields) => fields.into_iter().collect(),
        _ => BTreeMap::new(),
    }
}

fn cluster_view(cluster: &Cluster) -> ClusterView {
    let mut outer = cluster.settings.clone();
    let tags = pairs(&outer.extract("tags"));
    let mut settings = outer.extract("properties");
    settings.merge(&outer);
    settings.discard(&["kubernetesVersion"]);
    settings["maintenanceConfigurations"] = json!(cluster.windows);
    let addons = addons::extract(&mut settings);
    ClusterView {
        id: cluster.key(),
        name: cluster.name.clone(),
        location: cluster.location.clone(),
        version: cluster.version.clone(),
        stage: stage(&cluster.status, cluster.is_stopped),
        owner: tags.get(OWNER_KEY).cloned(),
        tags,
        settings: as_map(settings),
        pools: cluster
            .pools
            .iter()
            .map(|pool| pool_view(cluster, pool))
            .collect(),
        addons,
    }
}

fn pool_view(cluster: &Cluster, pool: &Pool) -> PoolView {
    let mut settings = pool.settings.clone();
    let machine_type = settings.extract("vmSize");
    let labels = pairs(&settings.extract("nodeLabels"));
    let tags = pairs(&settings.extract("tags"));
    let mut taints = Vec::new();
    for taint in settings.extract("nodeTaints").texts() {
        let (key, value, effect) = taint_parts(taint);
        taints.push(taint_text(key, value, effect));
    }
    settings.discard(&[
        "enableAutoScaling",
        "maxCount",
        "minCount",
        "orchestratorVersion",
    ]);

    let serves = cluster.runs(pool) && pool.status.state() != "Starting";
    let ready = pool
        .machines
        .iter()
        .filter(|it| serves && it.is_up && it.is_healthy);
    PoolView {
        id: pool.name.clone(),
        name: pool.name.clone(),
        stage: stage(&pool.status, !cluster.runs(pool)),
        owner: tags.get(OWNER_KEY).cloned(),
        machine_types: vec![machine_type.text().into()],
        count: pool.count(),
        ready_nodes: ready.count() as u32,
        autoscale: pool.bounds(),
        version: Some(pool.version.clone()),
        labels,
        taints,
        tags,
        settings: as_map(settings),
    }
}
