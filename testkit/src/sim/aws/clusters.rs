//! Creating, reading and deleting clusters.

use std::time::Duration;

use serde_json::{Value, json};

use super::call::{Answer, Input};
use super::catalog::{DEFAULT_VERSION, check_name};
use super::errors::{Failure, issue};
use super::state::{Account, Cluster, GONE, Status, Target, cluster_arn, moment};
use super::work::Work;
use super::{cluster_settings, tags};
use crate::sim::Context;
use crate::sim::common::{Document, encoded_pem};

const SELF_MANAGED: [&str; 3] = ["vpc-cni", "kube-proxy", "coredns"];

impl Account {
    /// A region's clusters whose names are `from` or later, in order and brought up to date.
    pub(super) fn in_region<'a>(
        &'a mut self,
        region: &'a str,
        from: &str,
        now: Duration,
    ) -> impl Iterator<Item = &'a Cluster> + use<'a> {
        self.clusters
            .range_mut(cluster_arn(region, from)..)
            .take_while(move |(_, cluster)| cluster.region == region)
            .filter_map(move |(_, cluster)| {
                cluster.settle(now);
                (cluster.status.real != GONE).then_some(&*cluster)
            })
    }
}

impl Cluster {
    pub(super) fn install_self_managed_software(&mut self) {
        for name in SELF_MANAGED {
            self.software.entry(name.into()).or_default().running = true;
        }
    }

    pub(super) fn start_deleting(&mut self, context: &Context) {
        self.cancel_work_on(&Target::Cluster);
        self.status.set_late("DELETING", context);
        let takes = context.settings.provision / 2;
        self.schedule(takes, Target::Cluster, Work::Delete);
    }
}

pub(super) fn render(cluster: &Cluster) -> Value {
    let Cluster { region, serial, .. } = cluster;
    let mut shown = json!({
        "name": cluster.name,
        "arn": cluster.arn,
        "createdAt": cluster.date(cluster.created),
        "version": cluster.version,
        "status": cluster.status.shown(cluster.now),
        "certificateAuthority": {},
        "platformVersion": "eks.8",
        "tags": cluster.tags,
    });
    shown.merge(&cluster.settings);
    if cluster.has_endpoint {
        let id = format!("{serial:032X}");
        shown.merge(&json!({
            "endpoint": format!("https://{id}.gr7.{region}.eks.invalid"),
            "certificateAuthority": {"data": encoded_pem("CERTIFICATE", "U0lNVUxBVEVE")},
            "identity": {"oidc": {"issuer": format!("https://oidc.eks.{region}.invalid/id/{id}")}},
            "resourcesVpcConfig": {"clusterSecurityGroupId": format!("sg-{serial:017x}")},
        }));
    }
    shown
}

pub(super) fn list(account: &mut Account, input: &Input<'_>) -> Answer {
    let context = input.context;
    let cursor = input.cursor()?;
    let names = account
        .in_region(input.region(), &cursor.after, context.now)
        .filter(|it| !context.hides_from_listing((!it.is_seeded).then_some(it.created)))
        .map(|it| (it.name.clone(), json!(it.name)));
    Ok(cursor.page("clusters", "nextToken", names))
}

pub(super) fn describe(cluster: &mut Cluster, input: &Input<'_>) -> Answer {
    if input.context.finds_nothing() {
        return Err(input.no_cluster(&cluster.name));
    }
    let mut shown = render(cluster);
    if let Some(access) = input.context.api_access(&cluster.arn) {
        shown["endpoint"] = json!(access.server);
        shown["certificateAuthority"]["data"] = json!(access.authority);
    }
    Ok(json!({"cluster": shown}))
}

pub(super) fn create(account: &mut Account, input: &Input<'_>) -> Answer {
    let Input {
        body,
        offer,
        context,
        ..
    } = input;
    let name = body["name"].text();
    check_name(name, 100)?;
    let version = body["version"].as_str().unwrap_or(DEFAULT_VERSION);
    offer.check_version(version)?;
    let settings = cluster_settings::at_creation(body, version)?;
    let tags = tags::at_creation(body)?;
    check_room(account, name, input)?;

    let cluster = account.add(Cluster {
        name: name.into(),
        region: input.region().into(),
        version: version.into(),
        status: Status::new("CREATING"),
        calendar: offer.calendar,
        now: context.now,
        created: context.now,
        settings,
        tags,
        ..Cluster::default()
    });
    if body["bootstrapSelfManagedAddons"] != false {
        cluster.install_self_managed_software();
    }
    if body["accessConfig"]["bootstrapClusterCreatorAdminPermissions"] != false {
        cluster.admit_creator(&input.caller.identity.principal);
    }
    cluster.admit_auto_mode_nodes();

    let message = "Insufficient capacity to create the control plane";
    let problem = input
        .job_fails()
        .then(|| issue("ResourceLimitExceeded", message, name));
    let takes = context
        .for_new_cluster(cluster.serial as u64)
        .settings
        .provision;
    cluster.schedule(takes, Target::Cluster, Work::Create(problem));
    Ok(json!({"cluster": render(cluster)}))
}

fn check_room(account: &mut Account, name: &str, input: &Input<'_>) -> Result<(), Failure> {
    let now = input.context.now;
    let switches = &input.offer.switches;
    if let Some(other) = account.clusters.get_mut(&cluster_arn(input.region(), name)) {
        other.settle(now);
        let lingers = switches.names_linger && now < other.went + moment(input.context);
        if other.status.real != GONE || lingers {
            return Err(Failure::in_use(format!(
                "Cluster already exists with name: {name}"
            )));
        }
    }
    let quota = switches.cluster_quota;
    // The first comparison spares an account that is far from its quota the count.
    if account.clusters.len() >= quota
        && account.in_region(input.region(), "", now).count() >= quota
    {
        return Err(Failure::over_quota(quota, "clusters in this region"));
    }
    Ok(())
}

pub(super) fn delete(cluster: &mut Cluster, input: &Input<'_>) -> Answer {
    let status = cluster.status.real;
    if status != "DELETING" {
        if cluster.settings["deletionProtection"].is_on() && matches!(status, "ACTIVE" | "UPDATING")
        {
            let message = "Cluster has deletion protection enabled. Disable it before deleting.";
            return Err(Failure::invalid_request(message));
        }
        if status == "CREATING" && !input.offer.switches.delete_while_creating {
            let name = &cluster.name;
            return Err(Failure::in_use(format!(
                "Cannot delete because cluster {name} is being created"
            )));
        }
        cluster.check_not_updating("delete")?;
        if !cluster.groups.is_empty() {
            return Err(Failure::in_use("Cluster has nodegroups attached"));
        }
        if !cluster.profiles.is_empty() {
            return Err(Failure::in_use("Cluster has Fargate profiles attached"));
        }
        cluster.start_deleting(input.context);
    }
    let mut shown = render(cluster);
    shown["status"] = "DELETING".into();
    Ok(json!({"cluster": shown}))
}
