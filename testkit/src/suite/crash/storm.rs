//! Random edits under random faults, in an account that other people use too.

use std::ops::Range;
use std::time::Duration;

use anykube_core::{ClusterSpec, Condition, Feature, NodePoolSpec, RunState, Scaling};
use fastrand::Rng;
use futures_util::{StreamExt, stream};

use super::audit::{known_as, unsettled, violations};
use super::intent::Intent;
use crate::sim::{ClusterView, Fault, FaultRule, Meddling, Refusal, SeedCluster, SeedPool, Stage, Trouble};
use crate::suite::case::Case;
use crate::suite::runner::attempt;
use crate::suite::{TestResult, World};

/// A count such as `1000`, or a range such as `17..18`.
const SEEDS_VARIABLE: &str = "ANYKUBE_STORM_SEEDS";
const QUICK_SEEDS: Range<u64> = 0..8;
/// Each shard is a test of its own, so that they spread over the cores.
const SHARDS: u64 = 4;
const SEEDS_AT_ONCE: usize = 6;
const ROUNDS: usize = 6;
const FAULT_RATE: f64 = 0.2;
const OURS: [&str; 2] = ["red", "blue"];
const POOL_NAMES: [&str; 3] = ["main", "batch", "edge"];
const STRANGERS: [(&str, Option<&str>); 2] = [("unmarked", None), ("theirs", Some("other-team"))];

pub(in crate::suite) fn cases() -> Vec<Case> {
    let case =
        |shard| Case::new(format!("shard_{shard}"), move |world| Box::pin(storms(world, shard))).simulated();
    (0..SHARDS).map(case).collect()
}

fn seeds() -> TestResult<Range<u64>> {
    let Ok(text) = std::env::var(SEEDS_VARIABLE) else { return Ok(QUICK_SEEDS) };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    let range = first.parse().ok().zip(end.parse().ok()).map(|(first, end)| first..end);
    Ok(range.ok_or(format!("{SEEDS_VARIABLE} must be a count or a range such as 17..18, not `{text}`"))?)
}

async fn storms(world: &World, shard: u64) -> TestResult {
    let one = async |seed: u64| {
        let world = World::new(world.harness().clone());
        let mut storm = Storm::new(&world, seed);
        let outcome = attempt(&world, storm.blow()).await;
        let rerun = format!("{SEEDS_VARIABLE}={seed}..{}", seed + 1);
        let failure =
            outcome.err().map(|failure| format!("seed {seed} ({rerun}): {failure:?}\n{}", storm.story));
        (storm.faults, storm.writes, failure)
    };
    let seeds = seeds()?.filter(|seed| seed % SHARDS == shard);
    let results: Vec<_> = stream::iter(seeds).map(one).buffer_unordered(SEEDS_AT_ONCE).collect().await;
    let (faults, writes) = results.iter().fold((0, 0), |sum, result| (sum.0 + result.0, sum.1 + result.1));
    let failures: Vec<_> = results.iter().filter_map(|result| result.2.as_deref()).collect();
    let (cloud, seeds, failed) = (world.sim().cloud(), results.len(), failures.len());
    println!("{cloud} storms: {seeds} seeds, {writes} writes, {faults} faults, {failed} violations");
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n\n").into()) }
}

struct Storm<'a> {
    world: &'a World,
    random: Rng,
    specs: Vec<ClusterSpec>,
    /// What each run was asked and how it ended, for a failure's message.
    story: String,
    faults: usize,
    writes: usize,
}

impl<'a> Storm<'a> {
    fn new(world: &'a World, seed: u64) -> Self {
        let specs = OURS.map(|name| world.spec(name)).into();
        Self { world, random: Rng::with_seed(seed), specs, story: String::new(), faults: 0, writes: 0 }
    }

    async fn blow(&mut self) -> TestResult {
        for (name, owner) in STRANGERS {
            let mut pool = SeedPool::new("main", 2);
            pool.owner = owner.map(Into::into);
            let mut cluster = SeedCluster::new(name).pool(pool);
            (cluster.owner, cluster.location) = (owner.map(Into::into), Some(self.specs[0].location.clone()));
            self.world.sim().seed(&cluster);
        }
        let strangers = self.world.sim().contents().clusters;

        for _ in 0..ROUNDS {
            self.add_strangers_pools()?;
            let intent = self.next_intent();
            self.run_under_faults(&intent).await?;
        }
        self.converge().await?;
        assert_eq!(
            self.world.sim().contents().clusters[..strangers.len()],
            strangers,
            "other people's clusters"
        );
        Ok(())
    }

