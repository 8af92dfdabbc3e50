//! The subscriptions that az is logged in to.

use std::path::PathBuf;

use anykube_core::provider::reply::null_as_default;
use anykube_core::provider::text;
use anykube_core::{Environment, Result};
use serde::Deserialize;

use crate::login::auth;

const FILE: &str = "azureProfile.json";
const LIST_THEM: &str = "`az account list --output table` shows them, and `az login` adds more";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Profile {
    subscriptions: Vec<Subscription>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Subscription {
    pub id: String,
    #[serde(deserialize_with = "null_as_default")]
    name: String,
    pub tenant_id: String,
    pub environment_name: String,
    is_default: bool,
    pub user: User,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct User {
    /// An application's is its client id.
    pub name: String,
    /// For a user-assigned identity, it ends in the id by which that was named.
    assigned_identity_info: Option<String>,
    #[serde(rename = "cloudShellID")]
    is_in_cloud_shell: bool,
}

impl Subscription {
    /// Whether az would ask this machine's identity service for a token.
    pub(super) fn is_of_machine(&self) -> bool {
        let name = self.user.name.as_str();
        self.user.is_in_cloud_shell
            || matches!(name, "systemAssignedIdentity" | "userAssignedIdentity")
    }

    pub(super) fn is_of_client(&self, client: &str) -> bool {
        let identity = self.user.assigned_identity_info.as_deref();
        let identity = identity.unwrap_or(&self.user.name).to_lowercase();
        identity.trim_start_matches("msiclient-") == client.to_lowercase()
    }
}

impl Profile {
    /// Without the file there are no subscriptions.
    pub(super) fn read(env: &Environment) -> Result<Self> {
        let Some(path) = path(env) else {
            return Ok(Self::default());
        };
        let Some(json) = text::read_if_present(&path)? else {
            return Ok(Self::default());
        };
        serde_json::from_str(&json).map_err(|error| {
            let message = format!("cannot read {} at line {}", path.display(), error.line());
            auth(message).with_hint("remove it, and run `az login`")
        })
    }

    /// The subscription with this id or name.
    pub(super) fn named(&self, name: &str) -> Result<&Subscription> {
        if let Some(subscription) = self.with_id(name) {
            return Ok(subscription);
        }
        let has_name = |subscription: &&Subscription| subscription.name.eq_ignore_ascii_case(name);
        let namesakes: Vec<_> = self.subscriptions.iter().filter(has_name).collect();
        match namesakes[..] {
            [only] => Ok(only),
            [] => Err(auth(format!("az has no subscription {name:?}")).with_hint(LIST_THEM)),
            _ => Err(auth(format!("az has several subscriptions named {name:?}"))
                .with_hint(format!("name one by its id; {LIST_THEM}"))),
        }
    }

    /// The subscription that a variable names, else az's default. `None` if az is not logged in.
    pub(super) fn current(&self, named: Option<(&str, &str)>) -> Result<Option<&Subscription>> {
        if self.subscriptions.is_empty() {
            return Ok(None);
        }
        if let Some((variable, id)) = named {
            let Some(subscription) = self.with_id(id) else {
                let error = auth(format!("az has no subscription with the id in {variable}"));
                return Err(error.with_hint(LIST_THEM));
            };
            return Ok(Some(subscription));
        }
        let is_default = |subscription: &&Subscription| subscription.is_default;
        let defaults: Vec<_> = self.subscriptions.iter().filter(is_default).collect();
        match defaults[..] {
            [only] => Ok(Some(only)),
            _ => Err(auth("az has no single default subscription")
                .with_hint("run `az account set --subscription ID`")),
        }
    }

    fn with_id(&self, id: &str) -> Option<&Subscription> {
        let has_id = |subscription: &&Subscription| subscription.id.eq_ignore_ascii_case(id);
        self.subscriptions.iter().find(has_id)
    }
}

fn path(env: &Environment) -> Option<PathBuf> {
    let folder = match env.get("AZURE_CONFIG_DIR") {
        Some(folder) => env.path(folder),
        None => env.home()?.join(".azure"),
    };
    Some(folder.join(FILE))
}

/// Where the file was looked for.
pub(super) fn place(env: &Environment) -> String {
    match path(env) {
        Some(path) => path.display().to_string(),
        None => format!("az's {FILE}"),
    }
}
