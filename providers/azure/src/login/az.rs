//! The login of az. Its token cache is its own affair, so it is asked for each token.

use std::time::Duration;

use anykube_core::provider::async_trait;
use anykube_core::{Environment, Result, SecretString};
use anykube_http::{Endpoint, Issuer, Program, Transport};
use serde::Deserialize;
use serde_json::Value;

use super::{auth, ending_at};
use crate::AccessToken;

const PROGRAM: &str = if cfg!(windows) { "az.cmd" } else { "az" };
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Az {
    program: Program,
    command: String,
    user: String,
}

#[derive(Deserialize)]
struct Printed {
    #[serde(rename = "accessToken")]
    access_token: SecretString,
    /// Old releases give only a local time, without its zone.
    #[serde(default)]
    expires_on: Value,
}

impl Az {
    pub(super) fn new(
        env: Environment,
        user: String,
        subscription: &str,
        manager: &Endpoint,
    ) -> Result<Self> {
        let unusable = || auth("the endpoint cannot be passed to az");
        let resource = manager.to_string();
        let resource = shlex::try_quote(&resource).map_err(|_| unusable())?;
        let command = format!(
            "{PROGRAM} account get-access-token --subscription {subscription} --resource \
             {resource} --output json"
        );
        Ok(Self {
            program: Program::new(&command, env).ok_or_else(unusable)?,
            command,
            user,
        })
    }
}

#[async_trait]
impl Issuer<AccessToken> for Az {
    async fn issue(&self, _: &Transport) -> Result<(AccessToken, Duration)> {
        let failure = |problem: &str| {
            let command = &self.command;
            auth(problem).with_hint(format!("run `az login`, or `{command}` to see why"))
        };
        let output = self.program.output(TIME_LIMIT).await;
        let output = output.map_err(|error| failure(error.message()))?;
        match serde_json::from_slice::<Printed>(&output) {
            Ok(printed) => Ok(ending_at(printed.access_token, &printed.expires_on)),
            Err(_) => Err(failure("it printed something else")),
        }
    }

    fn failure(&self) -> String {
        "az gave no token".into()
    }

    fn identity(&self) -> Option<String> {
        Some(format!("{}\0{}", self.user, self.program.identity()))
    }
}

/// A script stands in for az. Nothing is sent.
#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use anykube_core::{Account, ErrorKind, Timestamp, Timing};
    use anykube_http::Network;

    use super::*;

    /// `az` is a link to the shell, which takes `account` for the script to run, and finds that on
    /// the path too. A script that was made executable just now could still be open for writing in
    /// another test's child, and would then not start.
    async fn issue(script: &str) -> Result<(AccessToken, Duration)> {
        let folder = tempfile::tempdir().unwrap();
        symlink("/bin/bash", folder.path().join("az")).unwrap();
        fs::write(folder.path().join("account"), script).unwrap();
        let variables = [("PATH", folder.path().to_str().unwrap()), ("MINE", "yes")];
        let network = Network::default();
        let manager = Endpoint::parse("http://127.0.0.1:1", "URL", &network)?;
        let az = Az::new(variables.into_iter().collect(), "me".into(), "1", &manager)?;
        let account = Account::new("test", "", "", None);
        az.issue(&Transport::new(&account, network, Timing::default())?)
            .await
    }

    #[tokio::test]
    async fn az_gets_the_subscription_and_only_the_connections_variables() {
        let end = Timestamp::now().as_second() + 7200;
        let script = format!(
            r#"printf '{{"accessToken": "%s", "expires_on": {end}}}' "$* $MINE$CARGO_PKG_NAME""#
        );
        let (token, lifetime) = issue(&script).await.unwrap();
        assert_eq!(
            token.expose(),
            "get-access-token --subscription 1 --resource http://127.0.0.1:1 --output json yes"
        );
        assert!(lifetime > Duration::from_hours(1));
    }

    #[tokio::test]
    async fn nothing_that_a_failing_az_prints_is_shown() {
        for script in ["echo s3cret; echo s3cret >&2; exit 1", "echo s3cret"] {
            let error = issue(script).await.unwrap_err();
            let text = error.to_string();
            assert_eq!(error.kind(), ErrorKind::Auth);
            assert!(
                text.contains("`az login`") && !text.contains("s3cret"),
                "{text}"
            );
        }
    }
}
