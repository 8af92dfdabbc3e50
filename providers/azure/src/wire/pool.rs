//! Agent pools, as a cluster's `agentPoolProfiles` hold them, and their machines.

use anykube_core::Tags;
use anykube_core::provider::reply::lenient;
use serde::Deserialize;
use serde_json::Value;

/// A pool with all its fields, as each write has to send them back. Any of them may be absent or
/// null, and words come in any letter case.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Pool {
    pub(crate) name: String,
    /// An object. It is what the pool's own calls have under `properties`.
    pub(crate) fields: Value,
}

impl TryFrom<Value> for Pool {
    type Error = &'static str;

    fn try_from(mut fields: Value) -> Result<Self, Self::Error> {
        match fields.as_object_mut().and_then(|it| it.remove("name")) {
            Some(Value::String(name)) => Ok(Self { name, fields }),
            _ => Err("an agent pool has no name"),
        }
    }
}

impl Pool {
    /// The text at this JSON pointer, or an empty one.
    pub(crate) fn text(&self, pointer: &str) -> &str {
        let found = self.fields.pointer(pointer);
        found.and_then(Value::as_str).unwrap_or_default()
    }

    pub(crate) fn says(&self, pointer: &str, word: &str) -> bool {
        self.text(pointer).eq_ignore_ascii_case(word)
    }

    pub(crate) fn number(&self, field: &str) -> Option<u32> {
        self.fields[field].as_u64()?.try_into().ok()
    }

    pub(crate) fn pairs(&self, field: &str) -> Tags {
        let mut pairs = Tags::new();
        for (key, value) in self.fields[field].as_object().into_iter().flatten() {
            pairs.insert(key.clone(), value.as_str().unwrap_or_default().into());
        }
        pairs
    }

    pub(crate) fn taints(&self) -> impl Iterator<Item = &str> {
        let taints = self.fields["nodeTaints"].as_array();
        taints.into_iter().flatten().filter_map(Value::as_str)
    }

    pub(crate) fn autoscales(&self) -> bool {
        self.fields["enableAutoScaling"] == true
    }

    pub(crate) fn is_system(&self) -> bool {
        self.says("/mode", "System")
    }

    pub(crate) fn is_deleting(&self) -> bool {
        self.says("/provisioningState", "Deleting")
    }
}

lenient! {
    /// A node's virtual machine. It has no state.
    pub(crate) struct Machine(name: String) { properties: MachineProperties }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct MachineProperties() {
        resource_id: String,
        network: MachineNetwork,
    }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct MachineNetwork() { ip_addresses: Vec<Address> }

    pub(crate) struct Address() { ip: String }
}
