//! Cuts each journey off at every write and in every wait, runs it again from nothing, and compares the end with
//! that of an undisturbed run.

use futures_util::{StreamExt, stream};

use super::audit::{comparable, unsettled, violations};
use super::intent::Intent;
use super::journeys::{self, Journey};
use crate::sim::{Contents, Fault, FaultRule};
use crate::suite::case::Case;
use crate::suite::runner::attempt;
use crate::suite::{TestResult, World};

const CUTS_AT_ONCE: usize = 4;

pub(in crate::suite) fn cases() -> Vec<Case> {
    let case = |journey: &'static Journey| {
        Case::new(journey.name, |world| Box::pin(sweep(world, journey)))
            .needs("a cloud and a harness that can make this change", journey.applies)
            .simulated()
    };
    journeys::ALL.iter().map(case).collect()
}

/// Where a run is cut off, relative to the write with this index.
#[derive(Clone, Copy, Debug)]
enum Cut {
    Before(usize),
    After(usize),
    InTheWaitAfter(usize),
}

impl Cut {
    fn rule(self) -> FaultRule {
        match self {
            Self::Before(index) => {
                FaultRule::when(|call| call.action.is_write(), Fault::CutBefore).skip(index)
            }
            Self::After(index) => FaultRule::when(|call| call.action.is_write(), Fault::CutAfter).skip(index),
            Self::InTheWaitAfter(index) => {
                let mut writes = 0;
                let is_the_next_read = move |call: &crate::sim::Call| {
                    writes += usize::from(call.action.is_write());
                    writes > index && !call.action.is_write()
                };
                FaultRule::when(is_the_next_read, Fault::CutAfter)
            }
        }
    }
}

async fn sweep(world: &World, journey: &Journey) -> TestResult {
    let intent = (journey.prepare)(world).await?;
    world.clear_log();
    intent.run(world).await?;
    let writes = world.writes().len();
    let expected = check_end(world, &intent).await?;
    assert!(writes > 0, "the journey writes nothing, so there is nothing to cut");

    let cuts =
        (0..writes).flat_map(|index| [Cut::Before(index), Cut::After(index), Cut::InTheWaitAfter(index)]);
    let try_cut = async |cut: Cut| {
        let (world, mut struck) = (World::new(world.harness().clone()), false);
        let outcome = attempt(&world, cut_and_rerun(&world, journey, cut, &expected, &mut struck)).await;
        (struck, outcome.err().map(|failure| format!("{cut:?}: {failure:?}")))
    };
    let results: Vec<_> = stream::iter(cuts).map(try_cut).buffer_unordered(CUTS_AT_ONCE).collect().await;
    let struck = results.iter().filter(|(struck, _)| *struck).count();
    let failures: Vec<_> = results.into_iter().filter_map(|(_, failure)| failure).collect();
    println!("{} sweep {}: {struck} cuts, {} violations", world.sim().cloud(), journey.name, failures.len());
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n\n").into()) }
}

/// A cut can miss: a write needs no wait, or this run met fewer "busy" refusals than the first.
async fn cut_and_rerun(
    world: &World,
    journey: &Journey,
    cut: Cut,
    expected: &Contents,
    struck: &mut bool,
) -> TestResult {
    let intent = (journey.prepare)(world).await?;
    world.clear_log();
    let killed = world.reopened();
    killed.sim().inject(cut.rule());
    *struck = intent.run_until_cut(&killed).await.transpose()?.is_none();
    world.sim().hold_clock();
    world.sim().clear_faults();

    // The clock stands while the rerun plans, so that it meets the work in flight however slow this machine is.
    world.show_work_in_flight();
    let fleet = intent.fleet(world);
    let plan = intent.plan(&fleet).await?;
    world.sim().resume_clock();
    fleet.apply(plan.clone()).await.map_err(|error| format!("the rerun failed: {error}\n{plan}"))?;

    let end = check_end(world, &intent)
        .await
        .map_err(|failure| format!("{failure:?}\nthe rerun's plan:\n{plan}"))?;
    assert_eq!(end, *expected, "the cloud did not end as in an undisturbed run");
    Ok(())
}

/// Checks the state that a run has just left, and gives it in comparable form.
async fn check_end(world: &World, intent: &Intent) -> TestResult<Contents> {
    world.sim().hold_clock();
    let contents = world.sim().contents();
    let mut problems = violations(world, intent);
    problems.extend(
        contents.clusters.iter().flat_map(unsettled).map(|what| format!("the run returned while {what}")),
    );
    let plan = intent.plan(&intent.fleet(world)).await?;
    problems.extend((!plan.is_empty()).then(|| format!("the next plan is not empty:\n{plan}")));
    if problems.is_empty() { Ok(comparable(contents)) } else { Err(problems.join("\n").into()) }
}
