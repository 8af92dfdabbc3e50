//! With the faults over, what they broke is reported and destroyed, and one apply then reaches the
//! specs.

use anykube_core::{Action, ClusterSpec, ClusterUpdate, Condition, ProviderExt, RunState, Scaling};

use super::Storm;
use crate::sim::Stage;
use crate::suite::TestResult;
use crate::suite::crash::intent::Intent;
use crate::suite::crash::round::Round;
use crate::suite::crash::run::Run;
use crate::suite::crash::views::{known_as, unsettled};

impl Storm<'_> {
    pub(super) async fn converge(&mut self) -> TestResult {
        let world = self.world;
        world.sim().advance_clock(world.provision() * 100);
        let mut specs = self.specs.clone();
        for spec in &mut specs {
            spec.state = Some(RunState::Running);
        }
        let intent = Intent {
            specs,
            prune: true,
            replace: true,
            ..Intent::default()
        };

        self.start_where_sizes_are_hidden().await?;
        let broken = self.broken_clusters(&intent).await?;
        self.run_calmly(
            "destroying what is broken",
            &Intent {
                specs: broken,
                destroy: true,
                ..Intent::default()
            },
        )
        .await?;
        if world.harness().upgrades_need_every_pool {
            self.prune_without_upgrading(&intent).await?;
        }
        self.run_calmly("the last apply", &intent).await?;
        for spec in &intent.specs {
            self.assert_matches(spec);
        }
        Ok(())
    }

    /// No plan can compare the sizes that a stopped cluster hides, so they take a second apply.
    async fn start_where_sizes_are_hidden(&self) -> TestResult {
        let world = self.world;
        let clusters = world.provider().clusters();
        for live in self.ours() {
            if live.stage != Stage::Stopped {
                continue;
            }
            let found = world
                .provider()
                .find_cluster(&world.scope(), &live.id)
                .await?;
            let cluster = found.reference();
            let pools = world.provider().node_pools().list(&cluster).await?;
            // An autoscaled pool shows its bounds, but not the nodes that it will start with.
            if pools
                .iter()
                .any(|pool| pool.scaling.is_none() || pool.count == Some(0))
            {
                let _ = world
                    .finish(async || clusters.start(&cluster).await)
                    .await?;
            }
        }
        Ok(())
    }

    /// A left-over pool follows no upgrade, so it has to go before the next one.
    async fn prune_without_upgrading(&mut self, intent: &Intent) -> TestResult {
        let mut intent = intent.clone();
        for live in self.ours() {
            for spec in intent.specs.iter_mut().filter(|it| it.name == live.name) {
                spec.version = live.version.parse()?;
            }
        }
        self.run_calmly("pruning ahead of the upgrades", &intent)
            .await
    }

    /// The specs of the clusters that will never settle, which are left without protection.
    async fn broken_clusters(&mut self, intent: &Intent) -> TestResult<Vec<ClusterSpec>> {
        let world = self.world;
        let plan = intent.plan(&intent.fleet(world)).await?;
        let mut broken = Vec::new();
        for (spec, planned) in intent.specs.iter().zip(&plan.clusters) {
            let Some(live) = self.ours().into_iter().find(|live| live.name == spec.name) else {
                continue;
            };
            let mut actions = planned.steps.iter().map(|step| &step.action);
            let says_so = planned.condition == Condition::Failed
                || actions.any(|action| *action == Action::RepairCluster);
            if live.stage == Stage::Failed && !says_so {
                return Err(format!(
                    "cluster {} has failed, and the plan does not say so:\n{plan}",
                    live.name
                )
                .into());
            }
            if unsettled(&live).is_empty() {
                continue;
            }
            self.story += &format!("left broken: {:?}\n", unsettled(&live));
            broken.push(spec.clone());
            let cluster = planned
                .cluster
                .as_ref()
                .ok_or("the plan did not find a broken cluster")?;
            if world.read(cluster).await?.protected {
                world
                    .update(cluster, ClusterUpdate::default().protect(false))
                    .await?;
            }
        }
        world.clear_log();
        Ok(broken)
    }

    async fn run_calmly(&mut self, title: &str, intent: &Intent) -> TestResult {
        let start = self.world.sim().contents();
        let run = Run::new(&self.world.reopened(), intent).await;
        let round = Round::close(self.world, start, vec![run]);
        self.judge(title, &round).await?;
        round.runs.iter().try_for_each(Run::require_success)
    }

    fn assert_matches(&self, spec: &ClusterSpec) {
        let world = self.world;
        let cluster = self.world.view(&spec.name);
        assert_eq!(unsettled(&cluster), [""; 0]);
        assert_eq!(cluster.owner.as_deref(), Some(world.owner()));
        let version = cluster.version.parse().ok();
        assert!(
            version.is_some_and(|version| spec.version.matches(&version)),
            "it runs {}",
            cluster.version
        );
        let ours: Vec<_> = cluster
            .pools
            .iter()
            .filter(|pool| pool.owner == cluster.owner)
            .map(known_as)
            .collect();
        assert_eq!(ours.len(), spec.node_pools.len(), "our pools are {ours:?}");
        for wanted in &spec.node_pools {
            let pool = world.pool_view(&spec.name, &wanted.name);
            let scaling = pool
                .autoscale
                .map_or(Scaling::Fixed(pool.count), |(min, max)| Scaling::Auto {
                    min,
                    max,
                });
            assert_eq!(
                (Some(scaling), &pool.machine_types),
                (wanted.scaling, &wanted.machine_types)
            );
            assert!(
                wanted
                    .labels
                    .as_ref()
                    .is_none_or(|labels| *labels == pool.labels),
                "labels {:?}",
                pool.labels
            );
        }
    }
}
