//! The steps for a cluster's pools: matching them by name and mark, adoption, replacement and pruning.

use super::cluster::{Planner, spec_path};
use super::ownership::refusal;
use super::step::{Draft, wait};
use super::{Action, UntouchedPool};
use crate::diff::Diff;
use crate::ext::ambiguous;
use crate::provider::{Effect, Rules};
use crate::{
    Cluster, Edit, Fault, Feature, Impact, NodePool, NodePoolSpec, NodePoolUpdate, Phase, PoolMarks, Pools,
    Result, Scaling,
};

/// A cluster's pools as one owner sees them.
#[derive(Clone, Copy)]
pub(crate) struct Roster<'a> {
    pub(crate) rules: &'a dyn Rules,
    pub(crate) cluster: &'a Cluster,
    pub(crate) owner: &'a str,
}

impl<'a> Roster<'a> {
    fn is_implicit(self) -> bool {
        self.rules.capabilities().pools == Pools::One
    }

    pub(crate) fn is_ours(self, pool: &NodePool) -> bool {
        self.is_implicit() || pool.marks.owner.as_deref() == Some(self.owner)
    }

    /// Whether specs know the pool by `name`. Only our own succession marks are believed.
    pub(crate) fn answers_to(self, pool: &NodePool, name: &str) -> bool {
        self.is_implicit() || name == if self.is_ours(pool) { pool.spec_name() } else { &pool.name }
    }

    pub(crate) fn successors_of(self, old: &crate::PoolId) -> impl Iterator<Item = &'a NodePool> {
        self.cluster.pools().iter().filter(move |pool| {
            self.is_ours(pool) && pool.marks.succession.as_ref().is_some_and(|mark| mark.predecessor == *old)
        })
    }

    /// Some clouds show a deletion only through the nodes. Scaling to zero, or an upgrade, looks much the same.
    pub(crate) fn is_leaving(self, pool: &NodePool) -> bool {
        let emptied = pool.count == Some(0) && self.successors_of(&pool.id).next().is_none();
        let explained = emptied || self.cluster.state.is_changing();
        !self.is_implicit()
            && (pool.state.phase == Phase::Deleting || (pool.all_nodes_leaving() && !explained))
    }

    pub(crate) fn standing(self) -> impl Iterator<Item = &'a NodePool> {
        self.cluster.pools().iter().filter(move |pool| !self.is_leaving(pool))
    }

    pub(crate) fn diff(self, want: &NodePoolSpec, pool: &NodePool) -> Diff {
        NodePoolUpdate::toward(want).diff(self.rules, Some(self.cluster), pool)
    }

    /// The update that makes `pool` the spec's pool for good: its settings, our mark and, for a successor whose
    /// predecessor has gone, the plain name.
    pub(crate) fn final_update(self, want: &NodePoolSpec, pool: &NodePool) -> NodePoolUpdate {
        let mut update = NodePoolUpdate::toward(want);
        let renames = pool.marks.succession.is_some() && self.rules.capabilities().has(Feature::RenamePool);
        if renames || !self.is_ours(pool) {
            update.marks = Some(PoolMarks::owned_by(self.owner));
            update.name = renames.then(|| want.name.clone());
        }
        update
    }
}

/// Whether a pool has or will have a node, as far as that can be told without listing nodes.
pub(crate) fn has_capacity(pool: &NodePool) -> Option<bool> {
    pool.count.or(pool.scaling.map(Scaling::least).filter(|least| *least > 0)).map(|count| count > 0)
}

/// Refuses the loss of `pool` if that would leave the cluster without a ready node.
pub(crate) fn check_spare(pool: &NodePool, others: &[NodePool]) -> Result<()> {
    let works = |pool: &NodePool| pool.ready_nodes().map(|ready| ready > 0).or(has_capacity(pool));
    if works(pool) == Some(false)
        || others.iter().any(|other| other.state.is_ready() && works(other) == Some(true))
    {
        return Ok(());
    }
    Err(refusal(
        format!("pool {} is the last one with a ready node", pool.name),
        "give another pool a node first",
    ))
}

/// The pools' steps, grouped by where they fall among the cluster's.
#[derive(Default)]
pub(super) struct PoolSteps<'c> {
    pub(super) unfit_successors: Vec<Draft>,
    pub(super) departures: Vec<Draft>,
    pub(super) updates: Vec<Draft>,
    pub(super) arrivals: Vec<Draft>,
    /// Waits for changing pools whose own step comes later. Only an upgrade has to wait for those.
    pub(super) unsettled: Vec<Draft>,
    pub(super) creations: Vec<Draft>,
    pub(super) replacements: Vec<Draft>,
    /// Updates that scale to zero, which wait until the new pools are there.
    pub(super) emptyings: Vec<Draft>,
    pub(super) prunings: Vec<Draft>,
    /// The pools that follow an upgrade, each with whether it is being replaced.
    pub(super) upgradable: Vec<(&'c NodePool, bool)>,
}

