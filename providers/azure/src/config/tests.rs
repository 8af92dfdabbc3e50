//! Which source is chosen. These tests build no provider that could reach beyond loopback, and send
//! nothing.

use anykube_core::Cloud;
use serde_json::{Value, json};

use super::*;
use crate::Azure;

type Pairs<'a> = &'a [(&'a str, &'a str)];

const WORK: &str = "aaaaaaaa-0000-0000-0000-000000000001";
const STATE: &str = "aaaaaaaa-0000-0000-0000-000000000002";
const OPT_IN: (&str, &str) = (Connection::MACHINE_IDENTITY, "1");
const IN_WORK: (&str, &str) = ("AZURE_SUBSCRIPTION_ID", WORK);
const SECRET: Pairs<'_> = &[
    ("AZURE_TENANT_ID", "tenant"),
    ("AZURE_CLIENT_ID", "client"),
    ("AZURE_CLIENT_SECRET", "s3cret"),
    IN_WORK,
];
const TERRAFORM: Pairs<'_> = &[
    ("ARM_TENANT_ID", "TENANT"),
    ("ARM_CLIENT_ID", "client"),
    ("ARM_SUBSCRIPTION_ID", WORK),
];

/// What az has saved after `user` logged in.
fn az(user: &str) -> Value {
    let subscription = |id: &str, name: &str, cloud: &str| {
        json!({
            "id": id,
            "name": name,
            "tenantId": "tenant",
            "environmentName": cloud,
            "isDefault": id == WORK,
            "user": {"name": user},
        })
    };
    json!({"subscriptions": [
        subscription(STATE, "State", "AzureUSGovernment"),
        subscription(WORK, "Work", "AzureCloud"),
    ]})
}

fn with<T>(
    az: &Value,
    variables: &[Pairs<'_>],
    profile: Option<&str>,
    action: fn(&Connection) -> Result<T>,
) -> Result<T> {
    let home = tempfile::tempdir().unwrap();
    if !az.is_null() {
        let folder = home.path().join(".azure");
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("azureProfile.json"), format!("\u{feff}{az}")).unwrap();
    }
    let mut all = variables.concat();
    all.push(("HOME", home.path().to_str().unwrap()));
    all.push(("ARM_MSI_ENDPOINT", "http://127.0.0.1:1/token"));
    let mut connection = Connection::new(all);
    connection.profile = profile.map(Into::into);
    action(&connection)
}

