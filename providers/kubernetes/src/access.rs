//! How clusters are reached.

use std::time::Duration;

use anykube_core::{Capabilities, Feature, KubeconfigCredentials, KubeconfigRequest};

/// How long credentials are asked to last, and are kept at most. Every cloud that limits their
/// life takes this.
pub(crate) const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// How a gate reaches clusters. The default is the public endpoint, with no program allowed.
///
/// A fleet may span clouds, so each choice counts only on those that offer it.
#[derive(Clone, Debug, Default)]
pub struct Access {
    private: bool,
    dns: bool,
    admin: bool,
    programs: Vec<String>,
}

impl Access {
    /// Sets whether the private endpoint is used.
    #[must_use]
    pub fn private(mut self, private: bool) -> Self {
        self.private = private;
        self
    }

    /// Sets whether the DNS endpoint is used. It wins over the [private](Self::private) one.
    #[must_use]
    pub fn dns(mut self, dns: bool) -> Self {
        self.dns = dns;
        self
    }

    /// Sets whether the administrator's credentials are used, which bypass the cluster's sign-in.
    #[must_use]
    pub fn admin(mut self, admin: bool) -> Self {
        self.admin = admin;
        self
    }

    /// Lets a kubeconfig run the program whose `command` is exactly `name`, such as `kubelogin`.
    /// It gets the kubeconfig's arguments and this process's variables, and has no terminal.
    #[must_use]
    pub fn allow_program(mut self, name: impl Into<String>) -> Self {
        self.programs.push(name.into());
        self
    }

    pub(crate) fn allows(&self, program: &str) -> bool {
        self.programs.iter().any(|allowed| allowed == program)
    }

    /// What to ask of a cloud with these capabilities.
    pub(crate) fn request(&self, cloud: &Capabilities) -> KubeconfigRequest {
        let dns = self.dns && cloud.has(Feature::DnsKubeconfig);
        let mut request = KubeconfigRequest::default()
            .dns(dns)
            .private(self.private && !dns && cloud.has(Feature::PrivateKubeconfig))
            .admin(self.admin && cloud.has(Feature::AdminKubeconfig));
        if cloud.has(Feature::KubeconfigLifetime) {
            request = request.lifetime(LIFETIME);
        }
        if cloud.has(Feature::KubeconfigCredentials) {
            request = request.credentials(KubeconfigCredentials::Token);
        }
        request
    }
}

#[cfg(test)]
mod tests {
    use anykube_core::{Impact, Pools};

    use super::*;

    #[test]
    fn a_cloud_is_asked_for_a_short_lived_token_and_for_nothing_that_it_lacks() {
        let cloud =
            |features: &[Feature]| Capabilities::new(Pools::Any, Impact::Destructive, features);
        let access = Access::default().private(true).admin(true);
        assert_eq!(access.request(&cloud(&[])), KubeconfigRequest::default());

        let all = cloud(Feature::ALL);
        let short_lived = KubeconfigRequest::default()
            .lifetime(LIFETIME)
            .credentials(KubeconfigCredentials::Token);
        assert_eq!(Access::default().request(&all), short_lived);
        let admins = short_lived.admin(true);
        assert_eq!(access.request(&all), admins.clone().private(true));
        assert_eq!(access.dns(true).request(&all), admins.dns(true));
    }
}
