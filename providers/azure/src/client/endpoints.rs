//! Where Resource Manager and Entra ID are, in each of Azure's clouds.

use anykube_core::{Error, Result};
use anykube_http::{Endpoint, Network};

/// One of Azure's clouds. They share no subscription, tenant or token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AzureCloud {
    /// The global one.
    #[default]
    Public,
    /// Azure Government, in the United States.
    UsGovernment,
    /// Azure in China.
    China,
}

impl AzureCloud {
    const ALL: [Self; 3] = [Self::Public, Self::UsGovernment, Self::China];

    /// The cloud that az or Terraform calls so.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "azurecloud" | "public" => Some(Self::Public),
            "azureusgovernment" | "usgovernment" => Some(Self::UsGovernment),
            "azurechinacloud" | "china" => Some(Self::China),
            _ => None,
        }
    }

    fn manager(self) -> &'static str {
        match self {
            Self::Public => "management.azure.com",
            Self::UsGovernment => "management.usgovcloudapi.net",
            Self::China => "management.chinacloudapi.cn",
        }
    }

    fn authority(self) -> &'static str {
        match self {
            Self::Public => "login.microsoftonline.com",
            Self::UsGovernment => "login.microsoftonline.us",
            Self::China => "login.chinacloudapi.cn",
        }
    }

    fn of(endpoint: &Endpoint) -> Option<Self> {
        let host = endpoint.authority();
        let has_host = |cloud: &Self| host == cloud.manager() || host == cloud.authority();
        Self::ALL.into_iter().find(has_host)
    }
}

pub(crate) struct Endpoints {
    /// Resource Manager. Its URL is also what tokens are asked for.
    pub manager: Endpoint,
    authority: Endpoint,
}

impl Endpoints {
    /// What is not given follows from the rest, so that no secret goes to another cloud.
    pub(crate) fn new(
        mut cloud: Option<AzureCloud>,
        manager: Option<Endpoint>,
        authority: Option<Endpoint>,
    ) -> Result<Self> {
        for endpoint in manager.iter().chain(&authority) {
            let Some(its_cloud) = AzureCloud::of(endpoint) else {
                continue;
            };
            if *cloud.get_or_insert(its_cloud) != its_cloud {
                let message = format!("{endpoint} is in another cloud than the other settings");
                return Err(Error::invalid(message)
                    .with_hint("name the same cloud, its endpoint and its authority"));
            }
        }
        let cloud = cloud.unwrap_or_default();
        let or_usual = |endpoint: Option<Endpoint>, host: &str| match endpoint {
            Some(endpoint) => Ok(endpoint),
            None => Endpoint::parse(host, host, &Network::default()),
        };
        let manager = or_usual(manager, cloud.manager())?;
        let authority = or_usual(authority, cloud.authority())?;
        authority.admit(&manager)?;
        Ok(Self { manager, authority })
    }

    /// Entra ID, unless a login there would leave loopback.
    pub(crate) fn authority(&self) -> Result<&Endpoint> {
        self.manager.admit(&self.authority)?;
        Ok(&self.authority)
    }
}

/// These only compute addresses. Nothing is sent.
#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: Option<&str> = Some("http://127.0.0.1:1");

    fn hosts(
        cloud: Option<&str>,
        manager: Option<&str>,
        authority: Option<&str>,
    ) -> Result<String> {
        let parse = |url: &str| Endpoint::parse(url, "URL", &Network::default()).unwrap();
        let cloud = cloud.map(|name| AzureCloud::named(name).unwrap());
        let found = Endpoints::new(cloud, manager.map(parse), authority.map(parse))?;
        Ok(format!("{} {}", found.manager, found.authority()?))
    }

    #[test]
    fn any_one_setting_chooses_a_sovereign_cloud_whole() {
        let manager = "https://management.usgovcloudapi.net";
        let authority = "https://login.microsoftonline.us";
        let both = Ok(format!("{manager} {authority}"));
        assert_eq!(hosts(Some("usgovernment"), None, None), both);
        assert_eq!(hosts(Some("AzureUSGovernment"), None, None), both);
        assert_eq!(hosts(None, Some(manager), None), both);
        assert_eq!(hosts(None, None, Some(authority)), both);
        assert!(hosts(Some("china"), None, Some(authority)).is_err());
    }

    #[test]
    fn both_services_are_on_loopback_or_neither_is() {
        assert!(hosts(None, LOCAL, LOCAL).is_ok());
        assert!(hosts(None, LOCAL, None).is_err());
        assert!(hosts(None, None, LOCAL).is_err());
    }
}