/// One wanted pool, with where the spec states it.
struct Wanted<'a> {
    spec: &'a NodePoolSpec,
    at: String,
}

fn wait_for(pool: &NodePool) -> Draft {
    wait(Action::WaitForPool { name: pool.name.clone(), id: pool.id.clone() })
}

impl<'a> Planner<'a> {
    pub(super) fn plan_pools<'c>(&mut self, cluster: &'c Cluster) -> PoolSteps<'c>
    where
        'a: 'c,
    {
        let roster = Roster { rules: self.rules, cluster, owner: self.owner };
        let mut steps = PoolSteps::default();
        let want = self.want;
        let is_named =
            |pool: &NodePool| want.node_pools.iter().any(|spec| roster.answers_to(pool, &spec.name));
        let leaving = cluster.pools().iter().filter(|pool| roster.is_leaving(pool));
        steps.departures.extend(leaving.filter(|pool| roster.is_ours(pool) || is_named(pool)).map(wait_for));

        for (index, spec) in want.node_pools.iter().enumerate() {
            let wanted = Wanted { spec, at: format!("nodePools[{index}]") };
            let succeeds =
                |new: &NodePool, old: &NodePool| roster.successors_of(&old.id).any(|pool| pool.id == new.id);
            match roster.standing().filter(|pool| roster.answers_to(pool, &spec.name)).collect::<Vec<_>>()[..]
            {
                [] => {
                    if !self.unborn {
                        self.check_new_pool(index, spec);
                    }
                    let action = Action::CreatePool { name: spec.name.clone() };
                    steps.creations.push((action, Impact::InPlace, spec.creation_edits()));
                }
                [pool] => self.plan_pool(roster, &wanted, pool, None, &mut steps),
                [old, new] if succeeds(new, old) => {
                    self.plan_pool(roster, &wanted, old, Some(new), &mut steps)
                }
                [new, old] if succeeds(new, old) => {
                    self.plan_pool(roster, &wanted, old, Some(new), &mut steps)
                }
                ref several => {
                    let error = ambiguous("pool", &spec.name, several.iter().map(|pool| pool.id.as_str()));
                    self.faults
                        .push(Fault::new(wanted.at, error.message()).hint("delete or rename all but one"));
                }
            }
        }

        let unnamed = roster.standing().filter(|pool| !is_named(pool) && !roster.is_implicit());
        let (left_over, unmanaged): (Vec<_>, Vec<_>) = unnamed.partition(|pool| roster.is_ours(pool));
        self.unmanaged_pools = UntouchedPool::all(&unmanaged);
        self.plan_pruning(roster, &left_over, &unmanaged, &mut steps);
        steps
    }

    fn plan_pool<'c>(
        &mut self,
        roster: Roster<'c>,
        wanted: &Wanted<'_>,
        pool: &'c NodePool,
        successor: Option<&'c NodePool>,
        steps: &mut PoolSteps<'c>,
    ) {
        if !self.may_change(roster, wanted, pool) {
            return;
        }
        let diff = roster.diff(wanted.spec, pool);
        let replaces = diff.needs_replacement() && !roster.is_implicit();
        if (replaces || successor.is_some()) && !self.consents.allow_replace {
            return self.refuse_replacement(wanted, &diff);
        }
        let fits = |new: &&NodePool| {
            replaces && new.state.phase != Phase::Failed && !roster.diff(wanted.spec, new).needs_replacement()
        };
        if let Some(unfit) = successor.filter(|new| !fits(new)) {
            let (name, id, predecessor) = (unfit.name.clone(), unfit.id.clone(), pool.id.clone());
            steps.unfit_successors.push((
                Action::DeleteSuccessor { name, id, predecessor },
                Impact::Destructive,
                vec![],
            ));
        }
        steps.upgradable.push((pool, replaces));
        steps.upgradable.extend(successor.filter(fits).map(|new| (new, false)));

        let name = wanted.spec.name.clone();
        let mut update = roster.final_update(wanted.spec, pool);
        if replaces {
            steps.unsettled.extend(pool.state.is_changing().then(|| wait_for(pool)));
            // The old pool gets only what makes it ours. The successor brings the rest.
            update = NodePoolUpdate {
                marks: update.marks.filter(|_| !roster.is_ours(pool)),
                ..Default::default()
            };
            steps.arrivals.extend(successor.filter(fits).filter(|new| new.state.is_changing()).map(wait_for));
            let action = Action::ReplacePool { name: name.clone(), id: pool.id.clone() };
            steps.replacements.push((action, Impact::Destructive, diff.edits()));
        }
        let diff = update.diff(self.rules, Some(roster.cluster), pool);
        if self.accept(&wanted.at, &diff, "cluster") {
            let empties = diff.edits().iter().any(|edit| edit.path == "scaling" && edit.to == 0)
                && roster.is_ours(pool);
            let action = Action::UpdatePool { name, id: (!self.unborn).then(|| pool.id.clone()) };
            steps.unsettled.extend((empties && pool.state.is_changing()).then(|| wait_for(pool)));
            let group = if empties { &mut steps.emptyings } else { &mut steps.updates };
            group.push((action, diff.impact(), diff.edits()));
        } else if !replaces && !roster.is_implicit() {
            self.note_state(wanted, pool, steps);
        }
    }

    fn may_change(&mut self, roster: Roster<'_>, wanted: &Wanted<'_>, pool: &NodePool) -> bool {
        let (message, way_out) = match &pool.marks.owner {
            _ if roster.is_ours(pool) => return true,
            None if self.consents.adopt => return true,
            None => (
                "exists, but has no ownership mark".into(),
                "adopt it with `apply --adopt`, or choose another name",
            ),
            Some(owner) => (format!("belongs to `{owner}`"), "choose another name"),
        };
        self.faults.push(
            Fault::new(format!("{}.name", wanted.at), format!("pool {} {message}", pool.name)).hint(way_out),
        );
        false
    }

    fn refuse_replacement(&mut self, wanted: &Wanted<'_>, diff: &Diff) {
        let forcing =
            diff.changes.iter().filter(|(_, effect)| *effect == Effect::Replace).map(|(edit, _)| edit);
        let because =
            |edit: &Edit| format!("changing this from {} to {} replaces the pool", edit.from, edit.to);
        let mut faults: Vec<_> =
            forcing.map(|edit| Fault::new(spec_path(&wanted.at, edit), because(edit))).collect();
        if faults.is_empty() {
            faults.push(Fault::new(
                &wanted.at,
                "an unfinished replacement left a successor, which has to be deleted",
            ));
        }
        self.faults.extend(faults.into_iter().map(|fault| fault.hint("allow that with `--allow-replace`")));
    }

    /// For a pool without a step of its own.
    fn note_state(&mut self, wanted: &Wanted<'_>, pool: &NodePool, steps: &mut PoolSteps<'_>) {
        match pool.state.phase {
            Phase::Failed => self.failures.push(
                Fault::new(&wanted.at, format!("pool {} ({}) is {}", pool.name, pool.id, pool.state))
                    .hint("mend it, or remove it with `pool delete` and apply again"),
            ),
            Phase::Degraded => self.warnings.push(format!("pool {} is {}", pool.name, pool.state)),
            _ if pool.state.is_changing() => steps.arrivals.push(wait_for(pool)),
            _ => {}
        }
    }

    fn plan_pruning(
        &mut self,
        roster: Roster<'_>,
        left_over: &[&NodePool],
        unmanaged: &[&NodePool],
        steps: &mut PoolSteps<'_>,
    ) {
        let manages_pools = !self.want.node_pools.is_empty();
        if !(self.consents.prune && manages_pools) {
            self.left_over_pools = UntouchedPool::all(left_over);
            if self.consents.prune && !left_over.is_empty() {
                self.warnings.push("its spec names no pool, so none is pruned".into());
            }
            return;
        }
        let will_have_nodes = |spec: &NodePoolSpec| {
            let live =
                roster.standing().find(|pool| roster.answers_to(pool, &spec.name)).and_then(has_capacity);
            spec.scaling
                .map_or(live != Some(false), |scaling| scaling.clamp(u32::from(live == Some(true))) > 0)
        };
        let others_work = self.want.node_pools.iter().any(will_have_nodes)
            || unmanaged.iter().any(|pool| has_capacity(pool) == Some(true));
        for pool in left_over {
            if !others_work && has_capacity(pool) != Some(false) {
                let message = format!("pruning pool {} would leave the cluster without a node", pool.name);
                self.faults
                    .push(Fault::new("nodePools", message).hint("give another pool a node, or do not prune"));
            }
            let action = Action::PrunePool { name: pool.name.clone(), id: pool.id.clone() };
            steps.prunings.push((action, Impact::Destructive, Vec::new()));
        }
    }
}
