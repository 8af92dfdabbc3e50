//! Ways into a cluster: kubeconfigs and attach scripts.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::call::Input;
use super::errors::{Answer, Failure, busy, ensure};
use super::render::{PRIVATE_ENDPOINT, PUBLIC_ENDPOINT};
use super::schedule::Task;
use super::state::{Account, Cluster};
use super::syntax::check_choice;
use super::work::Target;
use crate::sim::common::{
    Credentials, DateFormat, Document, Kubeconfig, Layout, encoded_pem, real_time_after,
};

const JOIN_TOKEN: &str = "dummy0.simulatedjointoken0123456789";
const CLIENT_KEY: &str = "DummyClientKeyOfTheSimulatedAlibabaCloud";
const USER_ID: &str = "200000000000000001";
const THREE_YEARS_IN_MINUTES: i64 = 3 * 365 * 24 * 60;

pub(super) fn secrets() -> [String; 3] {
    [
        JOIN_TOKEN.into(),
        CLIENT_KEY.into(),
        encoded_pem("RSA PRIVATE KEY", CLIENT_KEY),
    ]
}

/// The cluster in the path, if it has a control plane.
fn serving<'a>(account: &'a Account, input: &Input<'_>) -> Result<&'a Cluster, Failure> {
    let cluster = account.cluster(input.id(0))?;
    let task = cluster.task_on(Target::Cluster);
    let state = task.map_or(cluster.state, Task::activity);
    match state {
        "initial" | "failed" | "deleting" | "delete_failed" => Err(busy(state)),
        _ => Ok(cluster),
    }
}

pub(super) fn kubeconfig(account: &mut Account, input: &Input<'_>) -> Answer {
    let cluster = serving(account, input)?;
    let private = input.query["PrivateIpAddress"].is_on();
    let reachable = private || cluster.settings["endpoint_public_access"].is_on();
    ensure(
        reachable,
        "PrivateIpAddress",
        "the cluster has no public endpoint",
    )?;
    let minutes = input.query["TemporaryDurationMinutes"].as_i64();
    let allowed = minutes.is_none_or(|minutes| (15..=4320).contains(&minutes));
    ensure(
        allowed,
        "TemporaryDurationMinutes",
        "it must be from 15 to 4320",
    )?;

    let lifetime = Duration::from_mins(minutes.unwrap_or(THREE_YEARS_IN_MINUTES).unsigned_abs());
    let expiry = real_time_after(lifetime).unwrap_or(Timestamp::MAX);
    let kubeconfig = Kubeconfig {
        cluster: "kubernetes",
        user: USER_ID,
        context: &format!("{USER_ID}-{}", cluster.id),
        server: if private {
            PRIVATE_ENDPOINT
        } else {
            PUBLIC_ENDPOINT
        },
        authority: &encoded_pem("CERTIFICATE", "DummyAuthorityOfTheSimulatedAlibabaCloud"),
        credentials: Credentials::Certificate {
            certificate: encoded_pem("CERTIFICATE", "DummyClientCertOfTheSimulatedAlibabaClou"),
            key: encoded_pem("RSA PRIVATE KEY", CLIENT_KEY),
        },
    };
    let kubeconfig = kubeconfig.leading_to(input.context.api_access(&cluster.id));
    Ok(json!({
        "config": format!("\n{}", kubeconfig.to_yaml(Layout::ServerFirst)),
        "expiration": DateFormat::RFC_3339.write(expiry),
    }))
}

pub(super) fn revoke_kubeconfig(account: &mut Account, input: &Input<'_>) -> Answer {
    serving(account, input).map(|_| json!({}))
}

/// The reply is a JSON string: the command in double quotes.
pub(super) fn attach_script(account: &mut Account, input: &Input<'_>) -> Answer {
    account.cluster_with_pools(input)?;
    let cluster = serving(account, input)?;
    check_choice(&input.body, "arch", &["amd64", "arm", "arm64"])?;
    let in_future = input.body["expired"]
        .as_i64()
        .is_none_or(|expiry| expiry > Timestamp::now().as_second());
    ensure(in_future, "expired", "it must be a Unix time in the future")?;
    let mut script = format!(
        "curl https://attach.invalid/{}/attach_node.sh | bash -s -- --openapi-token \
         {JOIN_TOKEN} --ess true",
        cluster.version
    );
    if let Some(id) = input.body["nodepool_id"].as_str() {
        script += &format!(" --nodepool-id \"{}\"", cluster.pool(id)?.id);
    }
    Ok(script.into())
}
