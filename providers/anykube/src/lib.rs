//! One API for managed Kubernetes. Describe a cluster once, and anykube makes the cloud match it.
//!
//! ```no_run
//! # #[cfg(feature = "digitalocean")]
//! # async fn run() -> anykube::Result<()> {
//! use anykube::digitalocean::DigitalOcean;
//! use anykube::{ClusterSpec, Fleet, NodePoolSpec};
//!
//! let spec = ClusterSpec::new("prod", "nyc1", "1.35".parse()?)
//!     .node_pool(NodePoolSpec::new("web", "s-4vcpu-8gb").autoscale(2..=10));
//! let fleet = Fleet::new("platform").cluster(DigitalOcean::from_env()?, spec);
//! let plan = fleet.plan().await?;
//! println!("{plan}");
//! fleet.apply(plan).await?;
//! # Ok(())
//! # }
//! ```
//!
//! There is no state file: an ownership mark in the cloud, here `platform`, connects one run with
//! the next.
//!
//! | To | Start from |
//! |---|---|
//! | plan and apply clusters, on any number of clouds | [`Fleet`] |
//! | make one call, such as scaling a pool or fetching a kubeconfig | [`Provider`] and [`ProviderExt`] |
//! | read manifests, or choose a cloud by name | [`registry()`] |
//! | add a cloud | [`provider`] |
//!
//! # Features
//! Each cloud is a feature and a module of the same name: `alicloud`, `aws`, `azure`,
//! `cloudstack`, `digitalocean`, `gcp` and `tanzu`. The feature and module `kubernetes` has the
//! gates that drain pools and check nodes through a cluster's own API. Without it, no Kubernetes
//! client is compiled. None is on by default, and `full` turns on all of them.
//!
//! A program that chooses a version of `k8s-openapi` itself takes `kubernetes-any-version` in
//! place of `kubernetes`.

#[cfg(feature = "alicloud")]
#[doc(inline)]
pub use anykube_alicloud as alicloud;
#[cfg(feature = "aws")]
#[doc(inline)]
pub use anykube_aws as aws;
#[cfg(feature = "azure")]
#[doc(inline)]
pub use anykube_azure as azure;
#[cfg(feature = "cloudstack")]
#[doc(inline)]
pub use anykube_cloudstack as cloudstack;
#[doc(inline)]
pub use anykube_core::*;
#[cfg(feature = "digitalocean")]
#[doc(inline)]
pub use anykube_digitalocean as digitalocean;
#[cfg(feature = "gcp")]
#[doc(inline)]
pub use anykube_gcp as gcp;
#[cfg(feature = "kubernetes-any-version")]
#[doc(inline)]
pub use anykube_kubernetes as kubernetes;
#[cfg(feature = "tanzu")]
#[doc(inline)]
pub use anykube_tanzu as tanzu;

#[cfg(all(doctest, feature = "full"))]
mod manual;

/// Adds each cloud to a registry if its feature is on, and otherwise records the feature.
macro_rules! clouds {
    ($($feature:literal => $cloud:ty,)*) => {{
        let registry = Registry::new()$(.without($feature, $feature))*;
        $(
            #[cfg(feature = $feature)]
            let registry = registry.with::<$cloud>();
        )*
        registry
    }};
}

/// The clouds that were compiled in. Asking it for one of the others names the feature that adds
/// it.
pub fn registry() -> Registry {
    clouds! {
        "alicloud" => alicloud::Alicloud,
        "aws" => aws::Aws,
        "azure" => azure::Azure,
        "cloudstack" => cloudstack::CloudStack,
        "digitalocean" => digitalocean::DigitalOcean,
        "gcp" => gcp::Gcp,
        "tanzu" => tanzu::Tanzu,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cloud_is_usable_or_names_its_feature() {
        for (name, compiled_in) in [
            ("alicloud", cfg!(feature = "alicloud")),
            ("aws", cfg!(feature = "aws")),
            ("azure", cfg!(feature = "azure")),
            ("cloudstack", cfg!(feature = "cloudstack")),
            ("digitalocean", cfg!(feature = "digitalocean")),
            ("gcp", cfg!(feature = "gcp")),
            ("tanzu", cfg!(feature = "tanzu")),
        ] {
            let hint = registry()
                .sample(name)
                .err()
                .and_then(|error| error.hint().map(String::from));
            assert_eq!(
                hint,
                (!compiled_in).then(|| format!("build it with the cargo feature `{name}`"))
            );
        }
    }
}
