//! Kubeconfigs, laid out as vendors do.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::sim::ApiAccess;

const PLUGIN_API: &str = "client.authentication.k8s.io/v1beta1";

/// A PEM block in base64, as a kubeconfig holds certificates and keys.
pub fn encoded_pem(label: &str, content: &str) -> String {
    let pem = format!("-----BEGIN {label}-----\n{content}\n-----END {label}-----\n");
    BASE64_STANDARD.encode(pem)
}

/// A kubeconfig with one cluster, one user and one context.
#[derive(Clone, Debug)]
#[expect(clippy::exhaustive_structs, reason = "simulations fill in every field")]
pub struct Kubeconfig<'a> {
    /// The cluster's name.
    pub cluster: &'a str,
    /// The user's name.
    pub user: &'a str,
    /// The context's name.
    pub context: &'a str,
    /// The API server's URL.
    pub server: &'a str,
    /// The certificate authority's PEM, in base64.
    pub authority: &'a str,
    /// How the user logs in.
    pub credentials: Credentials<'a>,
}

/// How the user of a [`Kubeconfig`] logs in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Credentials<'a> {
    /// With a bearer token.
    Token(String),
    /// With a client certificate.
    Certificate {
        /// Its PEM, in base64.
        certificate: String,
        /// Its key's PEM, in base64.
        key: String,
    },
    /// Through a program that prints a token.
    Plugin {
        /// The program.
        command: &'a str,
        /// Its arguments.
        args: Vec<&'a str>,
        /// The names and values of its variables.
        env: Vec<(&'a str, &'a str)>,
    },
}

/// The order of a [`Kubeconfig`]'s keys in YAML. Vendors differ, and a client must read them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// In alphabetical order, as kubectl writes them.
    Sorted,
    /// The same, but with the server before its certificate authority.
    ServerFirst,
    /// The kind at the top, and each entry's name first and in quotes.
    NamesFirst,
}

impl<'a> Kubeconfig<'a> {
    /// With `access`, it leads to that server, with credentials of the same kind. A plugin stays.
    #[must_use]
    pub fn leading_to(self, access: Option<&'a ApiAccess>) -> Self {
        let Some(access) = access else {
            return self;
        };
        let credentials = match self.credentials {
            Credentials::Token(_) => Credentials::Token(access.token.clone()),
            Credentials::Certificate { .. } => Credentials::Certificate {
                certificate: access.certificate.clone(),
                key: access.key.clone(),
            },
            plugin @ Credentials::Plugin { .. } => plugin,
        };
        Self {
            cluster: self.cluster,
            user: self.user,
            context: self.context,
            server: &access.server,
            authority: &access.authority,
            credentials,
        }
    }

    /// The document in YAML.
    pub fn to_yaml(&self, layout: Layout) -> String {
        let mut cluster = vec![
            format!("certificate-authority-data: {}", self.authority),
            format!("server: {}", self.server),
        ];
        if layout == Layout::ServerFirst {
            cluster.reverse();
        }
        let context = [
            format!("cluster: {}", layout.name(self.cluster)),
            format!("user: {}", layout.name(self.user)),
        ];

        let mut yaml = String::from("apiVersion: v1\n");
        if layout == Layout::NamesFirst {
            yaml += "kind: Config\n";
        }
        yaml += &layout.list_of_one("cluster", self.cluster, &cluster);
        yaml += &layout.list_of_one("context", self.context, &context);
        yaml += &format!("current-context: {}\n", layout.name(self.context));
        if layout != Layout::NamesFirst {
            yaml += "kind: Config\npreferences: {}\n";
        }
        yaml += &layout.list_of_one("user", self.user, &self.credentials.yaml_lines());
        yaml
    }

    /// The document in JSON.
    pub fn to_json(&self) -> Value {
        let cluster = json!({"server": self.server, "certificate-authority-data": self.authority});
        let context = json!({"cluster": self.cluster, "user": self.user});
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": self.cluster, "cluster": cluster}],
            "users": [{"name": self.user, "user": self.credentials.to_json()}],
            "contexts": [{"name": self.context, "context": context}],
            "current-context": self.context,
        })
    }
}

impl Credentials<'_> {
    fn yaml_lines(&self) -> Vec<String> {
        match self {
            Self::Token(token) => vec![format!("token: {token}")],
            Self::Certificate { certificate, key } => vec![
                format!("client-certificate-data: {certificate}"),
                format!("client-key-data: {key}"),
            ],
            Self::Plugin { command, args, env } => {
                let mut lines = vec![
                    "exec:".into(),
                    format!("  apiVersion: {PLUGIN_API}"),
                    format!("  command: {command}"),
                    format!("  args: [{}]", args.join(", ")),
                ];
                if !env.is_empty() {
                    lines.push("  env:".into());
                }
                for (name, value) in env {
                    lines.push(format!("  - name: {name}"));
                    lines.push(format!("    value: {value}"));
                }
                lines
            }
        }
    }

    fn to_json(&self) -> Value {
        match self {
            Self::Token(token) => json!({"token": token}),
            Self::Certificate { certificate, key } => {
                json!({"client-certificate-data": certificate, "client-key-data": key})
            }
            Self::Plugin { command, args, env } => {
                let env: Value = env
                    .iter()
                    .map(|(name, value)| json!({"name": name, "value": value}))
                    .collect();
                json!({
                    "exec": {
                        "apiVersion": PLUGIN_API,
                        "command": command,
                        "args": args,
                        "env": env,
                    },
                })
            }
        }
    }
}

impl Layout {
    fn name(self, name: &str) -> String {
        let looks_like_a_number = name.chars().all(|letter| letter.is_ascii_digit());
        if self == Self::NamesFirst || looks_like_a_number {
            json!(name).to_string()
        } else {
            name.into()
        }
    }

    /// The list of clusters, contexts or users, whose only entry has these lines.
    fn list_of_one(self, kind: &str, name: &str, lines: &[String]) -> String {
        let name = self.name(name);
        let body = lines.join("\n    ");
        if self == Self::NamesFirst || "name" < kind {
            format!("{kind}s:\n- name: {name}\n  {kind}:\n    {body}\n")
        } else {
            format!("{kind}s:\n- {kind}:\n    {body}\n  name: {name}\n")
        }
    }
}
