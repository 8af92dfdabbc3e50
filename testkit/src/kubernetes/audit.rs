//! What clients have asked of the server, from its audit log.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::sim::common::Document;

/// One request that an [`ApiServer`](super::ApiServer) has answered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApiRequest {
    /// Who sent it.
    pub user: String,
    /// Such as `list` or `patch`.
    pub verb: String,
    /// Such as `nodes` or `pods/eviction`. Empty for a path such as `/version`.
    pub resource: String,
    /// The name of the object that it addresses, if any.
    pub name: String,
    /// Its path and query.
    pub uri: String,
    /// The reply's HTTP status.
    pub status: u16,
    /// When it arrived.
    pub began: Timestamp,
    /// When its reply was complete.
    pub ended: Timestamp,
}

impl ApiRequest {
    /// Whether it asks for a change, accepted or not.
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
    }

    fn read(line: &[u8]) -> serde_json::Result<Self> {
        let mut event: Value = serde_json::from_slice(line)?;
        let began = serde_json::from_value(event.extract("requestReceivedTimestamp"))?;
        let ended = serde_json::from_value(event.extract("stageTimestamp"))?;
        let status = serde_json::from_value::<Option<u16>>(event["responseStatus"].extract("code"));
        let object = &event["objectRef"];
        let resource = match object["subresource"].as_str() {
            Some(part) => format!("{}/{part}", object["resource"].text()),
            None => object["resource"].text().into(),
        };
        Ok(Self {
            user: event["user"]["username"].text().into(),
            verb: event["verb"].text().into(),
            resource,
            name: object["name"].text().into(),
            uri: event["requestURI"].text().into(),
            status: status?.unwrap_or_default(),
            began,
            ended,
        })
    }
}

pub(super) struct AuditLog {
    path: PathBuf,
    /// How many bytes have been handed out.
    taken: Mutex<u64>,
}

impl AuditLog {
    /// Writes the policy, which leaves out the administrator and the server itself.
    pub(super) fn create(folder: &Path) -> io::Result<Self> {
        let policy = json!({
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived", "ResponseStarted"],
            "rules": [{"level": "None", "userGroups": ["system:masters"]}, {"level": "Metadata"}],
        });
        fs::write(folder.join("audit.json"), policy.to_string())?;
        let path = folder.join("audit.log");
        File::create(&path)?;
        Ok(Self {
            path,
            taken: Mutex::new(0),
        })
    }

    pub(super) fn take(&self) -> io::Result<Vec<ApiRequest>> {
        let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(*taken))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;

        let mut requests = Vec::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            // The last one may be half written.
            if line.ends_with(b"\n") {
                *taken += line.len() as u64;
                requests.push(ApiRequest::read(line)?);
            }
        }
        Ok(requests)
    }
}
