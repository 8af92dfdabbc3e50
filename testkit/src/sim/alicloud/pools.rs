//! The calls on node pools.

use serde_json::{Value, json};

use super::call::{Answer, Document, Failure, Input, ensure, list};
use super::catalog::{
    IMAGE, RUNTIME_VERSION, USUAL_MACHINE, check_choice, check_ids, check_name, check_user_data, numbers,
};
use super::state::{Account, Cluster, Pool, bounds, no_pool};
use super::tasks::{PoolWork, Target, Task, Work};
use super::{ClusterKind, render, tags};

const MAX_NODES: u32 = 5000;
const IDS: [(&str, &str); 4] = [
    ("vswitch_ids", "vsw-"),
    ("security_group_id", "sg-"),
    ("security_group_ids", "sg-"),
    ("instance_types", "ecs."),
];

/// `request` on top of what the service fills in.
fn with_defaults(request: &Value) -> Value {
    let mut spec = json!({
        "nodepool_info": {"type": "ess", "resource_group_id": ""},
        "auto_scaling": {"enable": false, "type": "cpu"},
        "kubernetes_config": {
            "cms_enabled": false,
            "cpu_policy": "none",
            "node_name_mode": "nodeip",
            "runtime": "containerd",
            "runtime_version": RUNTIME_VERSION,
            "unschedulable": false,
            "user_data": "",
        },
        "management": {"enable": false},
        "scaling_group": {
            "image_id": IMAGE,
            "image_type": "AliyunLinux3",
            "key_pair": "",
            "multi_az_policy": "PRIORITY",
            "ram_role_name": "",
            "scaling_policy": "release",
            "spot_strategy": "NoSpot",
            "system_disk_category": "cloud_efficiency",
            "system_disk_encrypted": false,
            "system_disk_size": 120,
        },
    });
    spec.merge(request);
    spec
}

/// The spec of a pool that no client asked for.
pub(super) fn plain_spec(cluster: &Cluster, name: &str, machine: &str) -> Value {
    with_defaults(&json!({
        "nodepool_info": {"name": name},
        "scaling_group": {
            "instance_types": [machine],
            "instance_charge_type": "PostPaid",
            "vswitch_ids": cluster.settings["vswitch_ids"],
        },
    }))
}

impl Account {
    /// Adds a pool that has no nodes yet, and gives its id.
    pub(super) fn add_pool(&mut self, slot: usize, pool: Pool) -> String {
        let id = self.new_id("np", 32);
        let date = self.date();
        let cluster = &mut self.clusters[slot];
        cluster.pools.push(Pool {
            id: id.clone(),
            date,
            state: "active",
            version: cluster.version.clone(),
            ..pool
        });
        id
    }

    pub(super) fn add_default_pool(&mut self, slot: usize) {
        let spec = plain_spec(&self.clusters[slot], "default-nodepool", USUAL_MACHINE);
        self.add_pool(slot, Pool { spec, is_default: true, ..Pool::default() });
    }

    /// The cluster in the path, unless it is of a kind without pools.
    pub(super) fn cluster_with_pools(&self, input: &Input<'_>) -> Result<&Cluster, Failure> {
        let cluster = self.cluster(input.id(0))?;
        if cluster.kind == ClusterKind::Serverless {
            return Err(Failure::new(
                400,
                "ErrorClusterTypeNotSupported",
                "a serverless cluster has no node pools",
            ));
        }
        Ok(cluster)
    }

    /// A pool of the cluster in the path, if both can take a change now.
    pub(super) fn idle_pool(&self, input: &Input<'_>, id: &str) -> Result<(usize, &Pool), Failure> {
        let cluster = self.cluster_with_pools(input)?;
        let pool = cluster.pool(id)?;
        match cluster.task_on(Target::Pool(id)).map(Task::activity) {
            Some(state) => Err(pool_busy(state)),
            None => Ok((self.ready_slot(input)?, pool)),
        }
    }

    /// Starts work after which the pool has `count` nodes, and gives the task's id.
    pub(super) fn work_on_pool(
        &mut self,
        slot: usize,
        id: &str,
        count: u32,
        work: PoolWork,
        input: &Input<'_>,
    ) -> String {
        if let Some(pool) = self.clusters[slot].pool_mut(id) {
            pool.count = count;
        }
        self.start(slot, Work::Pool(id.into(), work), input.context)
    }

    fn check_pool_name(&self, slot: usize, name: &str) -> Result<(), Failure> {
        check_name("nodepool_info.name", name)?;
        if self.switches.unique_pool_names && self.clusters[slot].pools.iter().any(|pool| pool.name() == name)
        {
            return Err(Failure::new(
                400,
                "NodePoolNameAlreadyExist",
                format!("nodepool name {name} already exist"),
            ));
        }
        Ok(())
    }
}

fn pool_busy(state: &str) -> Failure {
    let message = format!("cannot operate nodepool when nodepool state is {state}");
    Failure::new(400, "InvalidNodePoolStatus.Forbidden", message)
}

