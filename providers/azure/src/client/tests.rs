//! Every server here is on loopback, and every token is a dummy.

use anykube_core::ErrorKind;
use serde_json::json;
use wiremock::matchers::{method, path, query_param, query_param_is_missing};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::*;
use crate::{Azure, Credentials};

const OURS: &str = "aaaaaaaa-0000-0000-0000-000000000001";
const AKS: &str = "Microsoft.ContainerService";
const SIGNED: &str = "api-version=2025-03-01&t=639&s=s3cret+sign%2Fture==";

fn client(url: &str) -> Client {
    let builder = Azure::builder(OURS.to_uppercase(), Credentials::access_token("dummy"));
    builder.endpoint(url).build().unwrap().client
}

fn job_path() -> String {
    format!("/subscriptions/{OURS}/providers/{AKS}/locations/eastus/operations/1")
}

fn cluster(client: &Client, method: Method, name: &str) -> Request {
    let group = ["resourceGroups", "g", "providers", AKS];
    let segments = [&group[..], &["managedClusters", name]].concat();
    client.request("test", method, &segments)
}

fn id(item: &Value) -> String {
    item.to_string()
}

#[test]
fn each_service_has_its_version_and_each_segment_is_escaped() {
    let client = client("http://127.0.0.1:1");
    for (segments, expected) in [
        (&["locations"][..], "locations?api-version=2022-12-01"),
        (
            &["providers", "Microsoft.Compute", "skus"][..],
            "providers/Microsoft.Compute/skus?api-version=2021-07-01",
        ),
        (
            &["resourceGroups", "a/b?", "providers"][..],
            "resourceGroups/a%2Fb%3F/providers?api-version=2026-06-01",
        ),
    ] {
        let target = client.request("test", Method::GET, segments).target();
        assert_eq!(target, format!("/subscriptions/{OURS}/{expected}"));
    }
}

/// This only computes addresses.
#[test]
fn a_link_loses_its_host_and_keeps_its_query_as_it_is_spelt() {
    let client = client("http://127.0.0.1:1");
    let target = format!("{}?{SIGNED}", job_path());
    let link = client.link(&format!("https://a.test{target}")).unwrap();
    assert_eq!(json!(link), json!(target));
    assert!(!format!("{link:?}").contains("s3cret"));

    let forged = serde_json::from_value(json!(format!("//a.test{target}"))).unwrap();
    for link in [link, forged] {
        let request = client.follow("test", &link).unwrap();
        assert_eq!(request.endpoint().to_string(), "http://127.0.0.1:1");
        assert_eq!(request.target(), target);
    }
}

#[test]
fn a_link_out_of_the_subscription_is_refused_without_being_quoted() {
    let client = client("http://127.0.0.1:1");
    for path in [
        "/subscriptions/other/locations".to_owned(),
        format!("/subscriptions/{OURS}0/locations"),
        format!("/subscriptions/{OURS}/../other/locations"),
        format!("/subscriptions/{OURS}/%2e%2e/other/locations"),
        format!("/subscriptions/{OURS}/..%2Fother/locations"),
        format!("/subscriptions/other/subscriptions/{OURS}/locations"),
        "/tenants".to_owned(),
    ] {
        let url = format!("{path}?{SIGNED}");
        let error = client.link(&url).unwrap_err();
        assert!(!error.to_string().contains("s3cret"), "{error}");
        let stored: Link = serde_json::from_value(json!(url)).unwrap();
        assert_eq!(client.follow("test", &stored).unwrap_err(), error);
    }
}

#[tokio::test]
async fn a_signature_that_an_error_repeats_is_blanked() {
    let server = MockServer::start().await;
    let body = json!({"code": "Invalid", "message": format!("bad {SIGNED}, s3cret sign/ture==")});
    let reply = ResponseTemplate::new(400).set_body_json(body);
    Mock::given(method("GET"))
        .respond_with(reply)
        .mount(&server)
        .await;
    let client = client(&server.uri());
    let link = client.link(&format!("{}?{SIGNED}", job_path())).unwrap();
    let request = client.follow("test", &link).unwrap();
    let error = client.json::<Value>(None, request).await.unwrap_err();
    assert_eq!(error.message(), "bad (hidden), (hidden)");
}

#[tokio::test]
async fn a_write_with_a_foreign_job_is_still_accepted() {
    let server = MockServer::start().await;
    let foreign = "/subscriptions/other/operations/1".to_owned();
    for (verb, job) in [("PUT", job_path()), ("DELETE", foreign)] {
        let url = format!("{}{job}", server.uri());
        let reply = ResponseTemplate::new(202).insert_header("Azure-AsyncOperation", url);
        Mock::given(method(verb))
            .respond_with(reply)
            .mount(&server)
            .await;
    }
    let client = client(&server.uri());
    for (verb, has_job) in [(Method::PUT, true), (Method::DELETE, false)] {
        let accepted = client.write(None, cluster(&client, verb, "a")).await;
        assert_eq!(accepted.unwrap().job.is_some(), has_job);
    }
}

#[tokio::test]
async fn a_listing_goes_on_past_an_empty_page_and_drops_repeats() {
    let server = MockServer::start().await;
    let next = |page: u8| {
        format!(
            "{}/subscriptions/{OURS}/locations?page={page}",
            server.uri()
        )
    };
    let page = |body: Value| ResponseTemplate::new(200).set_body_json(body);
    Mock::given(query_param_is_missing("page"))
        .respond_with(page(json!({"value": [1, 2], "nextLink": next(2)})))
        .mount(&server)
        .await;
    for (number, body) in [
        ("2", json!({"value": null, "nextLink": next(3)})),
        ("3", json!({"value": [2, 3], "nextLink": null})),
    ] {
        let mock = Mock::given(query_param("page", number));
        mock.respond_with(page(body)).mount(&server).await;
    }
    let client = client(&server.uri());
    let first = client.request("test", Method::GET, &["locations"]);
    assert_eq!(client.pages(None, first, id).await.unwrap(), [1, 2, 3]);
    assert!(serde_json::from_str::<Page<Value>>("{}").is_err());
}

#[tokio::test]
async fn a_throttled_cluster_holds_up_no_other() {
    let server = MockServer::start().await;
    let client = client(&server.uri()).supervised_copy();
    let busy = cluster(&client, Method::PUT, "busy");
    Mock::given(path(busy.encoded_path()))
        .respond_with(ResponseTemplate::new(429).insert_header("Retry-After", "600"))
        .expect(1)
        .mount(&server)
        .await;
    Mock::given(method("PUT"))
        .respond_with(ResponseTemplate::new(200))
        .expect(1)
        .mount(&server)
        .await;

    for name in ["busy", "BUSY"] {
        let outcome = client
            .write(None, cluster(&client, Method::PUT, name))
            .await;
        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Throttled);
        assert!(error.retry_after() > Some(Duration::from_mins(1)));
    }
    let other = cluster(&client, Method::PUT, "other");
    client.write(None, other).await.unwrap();
}

#[tokio::test]
async fn writes_beyond_a_buckets_burst_are_not_sent() {
    let server = MockServer::start().await;
    Mock::given(method("PUT"))
        .respond_with(ResponseTemplate::new(200))
        .expect(15)
        .mount(&server)
        .await;
    let client = client(&server.uri()).supervised_copy();
    let put = cluster(&client, Method::PUT, "often");
    for _ in 0..15 {
        client.write(None, put.clone()).await.unwrap();
    }
    let error = client.write(None, put).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Throttled);
}
