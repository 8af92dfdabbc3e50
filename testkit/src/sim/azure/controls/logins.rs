//! Controls for logins.

use std::time::Duration;

use crate::sim::azure::{AzureSim, Proof};

impl AzureSim {
    /// A private key and then its certificate, as PEM, with which
    /// [`CLIENT_ID`](crate::sim::azure::CLIENT_ID) can log in. They are made on first use, once in
    /// a process, and every simulation in that process accepts them.
    ///
    /// # Panics
    /// If they cannot be made.
    #[cfg(feature = "tls")]
    pub fn client_certificate() -> String {
        use crate::sim::azure::logins::CERTIFICATE;
        use crate::sim::common::signing_key::{pem, private_pem};

        let key = private_pem();
        let certificate = CERTIFICATE.get_or_init(|| {
            let pair = rcgen::KeyPair::from_pem(&key).expect("the key can be read");
            let signed = rcgen::CertificateParams::default().self_signed(&pair);
            signed.expect("a certificate can be made").der().to_vec()
        });
        format!("{key}{}", pem("CERTIFICATE", certificate))
    }

    /// Every token stops working, and every login is refused. It is what
    /// [`Meddling::RevokeCredentials`](crate::sim::Meddling::RevokeCredentials) does.
    pub fn revoke_login(&mut self) {
        self.gateway.is_revoked = true;
    }

    /// The tokens that were issued so far give 401. New ones can be had, and
    /// [`ACCESS_TOKEN`](crate::sim::azure::ACCESS_TOKEN) stays valid.
    pub fn expire_tokens(&mut self) {
        for token in self.gateway.tokens.values_mut() {
            token.expires = Duration::ZERO;
        }
    }

    /// How long later tokens last on the simulator's clock. An hour at first.
    pub fn set_token_lifetime(&mut self, lifetime: Duration) {
        self.gateway.lifetime = lifetime;
    }

    /// Makes the token endpoint accept this federated token, and no other.
    pub fn set_federated_token(&mut self, token: &str) {
        self.gateway.federated_token = token.into();
    }

    /// Whether the machine has a managed identity, as at first, or its endpoint gives 400.
    pub fn set_managed_identity(&mut self, assigned: bool) {
        self.gateway.has_managed_identity = assigned;
    }

    /// How the token of the latest call to the Resource Manager was obtained.
    pub fn last_proof(&self) -> Option<Proof> {
        self.gateway.last_proof
    }

    /// The resource that this token is for, if the simulation issued it.
    pub fn audience_of(&self, token: &str) -> Option<String> {
        let issued = self.gateway.tokens.get(token)?;
        Some(issued.audience.clone())
    }
}
