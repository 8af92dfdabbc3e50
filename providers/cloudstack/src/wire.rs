//! Replies as the server sends them. Whatever a release or a role may leave out is optional.

use anykube_core::provider::reply::null_as_default;
use serde::Deserialize;
use serde_json::Value;

/// One page of any listing. An empty one has neither field.
#[derive(Deserialize)]
#[serde(bound = "T: Deserialize<'de>")]
pub(crate) struct Listing<T> {
    pub(crate) count: Option<usize>,
    #[serde(default, deserialize_with = "null_as_default", rename = "kubernetescluster")]
    #[serde(
        alias = "asyncjobs",
        alias = "cniconfig",
        alias = "domain",
        alias = "kubernetessupportedversion"
    )]
    #[serde(alias = "network", alias = "project", alias = "serviceoffering", alias = "sshkeypair")]
    #[serde(alias = "template", alias = "zone")]
    pub(crate) items: Vec<T>,
}

impl<T> Listing<T> {
    /// How many pages like this first one the whole listing has.
    pub(crate) fn pages(&self) -> usize {
        match (self.count.unwrap_or_default(), self.items.len()) {
            (0, 0) => 1,
            // Its total is missing or its page is, so nothing says that it is whole.
            (0, _) | (_, 0) => usize::MAX,
            (count, size) => count.div_ceil(size),
        }
    }
}

#[derive(Clone, Default, Deserialize)]
pub(crate) struct Cluster {
    pub(crate) id: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) name: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) state: String,
    pub(crate) description: Option<String>,
    pub(crate) clustertype: Option<String>,
    pub(crate) created: Option<String>,
    pub(crate) zoneid: Option<String>,
    pub(crate) zonename: Option<String>,
    pub(crate) account: Option<String>,
    pub(crate) domain: Option<String>,
    pub(crate) project: Option<String>,
    pub(crate) projectid: Option<String>,
    pub(crate) kubernetesversionid: Option<String>,
    pub(crate) endpoint: Option<String>,
    pub(crate) ipaddress: Option<String>,
    pub(crate) networkid: Option<String>,
    pub(crate) associatednetworkname: Option<String>,
    pub(crate) keypair: Option<String>,
    pub(crate) cniconfigurationid: Option<String>,
    pub(crate) cniconfigname: Option<String>,
    pub(crate) csienabled: Option<bool>,
    pub(crate) size: Option<u32>,
    pub(crate) controlnodes: Option<u32>,
    pub(crate) masternodes: Option<u32>,
    pub(crate) etcdnodes: Option<u32>,
    pub(crate) autoscalingenabled: Option<bool>,
    pub(crate) minsize: Option<u32>,
    pub(crate) maxsize: Option<u32>,
    pub(crate) cpunumber: Option<String>,
    pub(crate) memory: Option<String>,
    pub(crate) serviceofferingid: Option<String>,
    pub(crate) serviceofferingname: Option<String>,
    pub(crate) workerofferingid: Option<String>,
    pub(crate) workerofferingname: Option<String>,
    pub(crate) controlofferingid: Option<String>,
    pub(crate) controlofferingname: Option<String>,
    pub(crate) etcdofferingid: Option<String>,
    pub(crate) etcdofferingname: Option<String>,
    pub(crate) virtualmachines: Option<Vec<Machine>>,
}

impl Cluster {
    pub(crate) fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.virtualmachines.iter().flatten()
    }

    pub(crate) fn is_external(&self) -> bool {
        self.clustertype.as_deref() == Some("ExternalManaged")
    }

    pub(crate) fn autoscales(&self) -> bool {
        self.autoscalingenabled == Some(true)
    }

    pub(crate) fn has_etcd_nodes(&self) -> bool {
        self.etcdnodes.is_some_and(|nodes| nodes > 0)
    }
}

#[derive(Clone, Default, Deserialize)]
pub(crate) struct Machine {
    pub(crate) id: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) name: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) state: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) nic: Vec<Nic>,
    pub(crate) created: Option<String>,
    pub(crate) lastupdated: Option<String>,
    pub(crate) isetcdnode: Option<bool>,
    pub(crate) isexternalnode: Option<bool>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Nic {
    pub(crate) ipaddress: Option<String>,
    pub(crate) ip6address: Option<String>,
}

/// A zone, project, domain, network, template, CNI configuration or key pair. Old servers give key pairs no id.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Named {
    #[serde(deserialize_with = "null_as_default")]
    pub(crate) id: String,
    #[serde(deserialize_with = "null_as_default")]
    pub(crate) name: String,
    pub(crate) description: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
pub(crate) struct Offering {
    pub(crate) id: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) name: String,
    pub(crate) cpunumber: Option<u32>,
    pub(crate) cpuspeed: Option<u32>,
    pub(crate) memory: Option<u64>,
    pub(crate) iscustomized: Option<bool>,
}

#[derive(Clone, Default, Deserialize)]
pub(crate) struct SupportedVersion {
    pub(crate) id: String,
    pub(crate) semanticversion: Option<String>,
    pub(crate) state: Option<String>,
    pub(crate) isostate: Option<String>,
    pub(crate) zoneid: Option<String>,
    pub(crate) arch: Option<String>,
    pub(crate) mincpunumber: Option<u32>,
    pub(crate) minmemory: Option<u64>,
}

#[derive(Deserialize)]
pub(crate) struct CapabilitiesReply {
    pub(crate) capability: Capability,
}

#[derive(Deserialize)]
pub(crate) struct Capability {
    pub(crate) cloudstackversion: String,
}

#[derive(Deserialize)]
pub(crate) struct ConfigReply {
    pub(crate) clusterconfig: Config,
}

#[derive(Deserialize)]
pub(crate) struct Config {
    pub(crate) configdata: String,
}

/// The first reply to a create.
#[derive(Deserialize)]
pub(crate) struct Created {
    pub(crate) id: String,
    pub(crate) jobid: String,
}

/// The first reply to any other change.
#[derive(Deserialize)]
pub(crate) struct Accepted {
    pub(crate) jobid: String,
}

#[derive(Deserialize)]
pub(crate) struct Job {
    pub(crate) jobid: Option<String>,
    pub(crate) cmd: Option<String>,
    pub(crate) created: Option<String>,
    jobstatus: u8,
    #[serde(default)]
    jobresult: Value,
}

impl Job {
    /// How it ended, or `None` while it runs.
    pub(crate) fn outcome(&self) -> Option<Result<(), Failure>> {
        match (self.jobstatus, &self.jobresult) {
            (0, _) => None,
            (1, _) => Some(Ok(())),
            (_, Value::String(text)) => Some(Err(Failure { errorcode: None, errortext: text.clone() })),
            (_, result) => Some(Err(Failure::deserialize(result).unwrap_or_default())),
        }
    }
}

/// An error, in a reply or as a job's result.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    pub(crate) errorcode: Option<u16>,
    #[serde(deserialize_with = "null_as_default")]
    pub(crate) errortext: String,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failed_job_is_a_failure_whatever_its_result_is() {
        for (result, text) in [(json!(null), ""), (json!("restart"), "restart"), (json!({"x": 1}), "")] {
            let job = Job::deserialize(json!({"jobstatus": 2, "jobresult": result})).unwrap();
            assert_eq!(job.outcome(), Some(Err(Failure { errorcode: None, errortext: text.into() })));
        }
    }
}
