//! Where the API keeps each option. These tables drive creates, updates, reads and the judgement of changes.

use anykube_core::{JsonMap, OptionSet, Options};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// One option, by dotted paths. An empty path means that the API has no such place, or that code deals with it.
pub(crate) struct Field {
    pub option: &'static str,
    pub create: &'static str,
    pub read: &'static str,
    pub modify: &'static str,
    form: Form,
}

/// How the API spells a value.
#[derive(Clone, Copy)]
enum Form {
    Same,
    /// A number in a string.
    Digits,
    /// A boolean in a string, false if absent.
    Flag,
    Base64,
    /// A list joined with commas.
    Commas,
    Objects(&'static [Field]),
}

/// An option that has the same place in every call.
const fn open(option: &'static str, path: &'static str) -> Field {
    Field { option, create: path, read: path, modify: path, form: Form::Same }
}

/// An option that cannot be modified.
const fn fixed(option: &'static str, path: &'static str) -> Field {
    Field { modify: "", ..open(option, path) }
}

/// An option that only the create call knows.
const fn unread(option: &'static str, path: &'static str) -> Field {
    Field { read: "", ..fixed(option, path) }
}

impl Field {
    const fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }
}

/// `kind`, `networkPlugin` and the reading of `publicEndpoint` are derived from several fields.
/// `controlPlaneLogs` is read and changed by calls of its own.
pub(crate) const CLUSTER: &[Field] = &[
    open("edition", "cluster_spec"),
    Field { read: "vpc_id", ..fixed("vpcId", "vpcid") },
    open("vswitchIds", "vswitch_ids"),
    unread("podVswitchIds", "pod_vswitch_ids"),
    fixed("podCidr", "container_cidr"),
    fixed("serviceCidr", "service_cidr"),
    fixed("nodeCidrMask", "node_cidr_mask").form(Form::Digits),
    unread("natGateway", "snat_entry"),
    fixed("proxyMode", "proxy_mode"),
    fixed("clusterDomain", "cluster_domain"),
    unread("publicEndpoint", "endpoint_public_access"),
    unread("loadBalancerSpec", "load_balancer_spec"),
    open("securityGroupId", "security_group_id"),
    unread("enterpriseSecurityGroup", "is_enterprise_security_group"),
    open("resourceGroupId", "resource_group_id"),
    Field { modify: "enable_rrsa", ..open("rrsa", "rrsa_config.enabled") },
    unread("encryptionKeyId", "encryption_provider_key"),
    unread("controlPlaneLogs.components", "controlplane_log_components"),
    unread("controlPlaneLogs.project", "controlplane_log_project"),
    unread("controlPlaneLogs.retentionDays", "controlplane_log_ttl").form(Form::Digits),
    open("timezone", "timezone"),
    open("maintenanceWindow.enabled", "maintenance_window.enable"),
    open("maintenanceWindow.startTime", "maintenance_window.maintenance_time"),
    open("maintenanceWindow.duration", "maintenance_window.duration"),
    open("maintenanceWindow.weekdays", "maintenance_window.weekly_period").form(Form::Commas),
];

/// The cluster options that a region's listing leaves out.
pub(crate) const UNLISTED: [&str; 6] =
    ["networkPlugin", "nodeCidrMask", "publicEndpoint", "rrsa", "maintenanceWindow", crate::logs::LOGS];

/// `passwordFrom` is read from its file.
pub(crate) const POOL: &[Field] = &[
    open("vswitchIds", "scaling_group.vswitch_ids"),
    open("multiAzPolicy", "scaling_group.multi_az_policy"),
    open("chargeType", "scaling_group.instance_charge_type"),
    open("subscription.period", "scaling_group.period"),
    open("subscription.periodUnit", "scaling_group.period_unit"),
    open("subscription.autoRenew", "scaling_group.auto_renew"),
    open("subscription.autoRenewPeriod", "scaling_group.auto_renew_period"),
    open("spot.strategy", "scaling_group.spot_strategy"),
    open("spot.priceLimits", "scaling_group.spot_price_limit").form(Form::Objects(PRICE_LIMIT)),
    open("securityGroupIds", "scaling_group.security_group_ids"),
    open("systemDisk.category", "scaling_group.system_disk_category"),
    open("systemDisk.sizeGib", "scaling_group.system_disk_size"),
    open("systemDisk.performanceLevel", "scaling_group.system_disk_performance_level"),
    open("systemDisk.encrypted", "scaling_group.system_disk_encrypted"),
    open("systemDisk.kmsKeyId", "scaling_group.system_disk_kms_key_id"),
    open("dataDisks", "scaling_group.data_disks").form(Form::Objects(DATA_DISK)),
    open("imageType", "scaling_group.image_type"),
    open("imageId", "scaling_group.image_id"),
    open("keyPair", "scaling_group.key_pair"),
    fixed("ramRole", "scaling_group.ram_role_name"),
    open("runtime", "kubernetes_config.runtime"),
    open("runtimeVersion", "kubernetes_config.runtime_version"),
    open("nodeNameMode", "kubernetes_config.node_name_mode"),
    open("management.enabled", "management.enable"),
    open("management.autoRepair", "management.auto_repair"),
    open("management.autoUpgrade", "management.auto_upgrade"),
    open("management.autoVulnerabilityFix", "management.auto_vul_fix"),
    open("monitoring", "kubernetes_config.cms_enabled"),
    open("userData", "kubernetes_config.user_data").form(Form::Base64),
];

