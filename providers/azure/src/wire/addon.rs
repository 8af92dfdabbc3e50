//! Where a cluster keeps its add-ons.

use serde_json::Value;

use super::Cluster;

/// An add-on that a spec can name.
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// The member of the cluster's `properties` that holds it.
    pub(crate) member: &'static str,
    /// For a feature, the fields beside its switch. They are its `config`.
    pub(crate) settings: &'static [&'static str],
}

const PROFILES: &str = "addonProfiles";
const MESH: &str = "serviceMeshProfile";
/// AKS may show this add-on a second time, as `azureMonitorProfile.containerInsights`.
pub(crate) const MONITORING: &str = "omsagent";

const fn profile(name: &'static str) -> Kind {
    feature(PROFILES, name, &[])
}

const fn feature(
    member: &'static str,
    name: &'static str,
    settings: &'static [&'static str],
) -> Kind {
    Kind {
        name,
        member,
        settings,
    }
}

pub(crate) static KINDS: [Kind; 18] = [
    profile("ACCSGXDevicePlugin"),
    profile("aciConnectorLinux"),
    profile("azureKeyvaultSecretsProvider"),
    profile("azurepolicy"),
    profile("ingressApplicationGateway"),
    profile(MONITORING),
    feature(
        "azureMonitorProfile",
        "metrics",
        &["kubeStateMetrics", "controlPlane"],
    ),
    feature(
        "ingressProfile",
        "webAppRouting",
        &["dnsZoneResourceIds", "nginx", "gatewayAPIImplementations"],
    ),
    feature("metricsProfile", "costAnalysis", &[]),
    feature("securityProfile", "imageCleaner", &["intervalHours"]),
    feature("securityProfile", "workloadIdentity", &[]),
    feature(MESH, "serviceMesh", &["istio"]),
    feature("storageProfile", "blobCSIDriver", &[]),
    feature("storageProfile", "diskCSIDriver", &[]),
    feature("storageProfile", "fileCSIDriver", &[]),
    feature("storageProfile", "snapshotController", &[]),
    feature("workloadAutoScalerProfile", "keda", &[]),
    feature("workloadAutoScalerProfile", "verticalPodAutoscaler", &[]),
];

/// A new cluster has these unless its create call turns them off.
pub(crate) const ON_BY_DEFAULT: [&str; 3] =
    ["diskCSIDriver", "fileCSIDriver", "snapshotController"];

impl Kind {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }

    /// Whether it is one of `addonProfiles`, whose `config` holds any texts.
    pub(crate) fn is_profile(&self) -> bool {
        self.member == PROFILES
    }

    /// The mesh is a whole member, with a `mode` for its switch.
    pub(crate) fn is_mesh(&self) -> bool {
        self.member == MESH
    }

    /// Its entry in the cluster, which may be null.
    pub(crate) fn entry<'a>(&self, cluster: &'a Cluster) -> &'a Value {
        let all = &cluster.properties;
        let member = match self.member {
            PROFILES => &all.addon_profiles,
            "azureMonitorProfile" => &all.azure_monitor_profile,
            "ingressProfile" => &all.ingress_profile,
            "metricsProfile" => &all.metrics_profile,
            "securityProfile" => &all.security_profile,
            "storageProfile" => &all.storage_profile,
            "workloadAutoScalerProfile" => &all.workload_auto_scaler_profile,
            _ => return &all.service_mesh_profile,
        };
        &member[spelling(member, self.name)]
    }

    /// Whether any of its switches in the cluster is on.
    pub(crate) fn is_on_in(&self, cluster: &Cluster) -> bool {
        let insights = &cluster.properties.azure_monitor_profile["containerInsights"];
        self.is_on(self.entry(cluster)) || (self.name == MONITORING && insights["enabled"] == true)
    }

    pub(crate) fn is_on(&self, entry: &Value) -> bool {
        if self.is_mesh() {
            return entry["mode"]
                .as_str()
                .is_some_and(|mode| mode.eq_ignore_ascii_case("Istio"));
        }
        entry["enabled"]
            .as_bool()
            .unwrap_or(ON_BY_DEFAULT.contains(&self.name))
    }
}

/// How `object` spells `key`, if it has it in any letter case. Else `key` itself.
pub(crate) fn spelling<'a>(object: &'a Value, key: &'a str) -> &'a str {
    let mut keys = object
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys());
    keys.find(|found| found.eq_ignore_ascii_case(key))
        .map_or(key, String::as_str)
}