    fn add_strangers_pools(&self) -> TestResult {
        let clusters = self.ours().into_iter().filter(|cluster| cluster.stage == Stage::Ready);
        for cluster in clusters.filter(|_| self.world.harness().has_several_pools()) {
            for (name, owner) in STRANGERS.into_iter().filter(|(name, _)| cluster.pool(name).is_none()) {
                let mut pool = SeedPool::new(name, 1);
                pool.owner = owner.map(Into::into);
                self.world.sim().meddle(&Meddling::AddPool { cluster: cluster.id.clone(), pool })?;
            }
        }
        Ok(())
    }

    fn ours(&self) -> Vec<ClusterView> {
        let mut clusters = self.world.sim().contents().clusters;
        clusters.retain(|cluster| OURS.contains(&cluster.name.as_str()));
        clusters
    }

    /// Edits the specs for good, and sometimes adds a mistake or a destroy for this run only.
    fn next_intent(&mut self) -> Intent {
        let mut specs = std::mem::take(&mut self.specs);
        for spec in &mut specs {
            (0..self.random.usize(0..=2)).for_each(|_| self.edit(spec));
        }
        self.specs = specs.clone();
        let (stranger, _) = STRANGERS[self.random.usize(..STRANGERS.len())];
        let destroy = self.random.u8(..8) == 0;
        match self.random.u8(..6) {
            0 | 1 => specs.push(self.world.spec(stranger)),
            2 if self.world.harness().has_several_pools() && !destroy => {
                // Only where the stranger's pool is there to be refused: elsewhere this would make one of ours.
                let has_it = |spec: &&mut ClusterSpec| {
                    self.ours().iter().any(|live| live.name == spec.name && live.pool(stranger).is_some())
                };
                let pool = self.world.pool(stranger).count(3);
                specs.iter_mut().filter(has_it).take(1).for_each(|spec| spec.node_pools.push(pool.clone()));
            }
            3 => drop(specs.pop()),
            _ => {}
        }
        let (prune, replace) = (self.random.bool(), self.random.u8(..5) > 0);
        let timeout = Some(self.world.sim().settings().provision * 30);
        Intent { specs, adopt: false, prune, replace, destroy, timeout }
    }

    fn edit(&mut self, spec: &mut ClusterSpec) {
        let (world, random) = (self.world, &mut self.random);
        let has = |feature| world.harness().has(feature);
        let pools = spec.node_pools.len();
        let index = random.usize(..pools);
        let unused =
            POOL_NAMES.into_iter().find(|name| spec.node_pools.iter().all(|pool| pool.name != *name));
        let pool = &mut spec.node_pools[index];
        match random.u8(..11) {
            0 if has(Feature::Autoscaling) => {
                pool.scaling = Some(Scaling::Auto { min: random.u32(1..=2), max: random.u32(3..=5) });
            }
            1 if has(Feature::Labels) => {
                pool.labels = Some([("tier".into(), random.u8(..3).to_string())].into())
            }
            2 | 3 if world.harness().replacements.is_some() => {
                // Each variant changes what forces a replacement, so that one edit can undo or redirect another.
                if let Some(changed) = world.replaced_pool(&pool.name, random.usize(..2)) {
                    *pool = edited(pool, changed);
                }
            }
            4 if world.harness().has_several_pools() => {
                spec.node_pools.extend(unused.map(|name| world.pool(name)))
            }
            5 if pools > 1 => drop(spec.node_pools.remove(index)),
            6 => spec.version = world.versions()[random.usize(..3)].clone().max(spec.version.clone()),
            7 if world.addon().is_some() => {
                let addon = world.changed_addon().filter(|_| !spec.addons.is_empty()).or(world.addon());
                spec.addons = addon.map(|addon| addon.enabled(random.u8(..3) > 0)).into_iter().collect();
            }
            8 if has(Feature::ClusterTags) => {
                spec.tags = Some([("round".into(), random.u8(..3).to_string())].into())
            }
            9 if has(Feature::StopCluster) => {
                spec.state = Some(if random.bool() { RunState::Running } else { RunState::Stopped });
            }
            _ => pool.scaling = Some(Scaling::Fixed(random.u32(1..=4))),
        }
    }