fn sized_while_autoscaling() -> Failure {
    let message = "desired_size and count must be null while auto scaling is enabled";
    Failure::new(400, "InvalidDesiredSizeOrCount.NotNull", message)
}

fn node_count(value: &Value, field: &str) -> Result<Option<u32>, Failure> {
    let Some(count) = value.as_i64() else { return Ok(None) };
    let count = u32::try_from(count).ok().filter(|count| *count <= MAX_NODES);
    count.map(Some).ok_or_else(|| Failure::invalid(field, &format!("it must be from 0 to {MAX_NODES}")))
}

/// Checks a pool's whole spec, and takes out the size and the service's own labels and tags.
fn digest(cluster: &Cluster, spec: &mut Value) -> Result<Option<u32>, Failure> {
    let (group, config) = (&spec["scaling_group"], &spec["kubernetes_config"]);
    check_ids(group, &IDS)?;
    ensure((1..=10).contains(&group["instance_types"].items().len()), "instance_types", "give 1 to 10")?;
    ensure(!group["vswitch_ids"].items().is_empty(), "vswitch_ids", "it is empty")?;
    check_choice(group, "instance_charge_type", &["PostPaid", "PrePaid"])?;
    check_choice(group, "spot_strategy", &["NoSpot", "SpotWithPriceLimit", "SpotAsPriceGo"])?;
    let both_logins = !group["key_pair"].text().is_empty() && !group["login_password"].text().is_empty();
    ensure(!both_logins, "login_password", "give either it or key_pair")?;
    check_user_data(&config["user_data"])?;
    check_user_data(&config["pre_user_data"])?;
    for taint in config["taints"].items() {
        check_choice(taint, "effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"])?;
    }
    if spec["auto_scaling"]["enable"].is_on() {
        let bound =
            |name: &str| node_count(&spec["auto_scaling"][name], name)?.ok_or_else(|| Failure::missing(name));
        ensure(
            bound("min_instances")? <= bound("max_instances")?,
            "min_instances",
            "it exceeds max_instances",
        )?;
    }
    let repairable =
        !spec["management"]["enable"].is_on() || cluster.addons.contains_key("ack-node-problem-detector");
    ensure(repairable, "management.enable", "it needs the add-on ack-node-problem-detector")?;

    let tags = tags::parse(&group["tags"])?;
    spec["scaling_group"]["tags"] = tags::render(&tags);
    if let Some(Value::Array(labels)) = spec.pointer_mut("/kubernetes_config/labels") {
        labels.retain(|label| label["key"] != render::AUTOSCALED_LABEL);
    }
    let count = node_count(&spec.extract("count"), "count")?;
    let size = node_count(&spec["scaling_group"].extract("desired_size"), "desired_size")?.or(count);
    if size.is_some() && bounds(spec).is_some() {
        return Err(sized_while_autoscaling());
    }
    Ok(size)
}

pub(super) fn create(account: &mut Account, input: &Input<'_>) -> Answer {
    let cluster = account.cluster_with_pools(input)?;
    let slot = account.ready_slot(input)?;
    let mut spec = with_defaults(&input.body);
    let size = digest(cluster, &mut spec)?;
    account.check_pool_name(slot, spec["nodepool_info"]["name"].text())?;
    account.note_password(&spec["scaling_group"]["login_password"]);
    let count = size.or(bounds(&spec).map(|(least, _)| least)).unwrap_or_default();
    let pool =
        Pool { spec, created: Some(input.context.now), starved: account.no_capacity, ..Pool::default() };
    let id = account.add_pool(slot, pool);
    let task = account.work_on_pool(slot, &id, count, PoolWork::Create, input);
    Ok(json!({"nodepool_id": id, "request_id": input.request_id, "task_id": task}))
}

pub(super) fn listing(account: &mut Account, input: &Input<'_>) -> Answer {
    let cluster = account.cluster_with_pools(input)?;
    let listed = |pool: &&Pool| input.query["NodepoolName"].admits(pool.name()) && !input.hides(pool.created);
    let pools = cluster.pools.iter().rev().filter(listed);
    Ok(json!({"nodepools": list(pools.map(|pool| render::pool(account, cluster, pool, input.context.now)))}))
}

pub(super) fn describe(account: &mut Account, input: &Input<'_>) -> Answer {
    let cluster = account.cluster_with_pools(input)?;
    if input.context.finds_nothing() {
        return Err(no_pool(input.id(1)));
    }
    let pool = cluster.pool(input.id(1))?;
    let mut reply = render::pool(account, cluster, pool, input.context.now);
    reply.merge(&json!({
        "host_network": pool.spec["host_network"],
        "intranet": pool.spec["intranet"],
        "scaling_group": {"instance_metadata_options": pool.spec["scaling_group"]["instance_metadata_options"]},
    }));
    Ok(reply)
}

