//! The two families of variables: that of Azure's libraries, and Terraform's.

use std::path::PathBuf;
use std::sync::Arc;

use anykube_core::provider::{Keys, text};
use anykube_core::{Environment, Result};

use crate::login::{Application, CONVERT_TO_PEM, Certificate, Proof, auth};

/// One setting's name in each family.
type Pair = [&'static str; 2];

pub(super) const TENANT: Pair = ["AZURE_TENANT_ID", "ARM_TENANT_ID"];
pub(super) const CLIENT: Pair = ["AZURE_CLIENT_ID", "ARM_CLIENT_ID"];
pub(super) const SUBSCRIPTION: Pair = ["AZURE_SUBSCRIPTION_ID", "ARM_SUBSCRIPTION_ID"];

#[derive(Clone, Copy)]
enum Holds {
    Secret,
    SecretFile,
    CertificateFile,
    Pkcs12,
    Token,
    TokenFile,
}

/// Each family in the order in which its own tools try them.
const PROOFS: [(&str, Holds); 9] = [
    ("AZURE_CLIENT_SECRET", Holds::Secret),
    ("AZURE_CLIENT_CERTIFICATE_PATH", Holds::CertificateFile),
    ("AZURE_FEDERATED_TOKEN_FILE", Holds::TokenFile),
    ("ARM_CLIENT_CERTIFICATE_PATH", Holds::CertificateFile),
    ("ARM_CLIENT_CERTIFICATE", Holds::Pkcs12),
    ("ARM_CLIENT_SECRET", Holds::Secret),
    ("ARM_CLIENT_SECRET_FILE_PATH", Holds::SecretFile),
    ("ARM_OIDC_TOKEN", Holds::Token),
    ("ARM_OIDC_TOKEN_FILE_PATH", Holds::TokenFile),
];

/// The name and value of a setting, from either family. Two that differ are an error.
pub(super) fn agreed(env: &Environment, pair: Pair) -> Result<Option<(&'static str, &str)>> {
    let [first, second] = pair.map(|name| Some((name, env.get(name)?.trim())));
    if let (Some((name, value)), Some((other_name, other_value))) = (first, second)
        && !value.eq_ignore_ascii_case(other_value)
    {
        let error = auth(format!("{name} and {other_name} differ"));
        return Err(error.with_hint("unset the variables of one of the two logins"));
    }
    Ok(first.or(second))
}

/// The application that the variables hold a proof for, with the name of that variable.
pub(super) fn application(env: &Environment) -> Result<Option<(&'static str, Application)>> {
    for (variable, holds) in PROOFS {
        let Some(value) = env.get(variable) else {
            continue;
        };
        if variable.starts_with("ARM_OIDC") && !env.is_on("ARM_USE_OIDC") {
            continue;
        }
        let tenant = beside(env, variable, TENANT)?;
        let client = beside(env, variable, CLIENT)?;
        let proof = proof(env, variable, value, holds)?;
        return Ok(Some((variable, Application::new(tenant, client, proof))));
    }
    Ok(None)
}

/// A setting from the same family as `variable`.
fn beside<'a>(env: &'a Environment, variable: &str, pair: Pair) -> Result<&'a str> {
    agreed(env, pair)?;
    let [azure, terraform] = pair;
    let name = if variable.starts_with("ARM_") {
        terraform
    } else {
        azure
    };
    env.get(name).ok_or_else(|| {
        auth(format!("{variable} is set, but {name} is not"))
            .with_hint("a login comes whole from the AZURE_ variables or from the ARM_ ones")
    })
}

fn proof(env: &Environment, variable: &str, value: &str, holds: Holds) -> Result<Proof> {
    let not_pem = |why: &str| auth(format!("{variable} gives no PEM: {why}"));
    let file = || named_file(env, variable, value);
    Ok(match holds {
        Holds::Secret => Proof::Secret(value.into()),
        Holds::SecretFile => Proof::Secret(text::read_secret(&file()?)?),
        Holds::Token => Proof::Federated(Keys::new(value.into())),
        Holds::TokenFile => Proof::FederatedFile(file()?),
        Holds::CertificateFile => {
            let pem = text::read(&file()?)
                .map_err(|error| not_pem(error.message()).with_hint(CONVERT_TO_PEM))?;
            let name = format!("the file in {variable}");
            Proof::Certificate(Arc::new(Certificate::from_pem(&pem, &name)?))
        }
        Holds::Pkcs12 => {
            let hint = format!("{CONVERT_TO_PEM}; then name the file in {variable}_PATH");
            return Err(not_pem("it holds PKCS #12").with_hint(hint));
        }
    })
}

/// The value is not quoted, since a key or a token may stand there by mistake.
fn named_file(env: &Environment, variable: &str, value: &str) -> Result<PathBuf> {
    let path = env.path(value.trim());
    if !path.exists() {
        let error = auth(format!("{variable} names a file that cannot be found"));
        return Err(error.with_hint("correct the path, or unset it"));
    }
    Ok(path)
}
