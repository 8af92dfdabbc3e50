//! Trimming an exported spec to the variables that its class defines and does not imply.

use anykube_core::provider::json;
use anykube_core::{Cluster, ClusterSpec, JsonMap, Result};
use serde_json::Value;

use crate::client::Client;
use crate::names::Place;
use crate::{ClusterClass, ClusterOptions, PoolOptions, schema};

impl Client {
    pub(crate) async fn refine_export(&self, cluster: &Cluster, spec: &mut ClusterSpec) -> Result<()> {
        let mut options: ClusterOptions = spec.options.get()?;
        let place = Place::parse(&cluster.location)?;
        let Ok(class) = self.class(&place, options.cluster_class.as_deref()).await? else { return Ok(()) };

        trim(&class, &mut options.variables, true);
        if let Some(control_plane) = &mut options.control_plane {
            trim(&class, &mut control_plane.overrides, false);
        }
        spec.options = options.into();
        for pool in &mut spec.node_pools {
            let mut options: PoolOptions = pool.options.get()?;
            trim(&class, &mut options.overrides, false);
            pool.options = options.into();
        }
        Ok(())
    }
}

/// Keeps what the class defines. An override that equals the default still matters, as it hides the cluster's value.
fn trim(class: &ClusterClass, values: &mut Option<JsonMap>, drop_defaults: bool) {
    let Some(map) = values else { return };
    map.retain(|name, value| {
        let Some(variable) = class.variable(name) else { return false };
        schema::prune(&variable.schema, value);
        let implied = match schema::default_value(&variable.schema) {
            Some(default) => *value == default,
            None => !variable.required && json::is_subset(value, &Value::Null),
        };
        !(drop_defaults && implied)
    });
    values.take_if(|map| map.is_empty());
}
