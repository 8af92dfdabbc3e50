//! What the cloud holds, as replies show it and as tests see it.

use anykube_core::provider::marks;
use anykube_core::{Feature, NodePool, Phase, PoolMarks, Scaling, State};
use anykube_testkit::sim::{AddonView, ClusterView, Context, PoolView, Stage};

use super::state::{Addon, Cluster, Pool};
use crate::options::{in_group, system};
use crate::shapes::Shape;
use crate::wire::NETWORK_ADDON;

fn state(phase: Phase) -> State {
    State::new(phase, phase.as_str())
}

fn stage(phase: Phase) -> Stage {
    match phase {
        Phase::Ready => Stage::Ready,
        Phase::Stopped => Stage::Stopped,
        Phase::Failed => Stage::Failed,
        Phase::Deleting => Stage::Deleting,
        _ => Stage::Working,
    }
}

impl Cluster {
    /// It comes without its pools.
    pub(super) fn model(&self, shape: &Shape) -> anykube_core::Cluster {
        let state = state(self.shown_phase(shape));
        let mut model = anykube_core::Cluster::new(&*self.id, &self.name, &self.location, state);
        model.version = Some(self.version.clone());
        model.created = Some(self.created);
        model.owner.clone_from(&self.owner);
        model.protected = self.protected;
        model.tags.clone_from(&self.tags);
        model.options = self.group.as_deref().map(in_group).unwrap_or_default();
        model
    }

    /// A cluster that has exactly one pool shows that pool's work and troubles as its own.
    fn shown_phase(&self, shape: &Shape) -> Phase {
        if self.degraded && self.life.phase == Phase::Ready {
            return Phase::Degraded;
        }
        if !shape.has_one_pool() || self.life.phase != Phase::Ready {
            return self.life.phase;
        }
        match self.pools.first().map(Pool::shown_phase) {
            Some(Phase::Creating | Phase::Updating) => Phase::Updating,
            Some(Phase::Degraded | Phase::Failed) => Phase::Degraded,
            _ => Phase::Ready,
        }
    }

    pub(super) fn listed_pools(&self, shape: &Shape, context: &Context) -> Vec<NodePool> {
        let mut models = Vec::new();
        for pool in &self.pools {
            if pool.life.is_listed(context) {
                let mut model = pool.model(self.marks_of(pool, shape), shape);
                if self.hides_counts {
                    model.count = None;
                    model.scaling.take_if(|it| matches!(it, Scaling::Fixed(_)));
                }
                models.push(model);
            }
        }
        models
    }

    pub(super) fn has_a_ready_node(&self) -> bool {
        self.pools.iter().any(|pool| pool.ready_nodes() > 0)
    }

    fn marks_of(&self, pool: &Pool, shape: &Shape) -> PoolMarks {
        let mut marks = pool.marks.clone();
        if shape.has_one_pool() {
            marks.owner.clone_from(&self.owner);
        }
        marks
    }

    pub(super) fn view(&self, shape: &Shape) -> ClusterView {
        let mut view = ClusterView::default();
        view.id.clone_from(&self.id);
        view.name.clone_from(&self.name);
        view.location.clone_from(&self.location);
        view.version = self.version.to_string();
        view.stage = stage(self.life.phase);
        view.owner.clone_from(&self.owner);
        view.tags = marks::of_cluster(self.owner.as_deref(), self.protected);
        view.tags.extend(self.tags.clone());
        for pool in &self.pools {
            view.pools
                .push(pool.view(self.marks_of(pool, shape), shape));
        }
        view.addons = self.addons.iter().map(Addon::view).collect();
        view
    }
}

impl Pool {
    fn ready_nodes(&self) -> u32 {
        let nodes = self.nodes.iter();
        nodes.filter(|node| node.phase == Phase::Ready).count() as u32
    }

    fn shown_phase(&self) -> Phase {
        if self.life.phase == Phase::Ready && self.ready_nodes() < self.count() {
            return Phase::Degraded;
        }
        self.life.phase
    }

    fn model(&self, marks: PoolMarks, shape: &Shape) -> NodePool {
        let mut model = NodePool::new(&*self.id, &self.name, state(self.shown_phase()));
        model.machine_types.clone_from(&self.machine_types);
        model.scaling = Some(self.scaling);
        model.count = Some(self.count());
        model.labels.clone_from(&self.labels);
        model.taints.clone_from(&self.taints);
        model.tags.clone_from(&self.tags);
        model.marks = marks;
        model.created = self.created;
        if shape.grouped {
            model.options = system(self.is_system);
        }
        if shape.has(Feature::PoolVersions) {
            model.version = Some(self.version.clone());
        }
        if shape.has(Feature::ListNodes) {
            let mut nodes = Vec::new();
            for node in &self.nodes {
                nodes.push(anykube_core::Node::new(
                    &*node.id,
                    &node.id,
                    state(node.phase),
                ));
            }
            model.nodes = Some(nodes);
        }
        model
    }

    fn view(&self, marks: PoolMarks, shape: &Shape) -> PoolView {
        let mut view = PoolView::default();
        view.id.clone_from(&self.id);
        view.name.clone_from(&self.name);
        view.stage = stage(self.life.phase);
        view.machine_types.clone_from(&self.machine_types);
        view.count = self.count();
        view.ready_nodes = self.ready_nodes();
        if let Scaling::Auto { min, max } = self.scaling {
            view.autoscale = Some((min, max));
        }
        if shape.has(Feature::PoolVersions) {
            view.version = Some(self.version.to_string());
        }
        view.labels.clone_from(&self.labels);
        view.taints = self.taints.iter().map(ToString::to_string).collect();
        view.tags = marks::of_pool(&marks);
        view.tags.extend(self.tags.clone());
        view.owner = marks.owner;
        if shape.grouped {
            view.settings.insert("system".into(), self.is_system.into());
        }
        view
    }
}

impl Addon {
    /// It comes without its values.
    pub(super) fn model(&self, has_a_node: bool, shape: &Shape) -> anykube_core::Addon {
        let mut phase = self.life.phase;
        if self.name == NETWORK_ADDON && phase == Phase::Ready && !has_a_node {
            phase = Phase::Degraded;
        }
        let mut model = anykube_core::Addon::new(&self.name, state(phase));
        if shape.has(Feature::AddonVersions) {
            model.version = Some(self.version.clone());
        }
        model
    }

    fn view(&self) -> AddonView {
        let mut view = AddonView::default();
        view.name.clone_from(&self.name);
        view.stage = stage(self.life.phase);
        view.version = Some(self.version.clone());
        view.config.clone_from(&self.values);
        view
    }
}