    async fn run_under_faults(&mut self, intent: &Intent) -> TestResult {
        let world = self.world.reopened();
        let stale = Fault::Trouble(Trouble::StaleListing(world.timing().window / 2));
        let passing = [
            Fault::Refuse(Refusal::Unavailable),
            Fault::ErrorAfter,
            Fault::DropBefore,
            Fault::DropAfter,
            Fault::HtmlPage(200),
            Fault::HtmlPage(502),
            stale,
            stale,
        ];
        // These end a run or hold it for a whole second, so they are rarer.
        let mut faults = passing.repeat(10);
        faults.extend(
            [Refusal::Forbidden, Refusal::Invalid, Refusal::Throttled(Duration::ZERO)].map(Fault::Refuse),
        );
        faults.extend([Fault::HtmlPage(404), Fault::CutBefore, Fault::CutAfter]);
        faults.extend([Fault::Trouble(Trouble::FailedJob)].repeat(10));
        world.sim().inject(FaultRule::random(self.random.u64(..), FAULT_RATE, faults));
        let ended = intent.run_until_cut(&world).await;
        world.sim().clear_faults();
        self.faults += world.sim().log().iter().filter(|entry| entry.fault.is_some()).count();
        self.audit(
            intent,
            &ended.map_or("cut off".into(), |end| format!("{:?}", end.map(drop).map_err(|e| e.to_string()))),
        )?;
        // Listings catch up before the next run. Some work ends meanwhile, and some is still in flight.
        world.sim().advance_clock(world.timing().window * self.random.u32(6..16) / 10);
        Ok(())
    }

    fn audit(&mut self, intent: &Intent, ended: &str) -> TestResult {
        let writes = self.world.writes();
        self.writes += writes.len();
        let sent: Vec<_> =
            writes.iter().map(|entry| format!("{} {:?}", entry.call.operation, entry.fault)).collect();
        self.story += &format!("- destroy {}, sent {sent:?}: {ended}\n", intent.destroy);
        let broken = violations(self.world, intent);
        if broken.is_empty() { Ok(()) } else { Err(broken.join("\n").into()) }
    }

    async fn run_calmly(&mut self, intent: &Intent) -> TestResult {
        let ended = intent.run(self.world).await.map(drop);
        self.audit(intent, &format!("calm, {ended:?}"))?;
        Ok(ended?)
    }

    /// With the faults over, what they broke is reported and destroyed, and one apply then reaches the specs.
    async fn converge(&mut self) -> TestResult {
        let world = self.world;
        world.sim().advance_clock(world.sim().settings().provision * 100);
        let mut specs = self.specs.clone();
        specs.iter_mut().for_each(|spec| spec.state = Some(RunState::Running));
        let intent = Intent { specs, prune: true, replace: true, ..Intent::default() };

        let plan = intent.plan(&intent.fleet(world)).await?;
        let mut broken = Intent { destroy: true, ..Intent::default() };
        for (spec, planned) in intent.specs.iter().zip(&plan.clusters) {
            let Some(live) = self.ours().into_iter().find(|live| live.name == spec.name) else { continue };
            if live.stage == Stage::Failed && planned.condition != Condition::Failed {
                return Err(format!(
                    "cluster {} has failed, and the plan does not say so:\n{plan}",
                    live.name
                )
                .into());
            }
            if !unsettled(&live).is_empty() {
                self.story += &format!("- left broken: {:?}\n", unsettled(&live));
                broken.specs.push(spec.clone());
            }
        }
        self.run_calmly(&broken).await?;
        self.run_calmly(&intent).await?;

        let plan = intent.plan(&intent.fleet(world)).await?;
        assert!(plan.is_empty(), "the plan after the last apply is not empty:\n{plan}");
        intent.specs.iter().for_each(|spec| self.assert_matches(spec));
        Ok(())
    }

    fn assert_matches(&self, spec: &ClusterSpec) {
        let (world, cluster) = (self.world, self.world.view(&spec.name));
        assert_eq!(unsettled(&cluster), [""; 0]);
        assert_eq!(cluster.owner.as_deref(), Some(world.owner()));
        let version = cluster.version.parse().ok();
        assert!(version.is_some_and(|version| spec.version.matches(&version)), "it runs {}", cluster.version);
        let ours: Vec<_> =
            cluster.pools.iter().filter(|pool| pool.owner == cluster.owner).map(known_as).collect();
        assert_eq!(ours.len(), spec.node_pools.len(), "our pools are {ours:?}");
        for wanted in &spec.node_pools {
            let pool = world.pool_view(&spec.name, &wanted.name);
            let scaling =
                pool.autoscale.map_or(Scaling::Fixed(pool.count), |(min, max)| Scaling::Auto { min, max });
            assert_eq!((Some(scaling), &pool.machine_types), (wanted.scaling, &wanted.machine_types));
            assert!(
                wanted.labels.as_ref().is_none_or(|labels| *labels == pool.labels),
                "labels {:?}",
                pool.labels
            );
        }
    }
}

/// `changed`, with the size and labels that earlier edits gave `pool`.
fn edited(pool: &NodePoolSpec, mut changed: NodePoolSpec) -> NodePoolSpec {
    (changed.scaling, changed.labels) = (pool.scaling, pool.labels.clone());
    changed
}
