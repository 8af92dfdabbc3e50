//! Running the program from which a kubeconfig takes its credentials.
//!
//! kube would run it several times, on the runtime's thread, with no time limit, and would quote
//! its output in errors.

use std::time::Duration;

use anykube_core::provider::reply::lenient;
use anykube_core::provider::text::printable;
use anykube_core::{Environment, Error, ErrorKind, ExposeSecret, Result, SecretString};
use anykube_http::Program;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::Access;

lenient! {
    #[serde(rename_all = "camelCase")]
    pub(super) struct Plugin() {
        api_version: String,
        command: String,
        args: Vec<String>,
        env: Vec<Value>,
        provide_cluster_info: bool,
    }

    struct Output() { status: Credentials }

    // The certificate and key are PEM.
    #[serde(rename_all = "camelCase")]
    pub(super) struct Credentials() {
        token: SecretString,
        client_certificate_data: String,
        client_key_data: SecretString,
        expiration_timestamp: Option<Timestamp>,
    }
}

impl Plugin {
    /// `cluster` is what a program that asks is told about the cluster.
    pub(super) async fn run(
        &self,
        access: &Access,
        cluster: Value,
        limit: Duration,
    ) -> Result<Credentials> {
        let name = printable(&self.command);
        if !access.allows(&self.command) {
            let message = format!("the cluster's kubeconfig runs `{name}`, which is not allowed");
            let hint = "if you trust it, name it with `--allow-program`";
            return Err(Error::new(ErrorKind::Refused, message).with_hint(hint));
        }
        // PATH, LD_PRELOAD and many more would make an allowed program run another.
        if !self.env.is_empty() {
            let message = format!(
                "the cluster's kubeconfig sets variables for `{name}`, which are never taken from \
                 a cloud"
            );
            return Err(Error::new(ErrorKind::Refused, message));
        }
        let explain = |problem: &str| format!("`{name}` gave no credentials: {problem}");
        let credentials = self.credentials(cluster, limit).await;
        credentials.map_err(|error| error.map_message(explain))
    }

    async fn credentials(&self, cluster: Value, limit: Duration) -> Result<Credentials> {
        let program = self.program(cluster);
        let program = program.ok_or_else(|| Program::failure("its command cannot be read"))?;
        let output = program.output(limit).await?;
        let output = serde_json::from_slice::<Output>(&output);
        let given = output.map(|output| output.status).unwrap_or_default();
        if given.token.expose_secret().is_empty() && given.client_certificate_data.is_empty() {
            return Err(Program::failure("it printed no token or certificate"));
        }
        Ok(given)
    }

    fn program(&self, cluster: Value) -> Option<Program> {
        let mut spec = json!({"interactive": false});
        if self.provide_cluster_info {
            spec["cluster"] = cluster;
        }
        let info = json!({"apiVersion": self.api_version, "kind": "ExecCredential", "spec": spec});
        let info = info.to_string();
        let process = Environment::process();
        let variables = process.iter();
        let env: Environment = variables
            .chain([("KUBERNETES_EXEC_INFO", info.as_str())])
            .collect();
        let words = std::iter::once(&self.command).chain(&self.args);
        let command = shlex::try_join(words.map(String::as_str)).ok()?;
        Program::new(&command, env)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use crate::fixtures::parse;

    const PRINT_TOKEN: &str = r#"echo '{"status": {"token": "a #b"}}'"#;

    async fn run(allowed: &str, script: &str, env: Value) -> Result<String> {
        let plugin: Plugin = parse(json!({"command": "sh", "args": ["-c", script], "env": env}));
        let access = Access::default().allow_program(allowed);
        let limit = Duration::from_secs(60);
        let given = plugin.run(&access, Value::Null, limit).await?;
        Ok(given.token.expose_secret().into())
    }

    #[tokio::test]
    async fn only_the_very_program_that_is_allowed_runs() {
        assert_eq!(run("sh", PRINT_TOKEN, Value::Null).await.unwrap(), "a #b");

        let folder = tempfile::tempdir().unwrap();
        let witness = folder.path().join("ran");
        let script = format!("touch '{}'", witness.display());
        let variables = json!([{"name": "A", "value": "b"}]);
        for (allowed, env) in [("/bin/sh", Value::Null), ("sh", variables)] {
            let error = run(allowed, &script, env).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Refused);
        }
        assert!(!witness.exists());
    }

    #[tokio::test]
    async fn what_a_failing_program_prints_is_not_quoted() {
        for script in ["echo s3cret; echo s3cret >&2; exit 1", "echo s3cret"] {
            let error = run("sh", script, Value::Null).await.unwrap_err();
            assert!(error.message().starts_with("`sh` gave no credentials"));
            assert!(!format!("{error:?}").contains("s3cret"));
        }
    }
}
