//! Whom a kubeconfig signs in as, and where it points.

use anykube_azure::ClusterOptions;
use anykube_core::{ClusterRef, ErrorKind, Kubeconfig, KubeconfigRequest, Result};
use anykube_testkit::sim::azure::GROUP;
use anykube_testkit::suite::{TestResult, World};
use serde_json::{Value, json};

use super::assert_says;
use crate::harness;

struct Created {
    world: World,
    cluster: ClusterRef,
}

impl Created {
    async fn with(mut options: Value) -> TestResult<Self> {
        let world = World::new(harness());
        options["resourceGroup"] = json!(GROUP);
        let options: ClusterOptions = serde_json::from_value(options).unwrap();
        world.given(&world.spec("prod").options(options)).await?;
        let cluster = world.provider().clusters().list(&world.scope()).await?[0].reference();
        Ok(Self { world, cluster })
    }

    async fn kubeconfig(&self, request: KubeconfigRequest) -> Result<Kubeconfig> {
        let clusters = self.world.provider().clusters();
        clusters.kubeconfig(&self.cluster, &request).await
    }
}

fn user() -> KubeconfigRequest {
    KubeconfigRequest::default()
}

pub(crate) async fn with_entra_only_the_administrators_has_a_certificate() -> TestResult {
    let created = Created::with(json!({"entra": {"enabled": true}})).await?;
    let users = created.kubeconfig(user()).await?;
    assert!(users.needs_exec_plugin() && users.client_key().is_none());
    let administrators = created.kubeconfig(user().admin(true)).await?;
    assert!(!administrators.needs_exec_plugin() && administrators.client_key().is_some());
    Ok(())
}

pub(crate) async fn no_other_kubeconfig_stands_in_for_one_that_the_cluster_lacks() -> TestResult {
    let options = json!({"entra": {"enabled": true}, "disableLocalAccounts": true});
    let created = Created::with(options).await?;
    for (request, words) in [
        (user().admin(true), "local accounts are off"),
        (user().private(true), "no private endpoint"),
    ] {
        let error = created.kubeconfig(request).await.unwrap_err();
        assert_says(&error, ErrorKind::Invalid, &[words]);
    }
    Ok(())
}

pub(crate) async fn a_private_cluster_goes_by_its_public_name_if_it_has_one() -> TestResult {
    for has_public_name in [true, false] {
        let access = json!({"private": true, "publicFqdn": has_public_name});
        let created = Created::with(json!({"apiServer": access})).await?;
        let usual = created.kubeconfig(user()).await?.server();
        let private = created.kubeconfig(user().private(true)).await?.server();
        assert!(private.is_some());
        assert_eq!(usual != private, has_public_name);
    }
    Ok(())
}
