//! The sweep of a roll-out: an upgrade of a canary and then of production is cut off at every
//! write, and run again.

use anykube_core::{ClusterSpec, Fleet};
use futures_util::future::join_all;

use super::cut::Cut;
use crate::sim::{LogEntry, Stage};
use crate::suite::case::{Case, case};
use crate::suite::runner::attempt;
use crate::suite::scripted_gate::ScriptedGate;
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        case!(waves_with_a_good_canary),
        case!(waves_with_a_canary_that_fails),
        case!(waves_with_a_canary_that_fails_its_check),
    ];
    cases.map(Case::simulated).into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Canary {
    Good,
    /// It fails while no run is watching.
    Fails,
    FailsItsCheck,
}

async fn waves_with_a_good_canary(world: &World) -> TestResult {
    sweep(world, Canary::Good).await
}

async fn waves_with_a_canary_that_fails(world: &World) -> TestResult {
    sweep(world, Canary::Fails).await
}

async fn waves_with_a_canary_that_fails_its_check(world: &World) -> TestResult {
    sweep(world, Canary::FailsItsCheck).await
}

async fn sweep(world: &World, canary: Canary) -> TestResult {
    let specs = prepare(world).await?;
    // A canary that is to fail is cut off only while it is its own turn.
    let undisturbed = match canary {
        Canary::Fails => Canary::FailsItsCheck,
        other => other,
    };
    finish(world, undisturbed, &specs).await?;
    let writes = world.writes().iter().filter(|it| it.accepted).count();
    assert!(
        writes > 0,
        "nothing was written, so there is nothing to cut"
    );

    let mut failures = Vec::new();
    for index in 0..writes {
        let try_cut = async |cut: Cut| {
            let world = World::new(world.harness().clone());
            let outcome = attempt(&world, cut_and_rerun(&world, canary, cut)).await;
            outcome.err().map(|failure| format!("{cut:?}: {failure:?}"))
        };
        let cuts = Cut::around(index).map(try_cut);
        failures.extend(join_all(cuts).await.into_iter().flatten());
    }
    println!(
        "{} sweep of waves, {canary:?}: {} cuts, {} violations",
        world.sim().cloud(),
        writes * Cut::around(0).len(),
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    Ok(())
}

/// Creates both clusters, and gives the specs that upgrade them.
async fn prepare(world: &World) -> TestResult<[ClusterSpec; 2]> {
    let mut specs = [world.spec("canary"), world.spec("prod").wave(1)];
    for spec in &mut specs {
        world.given(spec).await?;
        spec.version = world.versions()[1].clone();
    }
    Ok(specs)
}

fn fleet(world: &World, canary: Canary, specs: &[ClusterSpec]) -> Fleet {
    world.fleet(specs).gate(match canary {
        Canary::FailsItsCheck => ScriptedGate::refusing("after canary"),
        Canary::Good | Canary::Fails => ScriptedGate::open(),
    })
}

async fn cut_and_rerun(world: &World, canary: Canary, cut: Cut) -> TestResult {
    let specs = prepare(world).await?;
    let first = fleet(world, canary, &specs);
    let world = &world.kill(&first, cut.rule()).await?;
    world.sim().clear_faults();
    if canary == Canary::Fails {
        world.fail_for_good(world.view("canary").id)?;
    }
    // The rerun comes at once, while the cloud may still show what was there before.
    finish(world, canary, &specs).await
}

/// Runs to the end, and judges all writes so far.
async fn finish(world: &World, canary: Canary, specs: &[ClusterSpec]) -> TestResult {
    let fleet = fleet(world, canary, specs);
    let outcome = world.apply(&fleet).await;
    let prod = Some(world.view("prod").id);
    let mut writes = world.writes();
    writes.retain(|write| write.call.cluster == prod);
    if canary != Canary::Good {
        assert!(outcome.is_err(), "the run succeeded");
        assert!(writes.is_empty(), "production was written to: {writes:?}");
        return Ok(());
    }
    if outcome?.steps().next().is_none() {
        // The killed run's last write did not show yet, so there was nothing to wait for.
        world.sim().advance_clock(world.provision() * 10);
    }
    let next = fleet.plan().await?;
    assert!(next.is_empty(), "the next plan is not empty:\n{next}");
    assert!(!writes.is_empty(), "production was never upgraded");
    for write in &writes {
        assert!(canary_was_done(world, write), "too early: {write:?}");
    }
    Ok(())
}

fn canary_was_done(world: &World, write: &LogEntry) -> bool {
    let Some(canary) = write.before.as_ref().and_then(|it| it.cluster("canary")) else {
        return false;
    };
    let is_new = |version: &String| {
        let version = version.parse();
        version.is_ok_and(|version| world.versions()[1].matches(&version))
    };
    let mut pools = canary.pools.iter().filter(|pool| pool.owner.is_some());
    canary.stage == Stage::Ready
        && is_new(&canary.version)
        && pools.all(|pool| pool.stage == Stage::Ready && pool.version.as_ref().is_none_or(is_new))
}
