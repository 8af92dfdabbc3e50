//! Replays the requests of real recordings, from `azure/recordings` in the folder that
//! `ANYKUBE_VENDOR_DATA` names.

use std::path::Path;

use serde_json::{Value, json};

use super::{Client, body_of};
use crate::sim::azure::SUBSCRIPTION;
use crate::sim::common::Document;

const RECORDED_SUBSCRIPTION: &str = "/subscriptions/00000000-0000-0000-0000-000000000000";
const LINK: &str = "azure-asyncoperation";

fn exchanges(file: &str) -> Vec<Value> {
    let folder = std::env::var_os("ANYKUBE_VENDOR_DATA").expect("set ANYKUBE_VENDOR_DATA");
    let text = std::fs::read_to_string(Path::new(&folder).join("azure/recordings").join(file));
    let own = format!("/subscriptions/{SUBSCRIPTION}");
    let text = text.unwrap().replace(RECORDED_SUBSCRIPTION, &own);
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Gives the subscription what the recorded one had.
fn prepare(client: &mut Client, exchanges: &[Value], versions: &[&str]) {
    client.sim.offer_only_versions(versions);
    for name in ["Standard_DS2_v2", "Standard_D2s_v3"] {
        client.sim.offer_machine_type(name, 2);
    }
    for exchange in exchanges {
        let below = exchange["request"]["url"]
            .text()
            .split_once("/resourceGroups/");
        if let Some((group, _)) = below.and_then(|(_, rest)| rest.split_once('/')) {
            client.sim.add_group(group);
        }
    }
}

/// An operation's final status. What comes before is free text, and differs from run to run.
fn final_status(body: &Value) -> Option<&str> {
    let status = body["status"].as_str();
    status.filter(|status| ["Succeeded", "Failed", "Canceled"].contains(status))
}

/// The state of a cluster or a pool, by its properties.
fn state(properties: &Value) -> Value {
    let mut found = json!({});
    for name in [
        "count",
        "currentKubernetesVersion",
        "currentOrchestratorVersion",
        "kubernetesVersion",
        "mode",
        "name",
        "orchestratorVersion",
        "powerState",
        "provisioningState",
    ] {
        found[name] = properties[name].clone();
    }
    found["labels"] = properties["nodeLabels"]
        .fields()
        .map(|pair| json!(pair))
        .collect();
    found["addons"] = properties["addonProfiles"]
        .fields()
        .map(|(name, _)| json!(name))
        .collect();
    found["pools"] = properties["agentPoolProfiles"]
        .items()
        .iter()
        .map(state)
        .collect();
    found
}

/// What must be the same in a real reply and ours.
fn summary(status: &Value, headers: &Value, body: &Value) -> Value {
    let listed: Value = body["value"]
        .items()
        .iter()
        .map(|it| state(&it["properties"]))
        .collect();
    let is_operation = body["status"].is_string();
    json!({
        "status": status,
        "has a link": headers[LINK].is_string(),
        "has a location": headers["location"].is_string(),
        "has an entity tag": body["eTag"].is_string() || body["properties"]["eTag"].is_string(),
        "state": state(&body["properties"]),
        "tier": body["sku"]["tier"],
        "listed": listed,
        "kubeconfig": body["kubeconfigs"][0]["name"],
        "operation": is_operation.then(|| final_status(body).unwrap_or("running")),
        "its error": is_operation.then(|| body["error"]["code"].clone()),
    })
}

fn replay(client: &mut Client, exchanges: &[Value]) {
    assert!(!exchanges.is_empty());
    let mut link = String::new();
    for (index, exchange) in exchanges.iter().enumerate() {
        let request = &exchange["request"];
        let real = &exchange["response"];
        let mut url = request["url"].text();
        // The recorded clients run one operation at a time.
        if url.contains("/operations/") {
            url = &link;
        }
        if final_status(&real["body"]).is_some() {
            client.pass(1.0);
        }
        let method = request["method"].text();
        let reply = client.send(&format!("{method} {url}"), &request["body"]);

        assert_eq!(
            summary(
                &json!(reply.status),
                &json!(reply.headers),
                &body_of(&reply)
            ),
            summary(&real["status"], &real["headers"], &real["body"]),
            "line {}: {}",
            index + 1,
            reply.body
        );
        if let Some(next) = reply.headers.get(LINK) {
            link.clone_from(next);
        }
    }
}

#[test]
#[ignore = "needs the vendor's recordings in ANYKUBE_VENDOR_DATA"]
fn a_real_clusters_life_goes_the_same_way() {
    let exchanges = exchanges("cluster-life.jsonl");
    let mut client = Client::new(|switches| switches.deletions_have_a_stray_error = false);
    prepare(&mut client, &exchanges, &["1.33.6"]);
    replay(&mut client, &exchanges);
}

#[test]
#[ignore = "needs the vendor's recordings in ANYKUBE_VENDOR_DATA"]
fn a_real_pools_life_goes_the_same_way() {
    let exchanges = exchanges("pool-life.jsonl");
    let mut client = Client::new(|switches| switches.gives_etags = false);
    prepare(&mut client, &exchanges, &["1.33.5"]);
    // The recording begins with a read of a cluster that exists.
    let mut cluster = exchanges[0]["response"]["body"].clone();
    cluster["properties"].discard(&["servicePrincipalProfile"]);
    client.finish(
        &format!("PUT {}", exchanges[0]["request"]["url"].text()),
        &cluster,
    );
    replay(&mut client, &exchanges);
}

#[test]
#[ignore = "needs the vendor's recordings in ANYKUBE_VENDOR_DATA"]
fn a_real_upgrade_goes_the_same_way() {
    let exchanges = exchanges("upgrade.jsonl");
    let mut client = Client::new(|switches| switches.gives_etags = false);
    prepare(&mut client, &exchanges, &["1.26.3", "1.27.1"]);
    replay(&mut client, &exchanges);
}
