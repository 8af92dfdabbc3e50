//! Changing a node group. Tags, settings and the image each have a call of their own.

use anykube_core::provider::{UpdatePool, UpgradePool, marks};
use anykube_core::{
    ClusterRef, Error, ErrorKind, NodePool, NodePoolUpdate, Operation, OperationKind, Phase,
    Result, Version,
};
use anykube_http::Method;
use serde_json::Value;

use super::{GROUP, secrets_in};
use crate::client::Client;
use crate::convert::pool::CUSTOM_IMAGE;
use crate::draft::pool::{Resize, Roll};
use crate::poll::operation;
use crate::poll::pool::{Evidence, NO_SCALING_GROUP, REMOVE_FAILED_POOL};
use crate::rules::pool::{conflicts, split};
use crate::wire::OneUpdate;
use crate::wire::pool::Nodegroup;
use crate::{PoolOptions, arn, convert, draft, error};

/// A call's name, and the end of its path.
type Call = (&'static str, &'static str);

const CONFIGURE: Call = ("UpdateNodegroupConfig", "/update-config");
const ROLL: Call = ("UpdateNodegroupVersion", "/update-version");

impl Client {
    pub(super) async fn update_node_group(&self, request: &UpdatePool<'_>) -> Result<Operation> {
        let cluster = request.cluster;
        let group = self.node_group(cluster, request.pool.as_str()).await?;
        let pool = convert::pool::pool(&group);
        let whole = request.check(None, &pool)?;
        Error::check(conflicts("pool", &whole.options.get()?))?;
        let parts = split(whole.clone(), &pool);
        let [update] = parts.as_slice() else {
            let error = Error::invalid("EKS needs several calls for this update");
            return Err(error.with_hint("use `update_pool`, which makes them in turn"));
        };

        let mut evidence = Evidence::of_update(&group, update);
        let mut handle = operation(OperationKind::Update, cluster).pool(request.pool.clone());
        if update.tags.is_some() || update.marks.is_some() {
            self.tag_node_group(cluster, &group, update).await?;
            evidence.ignore_health = true;
            return Ok(handle.with_payload(&evidence));
        }

        check_changeable(&pool)?;
        let options = whole.spec_options.overlaid(&whole.options);
        let roll = Roll::toward(&update.options.get()?, &group);
        if !roll.is_empty() {
            // Without a version, EKS would also upgrade the group to the cluster's.
            let body = roll.body(&group, &group.version, &options.get()?);
            handle = self.begin_group_update(handle, ROLL, &body).await?;
            return Ok(handle.with_payload(&evidence));
        }

        let asks_for_size = update.scaling.is_some() || update.count.is_some();
        let resize = self
            .plan_resize(cluster, &group, update, asks_for_size)
            .await?;
        evidence.awaits_nodes = asks_for_size;
        evidence.count_before = resize.count_before;
        match draft::pool::configure(&pool, update, &resize)? {
            Some(body) => handle = self.begin_group_update(handle, CONFIGURE, &body).await?,
            // The nodes that an earlier call asked for may still be on their way.
            None if asks_for_size => self.check_size_stays(&handle, &group).await?,
            None => handle = handle.finished(),
        }
        Ok(handle.with_payload(&evidence))
    }

    /// A size that needs no write may be about to change, by an update that no status shows yet.
    /// `Busy` has the call made again.
    async fn check_size_stays(&self, target: &Operation, group: &Nodegroup) -> Result<()> {
        if let Some(state) = self.update_of(target).await? {
            return Err(Error::new(ErrorKind::Busy, format!("it is {state}")));
        }
        // One may have ended since the group was read.
        let name = target.pool.as_ref().map_or("", |pool| pool.as_str());
        let again = self.node_group(&target.cluster, name).await?;
        let size = |group: &Nodegroup| {
            let size = group.scaling_config?;
            Some((size.min_size, size.desired_size, size.max_size))
        };
        if size(&again) != size(group) {
            return Err(Error::new(ErrorKind::Busy, "its size has just changed"));
        }
        Ok(())
    }

