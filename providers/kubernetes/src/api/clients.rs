//! The one thing that a gate keeps between questions: a signed-in client for each cluster.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anykube_core::{AccountKey, ClusterRef, Error, Provider, Result};
use anykube_http::TokenCache;
use jiff::Timestamp;

use super::Api;
use super::kubeconfig::Context;
use crate::Access;
use crate::access::LIFETIME;

/// A clock that is ahead must not make each request sign in anew.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub(crate) struct Clients {
    access: Access,
    slots: Arc<Mutex<HashMap<(AccountKey, ClusterRef), Slot>>>,
}

#[derive(Debug)]
struct Slot {
    used: Instant,
    session: Arc<TokenCache<Session>>,
}

impl Clients {
    pub(crate) fn new(access: Access) -> Self {
        Self {
            access,
            slots: Arc::default(),
        }
    }

    pub(crate) fn api<'a>(
        &'a self,
        provider: &'a dyn Provider,
        cluster: &'a ClusterRef,
    ) -> Api<'a> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|_, slot| slot.used.elapsed() < LIFETIME);
        let key = (provider.account().key(), cluster.clone());
        let slot = slots.entry(key).or_insert_with(|| Slot {
            used: Instant::now(),
            session: Arc::new(TokenCache::retrying()),
        });
        slot.used = Instant::now();
        Api {
            provider,
            cluster,
            access: &self.access,
            session: slot.session.clone(),
        }
    }
}

pub(super) struct Session {
    pub(super) client: kube::Client,
    /// The API's origin, for messages.
    pub(super) server: String,
}

impl Session {
    /// Fetches credentials from the cloud. Gives the client, and how long it serves.
    pub(super) async fn open(
        provider: &dyn Provider,
        cluster: &ClusterRef,
        access: &Access,
    ) -> Result<(Self, Duration)> {
        let timing = provider.timing();
        let request = access.request(provider.rules().capabilities());
        let kubeconfig = provider.clusters().kubeconfig(cluster, &request).await?;
        let mut context = Context::read(&kubeconfig, &provider.account().endpoint)?;
        let plugin_expires = context.sign_in(access, timing.request_timeout).await?;

        let server = context.server.origin();
        let mut config = context.into_config()?;
        config.connect_timeout = Some(timing.connect_timeout);
        // It would wait out a disruption budget's 429, inside what has to be a short turn.
        config.default_retry = false;
        // kube's error may quote the credentials.
        let client = kube::Client::try_from(config).map_err(|_| {
            Error::invalid("the cluster's kubeconfig has a certificate or key that cannot be used")
        })?;
        let expires = plugin_expires.or(kubeconfig.expires());
        let lifetime = lifetime(expires, Timestamp::now());
        Ok((Self { client, server }, lifetime))
    }
}

fn lifetime(expires: Option<Timestamp>, now: Timestamp) -> Duration {
    let Some(expires) = expires else {
        return LIFETIME;
    };
    let left = Duration::try_from(expires.duration_since(now)).unwrap_or_default();
    left.clamp(SHORTEST_LIFETIME, LIFETIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_kept_as_long_as_its_credentials_within_bounds() {
        let now = Timestamp::now();
        let minutes = |minutes: u64| Duration::from_secs(minutes * 60);
        assert_eq!(lifetime(Some(now + minutes(5)), now), minutes(5));
        assert_eq!(lifetime(Some(now + minutes(500)), now), LIFETIME);
        assert_eq!(lifetime(Some(now - minutes(5)), now), SHORTEST_LIFETIME);
        assert_eq!(lifetime(None, now), LIFETIME);
    }
}
