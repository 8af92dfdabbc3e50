//! The plan-time checks that need the server: whatever it would otherwise refuse minutes later, inside a job.

use anykube_core::{Cluster, ClusterSpec, ErrorKind, Fault, Phase, Result, RunState};

use crate::ClusterOptions;
use crate::client::Client;
use crate::convert::{detail, has_offering, is_called};
use crate::error::STOP_FIRST;
use crate::findings::Findings;
use crate::offerings::Offerings;
use crate::wire::{Offering, SupportedVersion};

pub(crate) const MACHINE_TYPE: &str = "nodePools[0].machineType";
const FEWEST_CPUS: u32 = 2;
const LEAST_MEMORY_MB: u64 = 2048;

/// Why nodes of this offering cannot run `version`, or any version.
pub(crate) fn unfit(offering: &Offering, version: Option<&SupportedVersion>, path: &str) -> Option<Fault> {
    let name = &offering.name;
    if offering.iscustomized == Some(true) {
        return Some(Fault::new(path, format!("`{name}` has no fixed size, which a cluster's nodes need")));
    }
    let cpus = version.and_then(|version| version.mincpunumber).unwrap_or_default().max(FEWEST_CPUS);
    let memory = version.and_then(|version| version.minmemory).unwrap_or_default().max(LEAST_MEMORY_MB);
    let too_small =
        offering.cpunumber.is_some_and(|has| has < cpus) || offering.memory.is_some_and(|has| has < memory);
    too_small.then(|| {
        Fault::new(path, format!("`{name}` is too small for this version"))
            .hint(format!("choose an offering with at least {cpus} CPUs and {memory} MB"))
    })
}

fn is_smaller(new: &Offering, old: &Offering) -> bool {
    let power = |offering: &Offering| Some(u64::from(offering.cpunumber?) * u64::from(offering.cpuspeed?));
    let less = |new: Option<u64>, old: Option<u64>| new.zip(old).is_some_and(|(new, old)| new < old);
    less(new.memory, old.memory) || less(power(new), power(old))
}

fn overridden_pin(option: &str) -> Fault {
    let message =
        "all nodes of this cluster share one offering, so the new `machineType` would resize these too";
    Fault::new(format!("options.{option}"), message)
        .hint("leave this out to resize every node, or name an offering other than the present one")
}

/// One role's offering in an existing cluster.
struct Role<'a> {
    path: String,
    present_id: Option<&'a str>,
    /// What the spec asks for, if that is another.
    change: Option<&'a str>,
}

impl Client {
    pub(crate) async fn review(&self, want: &ClusterSpec, seen: Option<&Cluster>) -> Result<Vec<Fault>> {
        let mut findings = Findings::default();
        match seen {
            Some(seen) => self.review_changes(want, seen, &mut findings).await?,
            None => drop(findings.keep(self.draft(want).await)?),
        }
        Ok(findings.faults)
    }

    async fn review_changes(
        &self,
        want: &ClusterSpec,
        seen: &Cluster,
        findings: &mut Findings,
    ) -> Result<()> {
        let options: ClusterOptions = want.options.get()?;
        let runs = seen.state.phase != Phase::Stopped || want.state == Some(RunState::Running);
        let zone_id = seen.location_id.as_deref();
        let running = self.version_with_id(detail(&seen.details, "versionId")).await?;

        let mut target = None;
        if seen.version.as_ref().is_some_and(|version| !version.reaches(&want.version)) {
            target = match self.version(zone_id, &want.version, running.as_ref()).await {
                // The planner reports a version that cannot be reached.
                Err(error) if error.kind() == ErrorKind::Invalid && !error.faults().is_empty() => None,
                found => findings.keep(found)?,
            };
            if let Some((target, _)) =
                target.as_ref().zip(options.version_id.as_ref()).filter(|(it, id)| it.id != **id)
            {
                let fault = Fault::new("options.versionId", format!("the upgrade would go to {}", target.id));
                findings.extend([fault.hint("write that id, or leave it out")]);
            }
        }

        let mut roles = Vec::from_iter(seen.pools().first().map(|pool| {
            let wanted = want.node_pools.first().and_then(|pool| pool.machine_types.first());
            Role {
                path: MACHINE_TYPE.into(),
                present_id: detail(&pool.details, "machineTypeId"),
                change: wanted.map(String::as_str).filter(|wanted| !has_offering(pool, wanted)),
            }
        }));
        let mut pins = Vec::new();
        for (option, wanted) in
            [("controlOffering", &options.control_offering), ("etcdOffering", &options.etcd_offering)]
        {
            let change = wanted.as_deref().filter(|wanted| !is_called(&seen.details, option, wanted));
            let present_id = detail(&seen.details, &format!("{option}Id"));
            if change.is_some() {
                findings.extend(self.role_fault(option, present_id.is_some()).await?);
            } else if wanted.is_some() {
                pins.push(option);
            }
            // Without an offering of their own, these nodes follow the workers.
            if change.is_some() || seen.options.values().contains_key(option) {
                roles.push(Role { path: format!("options.{option}"), present_id, change });
            }
        }

        // A change to another role goes first, and gives each role an offering of its own.
        let only_workers_change = roles
            .iter()
            .filter(|role| role.change.is_some())
            .map(|role| role.path.as_str())
            .eq([MACHINE_TYPE]);
        if only_workers_change
            && !pins.is_empty()
            && !Offerings::are_by_role(&self.existing(&seen.reference()).await?)
        {
            findings.extend(pins.into_iter().map(overridden_pin));
        }

        for role in roles.iter().filter(|role| role.change.is_some() || target.is_some()) {
            let offerings = self.offerings(zone_id).await?;
            let present = offerings.iter().find(|offering| Some(offering.id.as_str()) == role.present_id);
            let offering = match role.change {
                Some(wanted) => findings.keep(self.offering(zone_id, wanted, &role.path).await)?,
                None => present.cloned(),
            };
            let Some(offering) = offering else { continue };
            let shrinks = runs && present.is_some_and(|present| is_smaller(&offering, present));
            let shrinks = shrinks.then(|| {
                Fault::new(&role.path, "a running cluster cannot move to a smaller offering").hint(STOP_FIRST)
            });
            findings.extend(unfit(&offering, target.as_ref().or(running.as_ref()), &role.path).or(shrinks));
        }
        Ok(())
    }

    /// Why the offering of the control or etcd nodes cannot be changed by itself.
    pub(crate) async fn role_fault(&self, option: &str, has_nodes: bool) -> Result<Option<Fault>> {
        let no_nodes = || Fault::new(format!("options.{option}"), "the cluster has no such nodes");
        Ok(self.needs_release(21, option).await?.or_else(|| (!has_nodes).then(no_nodes)))
    }
}
