//! Clusters, pools and their operations.

use serde_json::{Value, json};

use super::{Client, body_of, cluster_body};
use crate::sim::Simulation;

const BATCH: &str = "PUT C/agentPools/batch";

fn pool(properties: Value) -> Value {
    let mut body = json!({});
    body["properties"] = properties;
    body
}

fn user_pool() -> Value {
    pool(json!({"mode": "User", "count": 1, "vmSize": "Standard_D2s_v5"}))
}

fn update(properties: Value) -> Value {
    let mut body = cluster_body();
    body["properties"] = properties;
    body
}

#[test]
fn conditions_guard_a_put() {
    let mut client = Client::new(|_| {});
    let put = |client: &mut Client, name: &str, value: &str| {
        client
            .send_with("PUT C", &[(name, value)], &cluster_body())
            .status
    };
    assert_eq!(put(&mut client, "if-match", "*"), 412);
    assert_eq!(put(&mut client, "if-none-match", "*"), 201);
    assert_eq!(put(&mut client, "if-none-match", "*"), 412);
    client.pass(1.0);

    let quoted = client.read("C")["eTag"].to_string();
    assert_eq!(put(&mut client, "if-match", &quoted), 200);
    client.pass(1.0);
    assert_eq!(put(&mut client, "if-match", &quoted), 412);
}

#[test]
fn a_cluster_that_is_sent_back_as_read_stays_as_it_is() {
    let mut client = Client::with_cluster();
    let before = client.sim.contents(&client.context);
    let mut read = client.read("C");
    client.refused("PUT C", &read, 400, "servicePrincipalProfile");

    read["properties"]["servicePrincipalProfile"] = Value::Null;
    client.finish("PUT C", &read);

    assert_eq!(client.sim.contents(&client.context), before);
}

#[test]
fn omitted_fields_stay_but_omitted_tags_go() {
    let mut client = Client::with_cluster();
    client.finish(
        "PUT C",
        &json!({"location": "East US", "sku": {"tier": "standard"}}),
    );

    let read = client.read("C");
    assert_eq!(read["sku"]["tier"], "Standard");
    assert_eq!(read["properties"]["dnsPrefix"], "prod");
    assert_eq!(read["tags"], Value::Null);
    assert_eq!(client.web().ready_nodes, 2);
    client.refused("PUT C", &update(json!({"dnsPrefx": "a"})), 400, "dnsPrefx");
    let renamed = update(json!({"dnsPrefix": "other"}));
    client.refused("PUT C", &renamed, 400, "PropertyChangeNotAllowed");
}

#[test]
fn a_reply_leads_the_work_and_reads_lag_behind_it() {
    let mut client = Client::with_cluster();
    let started = client.accepted("PUT P", &pool(json!({"count": 5})));

    assert_eq!(body_of(&started)["properties"]["count"], 5);
    assert_eq!(client.read("P")["properties"]["count"], 2);
    client.pass(0.25);
    assert_eq!(
        client.read("P")["properties"]["provisioningState"],
        "Scaling"
    );
    assert_eq!(client.web().ready_nodes, 2);
    client.pass(0.25);
    assert_eq!(client.web().ready_nodes, 5);
}

#[test]
fn only_other_pools_and_deletions_pass_work_on_a_pool() {
    let mut client = Client::with_cluster();
    let started = client.accepted("PUT P", &pool(json!({"count": 3})));

    client.refused("PUT P", &pool(json!({})), 409, "in progress");
    client.refused("PATCH C", &json!({"tags": {}}), 409, "in progress");
    client.accepted(BATCH, &user_pool());
    client.accepted("DELETE C", &Value::Null);

    let code = client.operation(&started)["error"]["code"].clone();
    assert_eq!(code, "AKSOperationPreemptedByDelete");
    client.refused("PUT P", &pool(json!({})), 409, "deletion was issued");
    client.pass(0.5);
    client.refused("GET C", &Value::Null, 404, "NotFound");
    assert_eq!(client.send("DELETE C", &Value::Null).status, 204);
}

