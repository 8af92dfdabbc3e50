use std::fmt;
use std::sync::Arc;

use anykube_core::{Account, Cloud, Error, Result};
use anykube_http::{Endpoint, Settings};
use uuid::Uuid;

use crate::client::{Client, Endpoints};
use crate::login::Source;
use crate::{AccessToken, Azure, AzureCloud, NAME};

/// Builds an [`Azure`]. It reads no variable and no file.
#[derive(Clone)]
#[must_use]
pub struct AzureBuilder {
    subscription: String,
    source: Source,
    source_name: String,
    cloud: Option<AzureCloud>,
    authority: Option<String>,
    settings: Settings,
}

impl AzureBuilder {
    pub(crate) fn new(subscription: String, source: Source, name: impl Into<String>) -> Self {
        Self {
            subscription,
            source,
            source_name: name.into(),
            cloud: None,
            authority: None,
            settings: Settings::default(),
        }
    }

    anykube_http::setters! {
        /// Sets the URL or host of Resource Manager, for which tokens are then asked. One on
        /// loopback needs an [`authority`](Self::authority) there too.
        endpoint
    }

    /// Sets the URL or host of Microsoft Entra ID, where an application logs in.
    pub fn authority(mut self, authority: impl Into<String>) -> Self {
        self.authority = Some(authority.into());
        self
    }

    /// Sets the cloud. The default is the one that the endpoint or authority belongs to, else the
    /// public one.
    pub fn cloud(mut self, cloud: AzureCloud) -> Self {
        self.cloud = Some(cloud);
        self
    }

    /// The provider. This sends no request.
    ///
    /// # Errors
    /// `Auth` for unusable credentials; `Invalid` for an unusable subscription, endpoint or network
    /// setting.
    pub fn build(self) -> Result<Azure> {
        let subscription = subscription_id(&self.subscription)?;
        let network = &self.settings.network;
        let manager = self.settings.parse_endpoint("the endpoint")?;
        let authority = match &self.authority {
            Some(url) => Some(Endpoint::parse(url, "the authority", network)?),
            None => None,
        };
        let endpoints = Endpoints::new(self.cloud, manager, authority)?;
        let login = self.source.login(&endpoints, &subscription)?;

        // A saved plan is tied to this text, so it cannot be applied in another subscription.
        let shown = format!("{} (subscription {subscription})", endpoints.manager);
        let identity = login.identity(AccessToken::identity);
        let account = Account::new(NAME, shown, self.source_name, identity.as_deref());
        let transport = self.settings.transport(&account)?;
        let client = Client::new(transport.clone(), login, endpoints.manager, subscription);
        let checked = transport.provider(Arc::new(client.clone()), Azure::RULES, account);
        Ok(Azure { client, checked })
    }
}

impl fmt::Debug for AzureBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AzureBuilder")
            .field("source", &self.source_name)
            .finish_non_exhaustive()
    }
}

/// The id as resource ids spell it. The text is not quoted, as a secret may stand there by mistake.
fn subscription_id(text: &str) -> Result<String> {
    match Uuid::try_parse(text.trim()) {
        Ok(id) => Ok(id.to_string()),
        Err(_) => Err(Error::invalid("the subscription's id is not a GUID")
            .with_hint("`az account list --output table` shows the ids of your subscriptions")),
    }
}
