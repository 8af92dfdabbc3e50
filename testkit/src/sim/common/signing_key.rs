//! The RSA key with which a simulation's clients sign their logins.
//!
//! Making one takes a while, so a process does so once, on first use.

use std::sync::OnceLock;

use aws_lc_rs::encoding::{AsDer, Pkcs8V1Der};
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;

/// These make a line of 64 characters.
const BYTES_IN_A_LINE: usize = 48;

static KEY: OnceLock<KeyPair> = OnceLock::new();

fn pair() -> &'static KeyPair {
    KEY.get_or_init(|| KeyPair::generate(KeySize::Rsa2048).expect("an RSA key can be made"))
}

/// The private key in PKCS #8.
///
/// # Panics
/// If no key can be made.
pub fn private_pem() -> String {
    let der: Pkcs8V1Der<'_> = pair().as_der().expect("an RSA key can be written");
    pem("PRIVATE KEY", der.as_ref())
}

/// A PEM block of these bytes.
pub fn pem(label: &str, bytes: &[u8]) -> String {
    let mut pem = format!("-----BEGIN {label}-----\n");
    for line in bytes.chunks(BYTES_IN_A_LINE) {
        pem += &BASE64_STANDARD.encode(line);
        pem += "\n";
    }
    pem + &format!("-----END {label}-----\n")
}

/// The header and the claims of a JWT, if the key has signed it with RS256.
pub fn verify(jwt: &str) -> Option<(Value, Value)> {
    let decode = |part: &str| {
        BASE64_URL_SAFE_NO_PAD
            .decode(part.trim_end_matches('='))
            .ok()
    };
    let (message, signature) = jwt.rsplit_once('.')?;
    let (header, claims) = message.split_once('.')?;
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.get()?.public_key());
    public
        .verify(message.as_bytes(), &decode(signature)?)
        .ok()?;

    let header: Value = serde_json::from_slice(&decode(header)?).ok()?;
    let claims: Value = serde_json::from_slice(&decode(claims)?).ok()?;
    (header["alg"] == "RS256").then_some((header, claims))
}

/// A JWT that the key has signed.
#[cfg(test)]
pub(crate) fn sign(header: &Value, claims: &Value) -> String {
    use aws_lc_rs::rand::SystemRandom;
    use aws_lc_rs::signature::RSA_PKCS1_SHA256;

    let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let message = parts.join(".");
    let mut signature = vec![0; pair().public_modulus_len()];
    let random = SystemRandom::new();
    pair()
        .sign(
            &RSA_PKCS1_SHA256,
            &random,
            message.as_bytes(),
            &mut signature,
        )
        .unwrap();
    format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}