    pub(super) async fn upgrade_node_group(&self, request: &UpgradePool<'_>) -> Result<Operation> {
        let group = self
            .node_group(request.cluster, request.pool.as_str())
            .await?;
        let pool = convert::pool::pool(&group);
        let to = minor_of(request.to)?;
        let handle = operation(OperationKind::Upgrade, request.cluster).pool(request.pool.clone());
        let mut evidence = Evidence::of(&group);
        evidence.version = Some(to.clone());
        let handle = handle.with_payload(&evidence);
        if pool.version.as_ref() == Some(&to) {
            return Ok(handle);
        }
        check_changeable(&pool)?;

        let options: PoolOptions = request.spec_options.get()?;
        let roll = Roll::for_upgrade(&options, &group, &to);
        if group.ami_type == CUSTOM_IMAGE {
            self.check_custom_upgrade(request.cluster, &roll, &to)
                .await?;
        }
        let body = roll.body(&group, to.as_str(), &options);
        self.begin_group_update(handle, ROLL, &body).await
    }

    /// The call for a custom image names no version, so EKS cannot refuse a wrong one.
    async fn check_custom_upgrade(
        &self,
        cluster: &ClusterRef,
        roll: &Roll,
        to: &Version,
    ) -> Result<()> {
        if roll.is_empty() {
            let message = "only a new version of its launch template upgrades a custom image";
            let hint = format!("state a `launchTemplate.version` whose image runs {to}");
            return Err(Error::invalid(message).with_hint(hint));
        }
        let running = self.cluster(cluster).await?.and_then(|found| found.version);
        if running.as_ref() != Some(to) {
            let message = format!("its control plane does not run {to}");
            return Err(Error::invalid(message));
        }
        Ok(())
    }

    /// The live count is read wherever `desiredSize` may be stale, even if no size is asked for:
    /// EKS does not promise that an update without one leaves the count alone.
    async fn plan_resize(
        &self,
        cluster: &ClusterRef,
        group: &Nodegroup,
        update: &NodePoolUpdate,
        asks_for_size: bool,
    ) -> Result<Resize> {
        let Some(present) = group.scaling_config else {
            let message = "the cloud does not show its size";
            return Err(Error::new(ErrorKind::Transport, message));
        };
        let mut live = present.desired_size;
        if (asks_for_size || group.has_room_to_scale()) && group.scaling_group().is_some() {
            let region = arn::locate(cluster)?.region;
            let Some(machines) = self.machines_of(region, group).await? else {
                let message = format!("{NO_SCALING_GROUP}, so its count is unknown");
                return Err(Error::new(ErrorKind::Busy, message));
            };
            live = convert::pool::live_count(group, &machines);
        }
        Resize::new(present, live, update)
    }

    async fn tag_node_group(
        &self,
        cluster: &ClusterRef,
        group: &Nodegroup,
        update: &NodePoolUpdate,
    ) -> Result<()> {
        let present = convert::pool::writable_tags(&group.tags);
        let mut wanted = present.clone();
        if let Some(tags) = &update.tags {
            wanted.retain(|key, _| marks::is_mark(key));
            wanted.extend(tags.clone());
        }
        if let Some(new) = &update.marks {
            for key in [marks::OWNER, marks::POOL, marks::REPLACES] {
                wanted.remove(key);
            }
            wanted.extend(marks::of_pool(new));
        }
        if wanted == present {
            return Ok(());
        }
        let region = arn::locate(cluster)?.region;
        self.write_tags(region, &group.nodegroup_arn, &present, &wanted)
            .await
    }

    /// Sends an update to the pool of `handle`, which gets its job.
    async fn begin_group_update(
        &self,
        handle: Operation,
        (name, path): Call,
        body: &Value,
    ) -> Result<Operation> {
        let at = arn::locate(&handle.cluster)?;
        let pool = handle.pool.as_ref().map_or("", |pool| pool.as_str());
        let eks = self.eks(at.region)?;
        let request = eks
            .request(name, Method::POST)
            .path(GROUP, &[at.name, pool])
            .path(path, &[])
            .json(body)
            .conceal_json(&secrets_in(body));
        let reply = eks.json::<OneUpdate>(request).await;
        match reply {
            Ok(reply) => Ok(handle.job(reply.update.id)),
            Err(error) if error::is_no_change(&error) => Ok(handle),
            Err(error) => Err(error),
        }
    }
}

/// A failed group answers every update with the refusal of a busy one, and never recovers.
fn check_changeable(pool: &NodePool) -> Result<()> {
    if pool.state.phase != Phase::Failed {
        return Ok(());
    }
    let message = format!("it is {}, and takes no update", pool.state);
    Err(Error::new(ErrorKind::Failed, message)
        .with_last_state(Some(pool.state.clone()))
        .with_hint(REMOVE_FAILED_POOL))
}

/// EKS knows only minor versions.
fn minor_of(version: &Version) -> Result<Version> {
    format!("{}.{}", version.major(), version.minor()).parse()
}
