//! One server's keys, certificates and tokens, all made afresh.

use std::path::Path;
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};

use super::CLOUD_USER;
use crate::sim::ApiAccess;

/// A certificate and its key, or the two halves of a key, as PEM.
struct Pair {
    public: String,
    private: String,
}

pub(super) struct Credentials {
    pub(super) ca: String,
    pub(super) admin_token: String,
    cloud_token: String,
    cloud_user: Pair,
    server: Pair,
    /// Signs the tokens of service accounts.
    accounts: Pair,
}

impl Credentials {
    pub(super) fn generate() -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, "anykube test cluster CA");
        let ca = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let issue = |name: &str, purpose| -> Result<Pair, rcgen::Error> {
            let mut params = CertificateParams::new(["127.0.0.1".to_string()])?;
            params.distinguished_name.push(DnType::CommonName, name);
            params.extended_key_usages = vec![purpose];
            let key = KeyPair::generate()?;
            Ok(Pair {
                public: params.signed_by(&key, &ca)?.pem(),
                private: key.serialize_pem(),
            })
        };
        let accounts = KeyPair::generate()?;
        Ok(Self {
            ca: ca.pem(),
            admin_token: format!("dummy-admin-{:032x}", fastrand::u128(..)),
            cloud_token: format!("dummy-cloud-{:032x}", fastrand::u128(..)),
            cloud_user: issue(CLOUD_USER, ExtendedKeyUsagePurpose::ClientAuth)?,
            server: issue("kube-apiserver", ExtendedKeyUsagePurpose::ServerAuth)?,
            accounts: Pair {
                public: accounts.public_key_pem(),
                private: accounts.serialize_pem(),
            },
        })
    }

    /// Writes the files that the server's flags name.
    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        let tokens = format!(
            "{},admin,admin,system:masters\n{},{CLOUD_USER},{CLOUD_USER}\n",
            self.admin_token, self.cloud_token
        );
        for (name, text) in [
            ("ca.crt", &self.ca),
            ("server.crt", &self.server.public),
            ("server.key", &self.server.private),
            ("accounts.pub", &self.accounts.public),
            ("accounts.key", &self.accounts.private),
            ("tokens.csv", &tokens),
        ] {
            fs::write(folder.join(name), text)?;
        }
        Ok(())
    }

    pub(super) fn cloud_access(&self, server: &str) -> ApiAccess {
        ApiAccess {
            server: server.into(),
            authority: BASE64_STANDARD.encode(&self.ca),
            token: self.cloud_token.clone(),
            certificate: BASE64_STANDARD.encode(&self.cloud_user.public),
            key: BASE64_STANDARD.encode(&self.cloud_user.private),
        }
    }
}