pub(super) fn modify(account: &mut Account, input: &Input<'_>) -> Answer {
    let id = input.id(1);
    let (slot, pool) = account.idle_pool(input, id)?;
    if pool.state == "delete_failed" {
        return Err(pool_busy(pool.state));
    }
    let mut patch = input.body.clone();
    patch.discard(&["update_nodes", "concurrency", "eflo_node_group"]);
    if let Some(scaling) = patch.get("auto_scaling") {
        let whole =
            ["enable", "min_instances", "max_instances"].iter().all(|name| scaling.get(name).is_some());
        ensure(whole, "auto_scaling", "give enable, min_instances and max_instances together")?;
        ensure(
            !(pool.is_default && scaling["enable"].is_on()),
            "auto_scaling",
            "the default pool cannot autoscale",
        )?;
    }
    if let Some(name) = patch["nodepool_info"]["name"].as_str().filter(|name| *name != pool.name()) {
        account.check_pool_name(slot, name)?;
    }
    let mut spec = pool.spec.clone();
    // A new way to log in takes the place of the other one.
    for (given, other) in [("key_pair", "login_password"), ("login_password", "key_pair")] {
        if !patch["scaling_group"][given].text().is_empty() {
            spec["scaling_group"][other] = "".into();
        }
    }
    spec.merge(&patch);
    let size = digest(&account.clusters[slot], &mut spec)?;
    if size.is_some() && bounds(&pool.spec).is_some() {
        return Err(sized_while_autoscaling());
    }
    let count =
        bounds(&spec).map_or(size.unwrap_or(pool.count), |(least, most)| pool.count.clamp(least, most));
    let work = if count == pool.size() { PoolWork::Modify(spec) } else { PoolWork::Scale(spec) };
    account.note_password(&patch["scaling_group"]["login_password"]);
    let task = account.work_on_pool(slot, id, count, work, input);
    Ok(json!({"nodepool_id": id, "request_id": input.request_id, "task_id": task}))
}

/// The count is an increment, so sending this twice adds twice.
pub(super) fn scale_out(account: &mut Account, input: &Input<'_>) -> Answer {
    let (slot, pool) = account.idle_pool(input, input.id(1))?;
    if bounds(&pool.spec).is_some() {
        return Err(sized_while_autoscaling());
    }
    let more = node_count(&input.body["count"], "count")?.ok_or_else(|| Failure::missing("count"))?;
    let (count, work) = (pool.count.saturating_add(more), PoolWork::Scale(pool.spec.clone()));
    Ok(json!({"task_id": account.work_on_pool(slot, input.id(1), count, work, input)}))
}

pub(super) fn upgrade(account: &mut Account, input: &Input<'_>) -> Answer {
    let (slot, pool) = account.idle_pool(input, input.id(1))?;
    let (body, control_plane) = (&input.body, &account.clusters[slot].version);
    let version = body["kubernetes_version"].as_str().unwrap_or(&pool.version);
    let field = "kubernetes_version";
    let why = format!("nodes cannot be newer than the control plane, which runs {control_plane}");
    ensure(numbers(version) <= numbers(control_plane), field, &why)?;
    let why = format!("nodes can only be upgraded to the control plane's {control_plane}");
    ensure(version == control_plane || version == pool.version, field, &why)?;
    let parallelism = body["rolling_policy"]["max_parallelism"].as_i64();
    ensure(
        parallelism.is_none_or(|nodes| (1..=10).contains(&nodes)),
        "max_parallelism",
        "it must be from 1 to 10",
    )?;

    let mut spec = pool.spec.clone();
    for (field, block, setting) in [
        ("image_id", "scaling_group", "image_id"),
        ("runtime_type", "kubernetes_config", "runtime"),
        ("runtime_version", "kubernetes_config", "runtime_version"),
    ] {
        if let Some(value) = body.get(field) {
            spec[block][setting] = value.clone();
        }
    }
    let (count, work) = (pool.count, PoolWork::Upgrade { version: version.into(), spec });
    let task = account.work_on_pool(slot, input.id(1), count, work, input);
    Ok(json!({"RequestId": input.request_id, "task_id": task}))
}

pub(super) fn delete(account: &mut Account, input: &Input<'_>) -> Answer {
    let (slot, pool) = account.idle_pool(input, input.id(1))?;
    ensure(!pool.is_default, "nodepool_id", "the default pool cannot be deleted")?;
    ensure(pool.nodes.is_empty() || input.query["force"].is_on(), "force", "the pool still has nodes")?;
    let refills = account.switches.autoscaler_refills
        && !pool.starved
        && !pool.nodes.is_empty()
        && bounds(&pool.spec).is_some_and(|(least, _)| least > 0);
    let count = pool.count;
    let task = account.work_on_pool(slot, input.id(1), count, PoolWork::Delete { refills }, input);
    Ok(json!({"request_id": input.request_id, "task_id": task}))
}
