use anykube_core::ErrorKind::*;
use anykube_core::Retry;
use anykube_http::StatusCode;
use serde_json::json;

use super::*;

fn reply(status: u16, body: &Value) -> Response {
    Response::new(StatusCode::from_u16(status).unwrap(), body.to_string())
}

/// Both shapes must give the same error.
fn error(status: u16, code: &str, message: &str) -> Error {
    let bare = json!({"code": code, "message": message, "details": null, "subcode": ""});
    let wrapped = classify(&reply(status, &json!({"error": bare})));
    assert_eq!(classify(&reply(status, &bare)), wrapped);
    wrapped.unwrap()
}

#[test]
fn the_code_counts_before_the_status() {
    for (status, code, kind) in [
        (404, "ResourceNotFound", NotFound),
        (404, "NotFound", NotFound),
        (404, "ParentResourceNotFound", NotFound),
        (404, "ResourceGroupNotFound", NotFound),
        (404, "SubscriptionNotFound", Invalid),
        (404, "InvalidResourceType", Transport),
        (404, "", Transport),
        (400, "NotFound", Invalid),
        (401, "ExpiredAuthenticationToken", Auth),
        (403, "LinkedAuthorizationFailed", Permission),
        (400, "RequestDisallowedByPolicy", Permission),
        (409, "EtagMismatch", Busy),
        (409, "MissingSubscriptionRegistration", Invalid),
        (412, "PreconditionFailed", Busy),
        (412, "QuotaExceeded", Quota),
        (400, "ErrCode_InsufficientVCPUQuota", Quota),
        (400, "ManagedClusterCountExceedsQuotaLimit", Quota),
        (400, "K8sVersionNotSupported", Invalid),
        (429, "Throttled", Throttled),
        (429, "QuotaExceeded", Throttled),
        (500, "NotFound", Transport),
    ] {
        let error = error(status, code, "why");
        assert_eq!(error.kind(), kind, "{status} {code}");
        assert_eq!(is_precondition(&error), code == "PreconditionFailed");
        assert_eq!(is_missing_group(&error), code == "ResourceGroupNotFound");
        assert_eq!(error.retry() == Retry::MayHaveTakenEffect, status == 500);
    }
    assert!(is_precondition(&error(412, "", "")));
}

#[test]
fn only_work_that_will_end_makes_a_refusal_busy() {
    for (message, kind) in [
        ("there's an in progress update node pool operation", Busy),
        ("Another operation is In-Progress", Busy),
        (
            "in Provisioning State(Updating) and Power State(Running)",
            Busy,
        ),
        (
            "in Provisioning State(Succeeded) and Power State(Stopped)",
            Invalid,
        ),
        ("the cluster is not currently running", Invalid),
        ("a deletion was issued", Invalid),
    ] {
        let error = error(409, "OperationNotAllowed", message);
        assert_eq!(error.kind(), kind, "{message}");
    }
}

#[test]
fn a_job_is_unknown_on_any_404_but_that_of_the_subscription() {
    let kind = |code: &str| {
        let error = classify_for_job(&reply(404, &json!({"code": code})));
        error.unwrap().kind()
    };
    assert_eq!(kind("SomeNewCode"), NotFound);
    assert_eq!(kind("SubscriptionNotFound"), Invalid);
}

#[test]
fn a_failed_operation_names_each_cause_once_on_one_line() {
    let error = of_operation(&json!({
        "code": "UpgradeFailed",
        "message": "The upgrade failed:\n  drain failed",
        "details": [
            {"message": "drain failed", "details": [{"message": "a budget blocks it"}]},
            {"message": "one node is left"},
        ],
    }));
    assert_eq!(error.kind(), Failed);
    assert_eq!(
        error.to_string(),
        "The upgrade failed: drain failed; a budget blocks it; one node is left (UpgradeFailed)"
    );
    assert!(of_operation(&Value::Null).message().contains("no reason"));
}

#[test]
fn a_refused_login_keeps_its_number_and_an_outage_is_no_refusal() {
    let body = json!({
        "error": "invalid_client",
        "error_description": "AADSTS1: Wrong.\r\nTrace ID: 2",
    });
    let error = classify_for_login(&reply(400, &body)).unwrap();
    assert_eq!(error.kind(), Auth);
    assert_eq!(error.to_string(), "AADSTS1: Wrong. (invalid_client)");
    let outage = classify_for_login(&reply(503, &body)).unwrap();
    assert_eq!(outage.kind(), Transport);
}
