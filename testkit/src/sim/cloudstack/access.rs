//! Kubeconfigs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::CloudStackSim;
use super::error::{Outcome, refuse_if};
use super::ids::Kind;
use super::params::Params;
use super::render::api_address;
use super::state::State;
use crate::sim::common::{Credentials, Kubeconfig, Layout, encoded_pem};
use crate::sim::{ApiAccess, Context};

impl CloudStackSim {
    pub(super) fn get_config(&mut self, params: &Params, context: &Context) -> Outcome<Value> {
        let row = self.require(params, "id", Kind::Cluster)?;
        let cluster = &self.clusters[row];
        let name = &cluster.name;
        refuse_if!(
            cluster.state == State::Destroyed,
            "Invalid Kubernetes cluster ID specified"
        );
        self.check_access(cluster)?;
        refuse_if!(
            !cluster.set_up && cluster.state == State::Starting,
            "Setup is in progress for Kubernetes cluster : {name}, config not available at \
             this moment"
        );
        refuse_if!(
            !cluster.set_up,
            "Config not found for Kubernetes cluster : {name}"
        );
        let id = Kind::Cluster.id(row);
        let server = format!("https://{}:6443", api_address(cluster, row));
        let config = kubeconfig(&server, context.api_access(&id));
        let config = json!({"id": id, "name": name, "configdata": config});
        Ok(json!({"clusterconfig": config}))
    }
}

fn pem(label: &str, text: &str) -> String {
    encoded_pem(label, &BASE64_STANDARD.encode(text))
}

/// The dummy private key of every kubeconfig, as it stands there.
pub(super) fn client_key() -> String {
    pem("RSA PRIVATE KEY", "DUMMY cloudstack kubeconfig client key")
}

/// Every cluster's has the same names, since `kubeadm` writes it.
fn kubeconfig(server: &str, access: Option<&ApiAccess>) -> String {
    let kubeconfig = Kubeconfig {
        cluster: "kubernetes",
        user: "kubernetes-admin",
        context: "kubernetes-admin@kubernetes",
        server,
        authority: &pem("CERTIFICATE", "dummy authority"),
        credentials: Credentials::Certificate {
            certificate: pem("CERTIFICATE", "dummy client"),
            key: client_key(),
        },
    };
    kubeconfig.leading_to(access).to_yaml(Layout::Sorted)
}
