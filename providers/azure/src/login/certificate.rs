//! An application's certificate, and the assertions that its key signs.

use anykube_core::{Result, SecretString, Timestamp};
use anykube_http::Endpoint;
use anykube_http::oauth::SigningKey;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use serde_json::json;
use sha1::{Digest, Sha1};
use uuid::Uuid;

use super::auth;

pub(crate) const CONVERT_TO_PEM: &str = "put the certificate and its key into one PEM file, \
    without a password; `openssl pkcs12 -in FILE.pfx -out FILE.pem -nodes` converts PKCS #12";
const ASSERTION_SECONDS: i64 = 600;

pub(crate) struct Certificate {
    key: SigningKey,
    /// Its SHA-1 in base64url, by which Entra ID finds it.
    pub thumbprint: String,
}

impl Certificate {
    /// Errors call the text `name`.
    pub(crate) fn from_pem(pem: &str, name: &str) -> Result<Self> {
        let lacks = |what: &str| auth(format!("{name} holds no {what}")).with_hint(CONVERT_TO_PEM);
        let Some(key) = SigningKey::from_pem(pem) else {
            return Err(lacks("unencrypted RSA key of 2048 bits or more"));
        };
        // A chain comes in either order. Ours is the certificate that holds the key's public half.
        let public_key = key.public_key();
        let mut thumbprint = None;
        let certificates = CertificateDer::pem_slice_iter(pem.as_bytes());
        for certificate in certificates.map_while(Result::ok) {
            let der: &[u8] = certificate.as_ref();
            if der.windows(public_key.len()).any(|part| part == public_key) {
                thumbprint = Some(URL_SAFE_NO_PAD.encode(Sha1::digest(der)));
                break;
            }
        }
        match thumbprint {
            Some(thumbprint) => Ok(Self { key, thumbprint }),
            None => Err(lacks("certificate for its key")),
        }
    }

    /// The signed JWT that proves to the token endpoint at `url` that we are `client`.
    pub(super) fn assertion(&self, client: &str, url: &Endpoint) -> Result<SecretString> {
        let now = Timestamp::now().as_second();
        let claims = json!({
            "aud": url.to_string(),
            "iss": client,
            "sub": client,
            "jti": Uuid::new_v4().to_string(),
            "iat": now,
            "exp": now + ASSERTION_SECONDS,
        });
        let jwt = self.key.jwt(&json!({"x5t": self.thumbprint}), &claims)?;
        Ok(jwt.into())
    }
}
