//! Users with fewer rights than the administrator.

use std::io;
use std::time::{Duration, Instant};

use serde_json::json;

use super::client::segment;
use super::{ApiServer, CLOUD_USER};
use crate::sim::common::Document;

pub(super) const ALL_RIGHTS: &str = "cluster-admin";
const RBAC: &str = "rbac.authorization.k8s.io";
/// Marks the bindings of the cloud's user.
const MARK: &str = "anykube-testkit";
const WAIT_LIMIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(10);

impl ApiServer {
    /// A token that lasts an hour, for a service account, which is created if need be. It has the
    /// rights that a test binds to it.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn service_account_token(&self, namespace: &str, name: &str) -> io::Result<String> {
        let account = json!({
            "apiVersion": "v1",
            "kind": "ServiceAccount",
            "metadata": {"namespace": namespace, "name": name},
        });
        self.apply(&account).await?;
        let path = format!(
            "/api/v1/namespaces/{}/serviceaccounts/{}/token",
            segment(namespace),
            segment(name)
        );
        let reply = self.client.post(&path, &json!({"spec": {}})).await?;
        Ok(reply["status"]["token"].text().into())
    }

    /// Binds these cluster roles to the cloud's user, and no others.
    pub(super) async fn bind_cloud_user(&self, roles: &[&str]) -> io::Result<()> {
        for role in roles {
            let binding = json!({
                "apiVersion": format!("{RBAC}/v1"),
                "kind": "ClusterRoleBinding",
                "metadata": {"name": format!("{CLOUD_USER}:{role}"), "labels": {MARK: ""}},
                "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
                "subjects": [{"apiGroup": RBAC, "kind": "User", "name": CLOUD_USER}],
            });
            self.apply(&binding).await?;
        }
        let path = format!("/apis/{RBAC}/v1/clusterrolebindings");
        let bound = self.get(&format!("{path}?labelSelector={MARK}")).await?;
        for binding in bound["items"].items() {
            if !roles.contains(&binding["roleRef"]["name"].text()) {
                let name = segment(binding["metadata"]["name"].text());
                self.delete(&format!("{path}/{name}")).await?;
            }
        }

        // The server learns of bindings a moment after it has stored them.
        let began = Instant::now();
        while self.may_cloud_user_do_anything().await? != roles.contains(&ALL_RIGHTS) {
            if began.elapsed() > WAIT_LIMIT {
                let message = format!("the rights of {CLOUD_USER} did not become {roles:?}");
                return Err(io::Error::new(io::ErrorKind::TimedOut, message));
            }
            tokio::time::sleep(PAUSE).await;
        }
        Ok(())
    }

    async fn may_cloud_user_do_anything(&self) -> io::Result<bool> {
        let anything = json!({"group": "*", "resource": "*", "verb": "*"});
        let question = json!({"spec": {"user": CLOUD_USER, "resourceAttributes": anything}});
        let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
        let reply = self.client.post(path, &question).await?;
        Ok(reply["status"]["allowed"].is_on())
    }
}
