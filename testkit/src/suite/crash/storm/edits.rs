//! The edits and mistakes of the person at the keyboard.

use anykube_core::{ClusterSpec, Feature, NodePoolSpec, RunState, Scaling, Taint, TaintEffect};

use super::others::STRANGERS;
use super::{PRIVATE, SHARED, Storm};
use crate::suite::World;
use crate::suite::crash::intent::Intent;

const POOL_NAMES: [&str; 4] = ["main", "batch", TAINTED, "spare"];
const TAINTED: &str = "edge";

pub(super) fn first_specs(world: &World) -> Vec<ClusterSpec> {
    let mut specs = vec![world.spec(SHARED), world.spec(PRIVATE)];
    for spec in &mut specs {
        spec.node_pools = vec![new_pool(world, "main")];
        if spec.name == PRIVATE && world.harness().has_several_pools() {
            spec.node_pools.push(new_pool(world, "batch"));
        }
        spec.protect = world
            .harness()
            .has(Feature::StoredProtection)
            .then_some(false);
    }
    specs
}

fn new_pool(world: &World, name: &str) -> NodePoolSpec {
    let mut pool = world.pool(name);
    if name == TAINTED && world.harness().has(Feature::Taints) {
        pool.taints = Some(vec![Taint::new("edge", "true", TaintEffect::NoSchedule)]);
    }
    with_its_sort(world, pool)
}

/// Where a cloud requires a sort of pool, all but the tainted one are of it.
fn with_its_sort(world: &World, pool: NodePoolSpec) -> NodePoolSpec {
    if pool.name == TAINTED {
        return pool;
    }
    world.required(pool)
}

/// Whether the spec's other pools can make a cluster without this one.
fn can_spare(world: &World, spec: &ClusterSpec, name: &str) -> bool {
    let needs_a_sort = world.harness().has_required_pools();
    let mut others = spec.node_pools.iter().filter(|pool| pool.name != name);
    others.any(|pool| !needs_a_sort || pool.name != TAINTED)
}

impl Storm<'_> {
    /// The specs after at least `least` edits each. An upgrade cannot be undone, an add-on's
    /// included, so it is kept in any case.
    pub(super) fn edited_specs(&mut self, least: usize) -> Vec<ClusterSpec> {
        let mut specs = self.specs.clone();
        for (index, spec) in specs.iter_mut().enumerate() {
            for _ in 0..self.random.usize(least..=2) {
                self.edit(spec);
            }
            let kept = &mut self.specs[index];
            kept.version = spec.version.clone();
            for addon in &spec.addons {
                match kept.addons.first_mut() {
                    Some(earlier) => earlier.version = addon.version.clone(),
                    None => kept.addons.push(addon.clone().enabled(false)),
                }
            }
        }
        specs
    }

    /// An apply of these specs with random consents.
    pub(super) fn intent(&mut self, specs: Vec<ClusterSpec>) -> Intent {
        Intent {
            specs,
            prune: self.random.bool(),
            replace: self.random.u8(..5) > 0,
            in_turns: self.random.u8(..4) == 0,
            timeout: Some(self.world.provision() * 30),
            ..Intent::default()
        }
    }

    /// Edits the specs for good, and sometimes adds a mistake or a destroy for this run only.
    pub(super) fn next_intent(&mut self) -> Intent {
        self.specs = self.edited_specs(0);
        let mut specs = self.specs.clone();
        let (stranger, _) = STRANGERS[self.random.usize(..STRANGERS.len())];
        let destroy = self.random.u8(..8) == 0;
        // Only where the stranger's pool is there to be refused: elsewhere naming it would make one
        // of ours.
        let has_the_pool = self
            .ours()
            .iter()
            .any(|live| live.name == SHARED && live.pool(stranger).is_some());
        match self.random.u8(..6) {
            0 | 1 => specs.push(self.world.spec(stranger)),
            2 if has_the_pool && !destroy => {
                specs[0].node_pools.push(self.world.pool(stranger).count(3))
            }
            3 => drop(specs.pop()),
            _ => {}
        }
        Intent {
            destroy,
            ..self.intent(specs)
        }
    }

    fn edit(&mut self, spec: &mut ClusterSpec) {
        let world = self.world;
        let random = &mut self.random;
        let has = |feature| world.harness().has(feature);
        let pools = spec.node_pools.len();
        let index = random.usize(..pools);
        let mut unused = POOL_NAMES.to_vec();
        unused.retain(|name| spec.node_pools.iter().all(|pool| pool.name != *name));
        let added = random
            .choice(unused)
            .filter(|_| world.harness().has_several_pools())
            .map(|name| new_pool(world, name));
        let is_spare = can_spare(world, spec, &spec.node_pools[index].name);
        let pool = &mut spec.node_pools[index];
        match random.u8(..12) {
            0 if has(Feature::Autoscaling) => {
                pool.scaling = Some(Scaling::Auto {
                    min: random.u32(1..=2),
                    max: random.u32(3..=5),
                });
            }
            1 if has(Feature::Labels) => {
                pool.labels = Some([("tier".into(), random.u8(..3).to_string())].into())
            }
            2 | 3 if world.harness().replacements.is_some() => {
                // Each variant changes what forces a replacement, so that one edit can undo or
                // redirect another.
                if let Some(variant) = world.replaced_pool(&pool.name, random.usize(..2)) {
                    let variant = with_its_sort(world, variant);
                    pool.machine_types = variant.machine_types;
                    pool.options = variant.options;
                }
            }
            4 if added.is_some() => spec.node_pools.extend(added),
            5 if is_spare => drop(spec.node_pools.remove(index)),
            // Other people's pools never follow, and would hold this cluster's upgrades up.
            6 if world.harness().upgrades_need_every_pool && spec.name == SHARED => {}
            6 => {
                spec.version = world.versions()[random.usize(..3)]
                    .clone()
                    .max(spec.version.clone())
            }
            7 if world.addon().is_some() => {
                let addon = world
                    .changed_addon()
                    .filter(|_| !spec.addons.is_empty())
                    .or(world.addon());
                spec.addons = addon
                    .map(|addon| addon.enabled(random.u8(..3) > 0))
                    .into_iter()
                    .collect();
            }
            8 if has(Feature::ClusterTags) => {
                spec.tags = Some([("round".into(), random.u8(..3).to_string())].into())
            }
            9 if has(Feature::StopCluster) => {
                spec.state = Some(if random.bool() {
                    RunState::Running
                } else {
                    RunState::Stopped
                });
            }
            10 if world.harness().has_several_pools() => {
                // Nodes move from this pool to a new one, or to its neighbour.
                pool.scaling = Some(Scaling::Fixed(1));
                match added.filter(|_| pools == 1 || random.bool()) {
                    Some(added) => spec.node_pools.push(added.count(3)),
                    None => spec.node_pools[(index + 1) % pools].scaling = Some(Scaling::Fixed(4)),
                }
            }
            _ => pool.scaling = Some(Scaling::Fixed(random.u32(1..=4))),
        }
    }
}
