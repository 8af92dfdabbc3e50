//! Kubeconfigs, which AKS writes itself.

use anykube_core::provider::reply::lenient;
use anykube_core::{
    ClusterRef, Error, ErrorKind, ExposeSecret, Kubeconfig, KubeconfigRequest, Result, SecretString,
};
use anykube_http::Method;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::client::Client;
use crate::{names, wire};

lenient! {
    struct Reply() { kubeconfigs: Vec<Entry> }

    struct Entry() { value: SecretString }
}

impl Client {
    /// `found` is the cluster as it was just read.
    pub(crate) async fn kubeconfig_of(
        &self,
        cluster: &ClusterRef,
        found: &wire::Cluster,
        request: &KubeconfigRequest,
    ) -> Result<Kubeconfig> {
        check(found, request)?;
        let (operation, action) = if request.admin {
            (
                "managed_clusters_list_cluster_admin_credentials",
                "listClusterAdminCredential",
            )
        } else {
            (
                "managed_clusters_list_cluster_user_credentials",
                "listClusterUserCredential",
            )
        };
        let mut segments = self.locate(cluster)?.segments();
        segments.push(action);
        let mut call = self.request(operation, Method::POST, &segments).read_only();
        // The other format needs a plugin that kubectl no longer has.
        if found.has_entra() && !request.admin {
            call = call.query("format", "exec");
        }
        if found.is_private() && !request.private && !found.properties.fqdn.is_empty() {
            call = call.query("server-fqdn", "public");
        }
        let reply: Reply = self.json(names::region(cluster), call).await?;
        document(&reply).map(|document| Kubeconfig::new(document, None))
    }
}

fn check(found: &wire::Cluster, request: &KubeconfigRequest) -> Result<()> {
    if request.private && !found.is_private() {
        let error = Error::invalid("the cluster has no private endpoint");
        return Err(error.with_hint("ask for the public one"));
    }
    if request.admin && found.local_accounts_disabled() {
        let error = Error::invalid(
            "the cluster's local accounts are off, so it has no administrator's kubeconfig",
        );
        return Err(error.with_hint("ask for the user's, which signs in through Entra ID"));
    }
    Ok(())
}

fn document(reply: &Reply) -> Result<String> {
    let first = reply.kubeconfigs.first();
    let encoded = first.map_or("", |entry| entry.value.expose_secret());
    if encoded.is_empty() {
        let error = Error::new(ErrorKind::Busy, "the cluster has no kubeconfig yet");
        return Err(error.with_hint("wait until it is ready"));
    }
    let bytes = STANDARD.decode(encoded).ok();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    text.ok_or_else(|| Error::new(ErrorKind::Transport, "the kubeconfig is not text in base64"))
}