const PRICE_LIMIT: &[Field] = &[open("machineType", "instance_type"), open("price", "price_limit")];

const DATA_DISK: &[Field] = &[
    open("category", "category"),
    open("sizeGib", "size"),
    open("performanceLevel", "performance_level"),
    open("encrypted", "encrypted").form(Form::Flag),
    open("kmsKeyId", "kms_key_id"),
];

/// The value at a dotted path, or null.
pub(crate) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, key| &value[key])
}

/// Whether this is none of the API's ways of saying "not set".
pub(crate) fn is_set(value: &Value) -> bool {
    !(value.is_null() || *value == "" || *value == 0 || value.as_array().is_some_and(Vec::is_empty))
}

/// Sets the value at a dotted path of an object that we are building.
pub(crate) fn set(body: &mut Value, path: &str, value: impl Into<Value>) {
    *path.split('.').fold(body, |body, key| &mut body[key]) = value.into();
}

/// A request body with each option that is set at the place that `place` picks.
pub(crate) fn write(fields: &[Field], options: &Options, place: fn(&Field) -> &str) -> Value {
    write_object(fields, &options.values().clone().into(), place)
}

fn write_object(fields: &[Field], options: &Value, place: fn(&Field) -> &str) -> Value {
    let mut body = Value::from(JsonMap::new());
    for field in fields.iter().filter(|field| !place(field).is_empty()) {
        let value = at(options, field.option);
        let items = || value.as_array().into_iter().flatten();
        let spelled = match field.form {
            _ if value.is_null() => continue,
            Form::Same => value.clone(),
            Form::Digits | Form::Flag => value.to_string().into(),
            Form::Base64 => STANDARD.encode(value.as_str().unwrap_or_default()).into(),
            Form::Commas => items().filter_map(Value::as_str).collect::<Vec<_>>().join(",").into(),
            Form::Objects(inner) => items().map(|item| write_object(inner, item, place)).collect(),
        };
        set(&mut body, place(field), spelled);
    }
    body
}

/// The options that a reply shows. One that the type cannot hold, such as a new word, is left unknown.
pub(crate) fn read<T: OptionSet>(fields: &[Field], reply: &Value) -> T {
    let fits = |field: &&Field| T::deserialize(read_object([*field], reply)).is_ok();
    T::deserialize(read_object(fields, reply))
        .or_else(|_| T::deserialize(read_object(fields.iter().filter(fits), reply)))
        .unwrap_or_default()
}

fn read_object<'a>(fields: impl IntoIterator<Item = &'a Field>, reply: &Value) -> Value {
    let mut options = Value::from(JsonMap::new());
    for field in fields.into_iter().filter(|field| !field.read.is_empty()) {
        let value = at(reply, field.read);
        let text = value.as_str().unwrap_or_default();
        let value = match field.form {
            Form::Same => value.clone(),
            Form::Digits => text.parse::<u64>().ok().into(),
            Form::Flag => (text == "true").into(),
            Form::Base64 => STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok()).into(),
            Form::Commas => text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect(),
            Form::Objects(inner) => {
                value.as_array().into_iter().flatten().map(|it| read_object(inner, it)).collect()
            }
        };
        if is_set(&value) {
            set(&mut options, field.option, value);
        }
    }
    options
}

/// The values at these dotted paths that are set, under their last keys.
pub(crate) fn details(reply: &Value, paths: &[&str]) -> JsonMap {
    let found = paths.iter().map(|path| (path.rsplit('.').next().unwrap_or(path), at(reply, path)));
    found
        .filter(|(_, value)| !value.is_null() && *value != "")
        .map(|(key, it)| (key.into(), it.clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{PoolOptions, Subscription};

    #[test]
    fn a_word_that_is_new_to_us_hides_no_other_option() {
        let group = json!({"instance_charge_type": "Barter", "key_pair": "admin", "period": 2, "period_unit": "Year"});
        let expected =
            PoolOptions::default().key_pair("admin").subscription(Subscription::default().period(2));
        assert_eq!(read::<PoolOptions>(POOL, &json!({"scaling_group": group})), expected);
    }
}