#[test]
fn a_failure_keeps_its_change_until_a_put_repairs_it() {
    let mut client = Client::with_cluster();
    client.sim.stock_out(true);
    for body in [pool(json!({"count": 5})), pool(json!({}))] {
        assert_eq!(client.finish("PUT P", &body)["status"], "Failed");
    }
    let web = client.web();
    assert_eq!((web.count, web.ready_nodes), (5, 2));

    client.sim.stock_out(false);
    assert_eq!(
        client.finish("PUT P", &pool(json!({})))["status"],
        "Succeeded"
    );
    assert_eq!(client.web().ready_nodes, 5);
}

#[test]
fn a_system_pool_always_remains() {
    let mut client = Client::with_cluster();
    client.finish(BATCH, &user_pool());
    client.refused("DELETE P", &Value::Null, 400, "at least one system");
    client.refused(
        "PUT P",
        &pool(json!({"mode": "User"})),
        400,
        "at least one system",
    );

    client.finish(BATCH, &pool(json!({"mode": "System"})));
    client.finish("DELETE P", &Value::Null);
    client.refused("GET P", &Value::Null, 404, "NotFound");
}

#[test]
fn versions_rise_a_minor_at_a_time_and_pools_never_lead() {
    let mut client = Client::with_cluster();
    let to = |version: &str| update(json!({"kubernetesVersion": version}));
    let newer_nodes = pool(json!({"orchestratorVersion": "1.34.7"}));
    for version in ["1.35.5", "1.33.5"] {
        client.refused("PUT C", &to(version), 400, "is not allowed");
    }
    client.refused("PUT P", &newer_nodes, 400, "would lead");

    client.finish("PUT C", &to("1.34"));
    assert_eq!(client.web().version.unwrap(), "1.33.8");
    client.finish("PUT P", &newer_nodes);
    client.sim.offer_only_versions(&["1.36.1"]);
    client.refused("PUT C", &to("1.36.1"), 400, "cannot be upgraded alone");
}

#[test]
fn the_autoscaler_follows_new_bounds_after_the_operation() {
    let mut client = Client::with_cluster();
    let bounds = json!({"enableAutoScaling": true, "minCount": 4, "maxCount": 6, "count": 2});
    client.accepted("PUT P", &pool(bounds));

    client.pass(0.5);
    assert_eq!(client.web().count, 2);
    client.pass(0.5);
    assert_eq!(client.web().ready_nodes, 4);
}

#[test]
fn a_stopped_cluster_reads_no_nodes_and_takes_no_change() {
    let mut client = Client::with_cluster();
    client.finish("POST C/stop", &Value::Null);

    assert_eq!(client.read("P")["properties"]["count"], 0);
    client.refused("POST C/stop", &Value::Null, 400, "not currently running");
    client.refused(BATCH, &user_pool(), 400, "not currently running");
    client.finish("POST C/start", &Value::Null);
    assert_eq!(client.read("P")["properties"]["count"], 2);
}

#[test]
fn a_maintenance_window_is_a_resource_of_its_own() {
    const PUT: &str = "PUT C/maintenanceConfigurations/aksManagedAutoUpgradeSchedule";
    let mut client = Client::with_cluster();
    let window = |hours: u32| {
        let schedule = json!({"daily": {"intervalDays": 1}});
        let window = json!({"schedule": schedule, "startTime": "02:00", "durationHours": hours});
        json!({"properties": {"maintenanceWindow": window}})
    };
    client.refused(PUT, &window(1), 400, "4 to 24");
    client.accepted(PUT, &window(4));

    let listed = client.read("C/maintenanceConfigurations");
    assert_eq!(
        listed["value"][0]["properties"]["maintenanceWindow"]["durationHours"],
        4
    );
}