fn source(az: &Value, variables: &[Pairs<'_>]) -> Result<String> {
    with(az, variables, None, find).map(|found| found.name)
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let text = outcome.err().unwrap().to_string();
    assert!(text.contains(words) && !text.contains("s3cret"), "{text}");
}

#[test]
fn a_profile_beats_the_variables_which_beat_az_and_the_machine() {
    let az = az("me");
    let found = with(&az, &[SECRET, &[OPT_IN]], Some("state"), find).unwrap();
    assert_eq!(found.name, "the az login of me");
    assert_eq!(found.subscription, STATE);
    assert_eq!(found.cloud, Some(AzureCloud::UsGovernment));

    let chosen = |az: &Value, variables: Pairs<'_>| source(az, &[variables, &[OPT_IN]]).unwrap();
    assert_eq!(chosen(&az, SECRET), "AZURE_CLIENT_SECRET");
    assert_eq!(chosen(&az, &[]), "the az login of me");
    assert!(chosen(&Value::Null, &[IN_WORK]).contains("machine"));
    assert!(chosen(&az, &[IN_WORK, ("ARM_USE_MSI", "true")]).contains("machine"));
    assert!(chosen(&az, &[IN_WORK, ("ARM_USE_CLI", "false")]).contains("machine"));
}

#[test]
fn a_variable_chooses_among_the_subscriptions_of_az() {
    let az = az("me");
    let chosen = |variables: Pairs<'_>| with(&az, &[variables], None, find);
    assert_eq!(chosen(&[]).unwrap().subscription, WORK);
    let state = chosen(&[("ARM_SUBSCRIPTION_ID", STATE)]);
    assert_eq!(state.unwrap().subscription, STATE);
    let unknown = chosen(&[("ARM_SUBSCRIPTION_ID", "s3cret"), OPT_IN]);
    assert_refused(unknown, "az has no subscription");
    assert_refused(with(&az, &[SECRET], Some("play"), find), "\"play\"");
    assert_refused(source(&az, &[&SECRET[..3]]), "no Azure subscription");
}

#[test]
fn az_never_stands_in_for_another_identity_that_the_variables_name() {
    assert_refused(source(&az("me"), &[TERRAFORM]), "another identity");
    assert!(source(&az("client"), &[TERRAFORM]).is_ok());
    for (variable, words) in [
        (("AZURE_TENANT_ID", "other"), "another tenant"),
        (("ARM_ENVIRONMENT", "china"), "another cloud"),
    ] {
        assert_refused(source(&az("me"), &[&[variable]]), words);
    }
}

#[test]
fn a_login_comes_whole_from_one_family_and_the_other_may_not_differ() {
    let secret = ("ARM_CLIENT_SECRET", "s3cret");
    let chosen = |variables: &[Pairs<'_>]| source(&Value::Null, variables);
    assert_eq!(chosen(&[TERRAFORM, &[secret]]).unwrap(), secret.0);
    assert!(chosen(&[SECRET, TERRAFORM, &[secret]]).is_ok());
    assert_refused(chosen(&[&SECRET[..2], &[secret]]), "ARM_TENANT_ID is not");
    for variable in ["ARM_TENANT_ID", "ARM_CLIENT_ID", "ARM_SUBSCRIPTION_ID"] {
        assert_refused(chosen(&[SECRET, &[(variable, "other")]]), "differ");
    }

    let token = ("ARM_OIDC_TOKEN", "s3cret");
    assert_refused(chosen(&[TERRAFORM, &[token]]), "found no credentials");
    let switch = ("ARM_USE_OIDC", "true");
    assert_eq!(chosen(&[TERRAFORM, &[token, switch]]).unwrap(), token.0);
}

#[test]
fn a_source_that_is_named_but_unusable_is_never_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("certificate.pfx");
    std::fs::write(&path, b"\x30\x82\xff s3cret").unwrap();
    for (variable, value, words) in [
        ("ARM_CLIENT_SECRET_FILE_PATH", "s3cret", "cannot be found"),
        ("ARM_CLIENT_CERTIFICATE", "s3cret", "openssl pkcs12"),
        (
            "ARM_CLIENT_CERTIFICATE_PATH",
            path.to_str().unwrap(),
            "openssl pkcs12",
        ),
        ("ARM_ENVIRONMENT", "german", "usgovernment"),
        ("ARM_METADATA_HOSTNAME", "a.test", MANAGER),
    ] {
        let outcome = source(&az("client"), &[TERRAFORM, &[(variable, value)]]);
        assert_refused(outcome, words);
    }
}

#[test]
fn az_needs_the_opt_in_where_it_would_ask_the_machine() {
    let az = az("systemAssignedIdentity");
    assert_refused(source(&az, &[]), Connection::MACHINE_IDENTITY);
    assert!(source(&az, &[&[OPT_IN]]).is_ok());
}

#[test]
fn no_login_leaves_loopback_while_the_endpoint_is_there() {
    let local: Pairs<'_> = &[(MANAGER, "http://127.0.0.1:1")];
    let connect = |az: &Value, more: Pairs<'_>| with(az, &[local, more], None, Azure::connect);
    assert_refused(connect(&az("me"), &[]), "az logs in to the real cloud");
    assert_refused(connect(&Value::Null, SECRET), "is on loopback");
    let named = [("AZURE_SUBSCRIPTION_ID", "s3cret"), OPT_IN];
    assert_refused(connect(&Value::Null, &named), "not a GUID");
}

#[test]
fn a_client_without_a_proof_is_named_even_if_the_folder_of_az_is_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let folder = ("AZURE_CONFIG_DIR", file.path().to_str().unwrap());
    let outcome = source(&Value::Null, &[&SECRET[..2], &[folder]]);
    assert_refused(outcome, "AZURE_CLIENT_ID is set, but no secret");
}
