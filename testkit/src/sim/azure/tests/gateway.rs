//! Logins, pages and rate limits.

use serde_json::{Value, json};

use super::{Client, HOST, body_of};
use crate::sim::azure::logins::ASSERTION_TYPE;
use crate::sim::azure::{CLIENT_ID, CLIENT_SECRET, FEDERATED_TOKEN, Proof, TENANT};
use crate::sim::common::{Document, signing_key};
use crate::sim::{Reply, SeedCluster, Simulation};

const LIST: &str = "GET N/managedClusters";

/// Asks for a token, which the client then sends.
fn log_in(client: &mut Client, resource: &str, proof: &str) -> Reply {
    let form = format!(
        "grant_type=client_credentials&client_id={CLIENT_ID}&scope={resource}/.default&{proof}"
    );
    let headers = [("content-type", "application/x-www-form-urlencoded")];
    let call = format!("POST /{TENANT}/oauth2/v2.0/token");
    let reply = client.send_with(&call, &headers, &json!(form));
    client.token = body_of(&reply)["access_token"].text().into();
    reply
}

fn assertion(text: &str) -> String {
    format!("client_assertion_type={ASSERTION_TYPE}&client_assertion={text}")
}

#[test]
fn a_token_needs_a_proof_and_serves_one_resource_until_it_expires() {
    let mut client = Client::new(|_| {});
    let own = format!("http://{HOST}");
    let secret = format!("client_secret={CLIENT_SECRET}");
    let unregistered = signing_key::sign(&json!({"alg": "RS256"}), &json!({"iss": CLIENT_ID}));
    for wrong in ["client_secret=wrong".to_owned(), assertion(&unregistered)] {
        assert_eq!(log_in(&mut client, &own, &wrong).status, 401);
    }
    log_in(&mut client, "https://vault.example", &secret);
    client.refused(LIST, &Value::Null, 401, "Audience");

    for (sent, proof) in [
        (secret, Proof::Secret),
        (assertion(FEDERATED_TOKEN), Proof::Federated),
    ] {
        log_in(&mut client, &own, &sent);
        client.accepted(LIST, &Value::Null);
        assert_eq!(client.sim.last_proof(), Some(proof));
    }
    client.sim.expire_tokens();
    client.refused(LIST, &Value::Null, 401, "Expired");
}

#[test]
fn uneven_pages_begin_empty_and_overlap() {
    let mut client = Client::new(|switches| switches.uneven_pages = true);
    client.context.settings.page_limit = Some(2);
    for name in ["a", "b", "c"] {
        client.sim.seed(&SeedCluster::new(name), &client.context);
    }

    let mut pages = Vec::new();
    let mut next = Some("N/managedClusters".to_owned());
    while let Some(link) = next {
        let page = client.read(&link);
        let names = page["value"].items().iter().map(|it| it["name"].text());
        pages.push(names.collect::<String>());
        next = page["nextLink"].as_str().map(String::from);
    }
    assert_eq!(pages, ["", "ab", "bc"]);
}

#[test]
fn an_operations_url_needs_its_signature() {
    let mut client = Client::with_cluster();
    let started = client.accepted("POST C/stop", &Value::Null);
    let (unsigned, _) = started.headers["azure-asyncoperation"]
        .split_once('&')
        .unwrap();
    client.refused(&format!("GET {unsigned}"), &Value::Null, 400, "signature");

    let result = format!("GET {}", started.headers["location"]);
    assert_eq!(client.send(&result, &Value::Null).status, 202);
    client.pass(0.5);
    assert_eq!(client.send(&result, &Value::Null).status, 204);
}

#[test]
fn a_clusters_bucket_holds_sixty_reads() {
    let mut client = Client::with_cluster();
    client.sim.set_documented_buckets(true);
    for _ in 0..60 {
        client.read("C");
    }

    let reply = client.send("GET C", &Value::Null);
    assert_eq!(
        (reply.status, reply.headers["retry-after"].as_str()),
        (429, "1")
    );
    client.read("P");
    assert_eq!(client.sim.throttled_calls(), 1);
}
