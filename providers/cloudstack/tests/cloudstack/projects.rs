//! A destroy that looks in the wrong project.

use anykube_core::{ClusterSpec, DeleteCluster, ErrorKind};
use anykube_testkit::suite::{TestResult, World};
use serde_json::json;

use crate::support::*;

fn in_project(world: &World, project: Option<&str>) -> ClusterSpec {
    let mut spec = world.spec("prod");
    if let Some(project) = project {
        spec = spec.options(options(json!({"project": project})));
    }
    spec
}

pub(crate) async fn a_destroy_that_finds_nothing_names_the_project() -> TestResult {
    let world = World::new(usual());
    let fleet = world.fleet([&in_project(&world, Some("platform-staging"))]);

    let plan = fleet.plan_destroy(&DeleteCluster::default()).await?;

    assert!(plan.is_empty() && plan.to_string().contains("platform-staging"), "{plan}");
    Ok(())
}

pub(crate) async fn destroy_is_refused_while_our_namesake_stands_in_another_project() -> TestResult {
    let staging = Some("platform-staging");
    for (stands, looked) in [(staging, Some("platform")), (staging, None), (None, staging)] {
        let world = World::new(usual());
        world.given(&in_project(&world, stands)).await?;

        let outcome = world.destroy(&world.fleet([&in_project(&world, looked)])).await;

        let error = outcome.err().ok_or(format!("in {looked:?}, a cluster of {stands:?} counts as gone"))?;
        assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
        assert!(error.to_string().contains(stands.unwrap_or("project")), "{error}");
        assert!(world.writes().is_empty());
    }
    Ok(())
}
