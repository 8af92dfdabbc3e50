use std::fmt;

/// The way into an API server that stands behind a simulated cluster. Give it to
/// [`Simulator::set_api_access`](super::Simulator::set_api_access).
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ApiAccess {
    /// The server's URL.
    pub server: String,
    /// Its certificate authority's PEM, in base64.
    pub authority: String,
    /// A bearer token, for the clouds that hand one out.
    pub token: String,
    /// A client certificate's PEM, in base64, for the clouds that hand one out.
    pub certificate: String,
    /// That certificate's key, in the same form.
    pub key: String,
}

impl fmt::Debug for ApiAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiAccess")
            .field("server", &self.server)
            .finish_non_exhaustive()
    }
}
