//! What no two manifests for one provider and profile may share.

use std::collections::HashMap;

use super::Manifest;
use super::origin::Origin;
use super::reader::Reader;
use crate::provider::Rules;
use crate::{ClusterId, ClusterSpec, Fault, Scope};

/// What no two clusters of one listing may share.
pub(super) fn identity_or_name(rules: &dyn Rules, spec: &ClusterSpec) -> String {
    let identity = rules.identity(&spec.name, &spec.options);
    identity.unwrap_or_else(|| spec.name.clone())
}

#[derive(PartialEq, Eq, Hash)]
enum Claim {
    Name(String, Scope),
    Id(ClusterId),
}

/// Who has made each claim, by provider and profile.
#[derive(Default)]
pub(super) struct Claims(HashMap<(String, Option<String>, Claim), Origin>);

impl Claims {
    pub(super) fn check(&mut self, manifest: &Manifest, origin: &Origin, reader: &mut Reader<'_>) {
        let Some(cloud) = reader.cloud else {
            return;
        };
        let spec = &manifest.spec;
        let name = Claim::Name(identity_or_name(cloud.rules, spec), cloud.rules.scope(spec));
        let mut claims = vec![("name", spec.name.as_str(), name)];
        if let Some(id) = &spec.id {
            claims.push(("id", id.as_str(), Claim::Id(id.clone())));
        }
        for (field, value, claim) in claims {
            if value.is_empty() {
                continue;
            }
            let key = (manifest.provider.clone(), manifest.profile.clone(), claim);
            if let Some(other) = self.0.insert(key, origin.clone()) {
                let fault = Fault::new(field, format!("two clusters have the {field} `{value}`"));
                reader.report(fault.hint(format!("the other is at {other}")));
            }
        }
    }
}
