//! The rights that the manual asks for.

use anykube_core::provider::yaml;
use anykube_kubernetes::NodeCheck;
use anykube_testkit::sim::common::Document;
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;
use serde_json::Value;

use crate::checking::set_dns;
use crate::run::Run;
use crate::scene::{BUDGET, SHORT_LIMIT, Scene};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/draining.md");

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        the_rights_in_the_manual_suffice,
        a_user_without_rights_deletes_no_pool,
    ]
}

fn roles_in_the_manual() -> TestResult<Vec<Value>> {
    let page = std::fs::read_to_string(PAGE)?;
    let mut roles = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        if !block.contains("kind: ClusterRole") {
            continue;
        }
        let (_language, text) = block.split_once('\n').ok_or("a block has one line")?;
        for document in text.split("\n---\n") {
            roles.push(yaml::from_str::<Value>(document)?);
        }
    }
    roles.retain(|object| object["kind"] == "ClusterRole");
    assert!(!roles.is_empty(), "the page has no ClusterRole");
    Ok(roles)
}

async fn the_rights_in_the_manual_suffice(scene: &Scene) -> TestResult {
    let roles = roles_in_the_manual()?;
    let mut names = Vec::new();
    for role in &roles {
        scene.server.apply(role).await?;
        names.push(role["metadata"]["name"].text());
    }
    scene.cluster.limit_rights(&names).await?;
    scene.run_held_pod("api-1", &scene.main.nodes[0]).await?;
    set_dns(scene, 2).await?;

    let mut run = Run::apply(scene.replacing().gate(NodeCheck::default()));
    run.until_it_says(&["api-1", BUDGET]).await?;
    scene.allow_evictions(1).await?;
    run.end().await?;

    let mut denied = scene.assert_drained(&scene.main, &["api-1"]).await?;
    denied.retain(|request| request.status == 403);
    assert!(denied.is_empty(), "{denied:#?}");
    Ok(())
}

async fn a_user_without_rights_deletes_no_pool(scene: &Scene) -> TestResult {
    scene.cluster.limit_rights(&[]).await?;

    let fleet = scene.replacing().timeout(SHORT_LIMIT);
    Run::apply(fleet).failure().await?;

    scene.assert_untouched(&scene.main);
    let requests = scene.server.take_requests()?;
    assert!(requests.iter().any(|request| request.status == 403));
    Ok(())
}
