//! The managed identity of the VM, app or container that we run in.

use std::time::Duration;

use anykube_core::provider::async_trait;
use anykube_core::{Connection, Result, SecretString};
use anykube_http::{Endpoint, IdentityService, Issuer, Method, Request, Transport};
use serde::Deserialize;
use serde_json::Value;

use super::ending_at;
use crate::{AccessToken, NAME};

const USUAL_URL: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const TERRAFORM_URL: &str = "ARM_MSI_ENDPOINT";
/// App Service and Container Apps set these two.
const APP_URL: &str = "IDENTITY_ENDPOINT";
const APP_SECRET: &str = "IDENTITY_HEADER";

pub(super) struct Machine {
    service: IdentityService,
    request: Request,
}

#[derive(Deserialize)]
struct Reply {
    access_token: SecretString,
    #[serde(default)]
    expires_on: Value,
}

impl Machine {
    /// Fails without the opt-in.
    pub(super) fn new(
        connection: &Connection,
        client: Option<String>,
        manager: &Endpoint,
    ) -> Result<Self> {
        let env = &connection.env;
        let (source, url) = env
            .first(&[TERRAFORM_URL, APP_URL])
            .unwrap_or(("the metadata service", USUAL_URL));
        let service = IdentityService::new(connection, NAME, url, source)?;
        manager.admit(service.endpoint())?;

        let mut request = service
            .request("managed_identity_token", Method::GET)
            .query("api-version", "2019-08-01")
            .query("resource", manager)
            .header("metadata", "true");
        if let Some(client) = client {
            request = request.query("client_id", client);
        }
        if let Some(secret) = env.get(APP_SECRET).filter(|_| source == APP_URL) {
            request = request.header("x-identity-header", secret);
        }
        Ok(Self { service, request })
    }
}

#[async_trait]
impl Issuer<AccessToken> for Machine {
    async fn issue(&self, _: &Transport) -> Result<(AccessToken, Duration)> {
        let reply: Reply = self.service.send(self.request.clone()).await?.json()?;
        Ok(ending_at(reply.access_token, &reply.expires_on))
    }

    fn failure(&self) -> String {
        "cannot get a token for this machine's managed identity".into()
    }

    fn identity(&self) -> Option<String> {
        let endpoint = self.service.endpoint();
        Some(format!("{endpoint}\0{}", self.request.target()))
    }
}
