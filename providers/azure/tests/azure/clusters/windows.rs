//! Maintenance windows, against scripted replies on loopback.

use anykube_azure::{Azure, ClusterOptions, Credentials, MaintenanceWindow, Weekday};
use anykube_core::{ClusterSpec, Fleet};
use anykube_testkit::sim::azure::SUBSCRIPTION;
use anykube_testkit::suite::TestResult;
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

const NAME: &str = "aksManagedAutoUpgradeSchedule";

/// Serves one cluster, and keeps the window that is put under it.
async fn serve() -> MockServer {
    let group = format!("/subscriptions/{SUBSCRIPTION}/resourcegroups/shop");
    let cluster = json!({
        "id": format!("{group}/providers/Microsoft.ContainerService/managedClusters/prod"),
        "name": "prod",
        "location": "eastus",
        "tags": {"anykube-owner": "platform"},
        "properties": {"provisioningState": "Succeeded", "currentKubernetesVersion": "1.35.5"},
    });
    let windows = std::sync::Mutex::new(Vec::new());
    let respond = move |request: &Request| {
        let mut windows = windows.lock().unwrap();
        let body = match request.url.path().rsplit('/').next().unwrap() {
            "managedClusters" => json!({"value": [cluster]}),
            "prod" => cluster.clone(),
            "maintenanceConfigurations" => json!({"value": *windows}),
            NAME => {
                let mut window: Value = request.body_json().unwrap();
                window["name"] = NAME.into();
                windows.push(window.clone());
                window
            }
            _ => return ResponseTemplate::new(403),
        };
        ResponseTemplate::new(200).set_body_json(body)
    };
    let server = MockServer::start().await;
    Mock::given(any())
        .respond_with(respond)
        .mount(&server)
        .await;
    server
}

pub(crate) async fn a_window_is_written_to_its_own_resource_and_reads_back() -> TestResult {
    let server = serve().await;
    let builder = Azure::builder(SUBSCRIPTION, Credentials::access_token("dummy"));
    let window = MaintenanceWindow::default()
        .interval_weeks(2_u32)
        .day_of_week(Weekday::Sunday)
        .start_time("02:00")
        .duration_hours(4_u32);
    let options = ClusterOptions::default()
        .resource_group("shop")
        .auto_upgrade_window(window);
    let spec = ClusterSpec::new("prod", "eastus", "1.35".parse()?).options(options);
    let fleet = Fleet::new("platform").cluster(builder.endpoint(server.uri()).build()?, spec);

    fleet.apply(fleet.plan().await?).await?;

    assert!(fleet.plan().await?.is_empty());
    let mut writes = server.received_requests().await.unwrap();
    writes.retain(|request| request.method != "GET");
    let expected = json!({"properties": {"maintenanceWindow": {
        "schedule": {"weekly": {"intervalWeeks": 2, "dayOfWeek": "Sunday"}},
        "startTime": "02:00",
        "durationHours": 4,
    }}});
    assert_eq!(writes.len(), 1);
    assert_eq!(writes[0].body_json::<Value>()?, expected);
    Ok(())
}
