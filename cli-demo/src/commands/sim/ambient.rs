//! The user's own variables that would outrank a simulator's, and so could lead a rehearsal to a
//! real account. The file unsets those that are empty here.

const AWS: &[(&str, &str)] = &[
    ("AWS_PROFILE", ""),
    ("AWS_DEFAULT_PROFILE", ""),
    // A manifest can name a profile too, with its own keys, login program and endpoints.
    ("AWS_CONFIG_FILE", "/dev/null"),
    ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ("AWS_SESSION_TOKEN", ""),
    ("AWS_SECURITY_TOKEN", ""),
    ("AWS_CREDENTIAL_EXPIRATION", ""),
    ("AWS_ROLE_ARN", ""),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", ""),
    ("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "false"),
    ("AWS_ENDPOINT_URL_AUTO_SCALING", ""),
    ("AWS_ENDPOINT_URL_EC2", ""),
    ("AWS_ENDPOINT_URL_EKS", ""),
    ("AWS_ENDPOINT_URL_SSO", ""),
    ("AWS_ENDPOINT_URL_SSO_OIDC", ""),
    ("AWS_ENDPOINT_URL_STS", ""),
    ("ANYKUBE_AWS_REGIONS", ""),
];

const AZURE: &[(&str, &str)] = &[
    // Hides az's logins, whose subscriptions a manifest can name.
    ("AZURE_CONFIG_DIR", "/dev/null"),
    ("AZURE_CLIENT_CERTIFICATE_PATH", ""),
    ("AZURE_FEDERATED_TOKEN_FILE", ""),
    ("ARM_CLIENT_CERTIFICATE", ""),
    ("ARM_CLIENT_CERTIFICATE_PATH", ""),
    ("ARM_CLIENT_ID", ""),
    ("ARM_CLIENT_SECRET", ""),
    ("ARM_CLIENT_SECRET_FILE_PATH", ""),
    ("ARM_ENVIRONMENT", ""),
    ("ARM_METADATA_HOSTNAME", ""),
    ("ARM_OIDC_TOKEN", ""),
    ("ARM_OIDC_TOKEN_FILE_PATH", ""),
    ("ARM_SUBSCRIPTION_ID", ""),
    ("ARM_TENANT_ID", ""),
    ("ARM_USE_MSI", ""),
    ("ARM_USE_OIDC", ""),
    ("IDENTITY_ENDPOINT", ""),
    ("IDENTITY_HEADER", ""),
];

const GCP: &[(&str, &str)] = &[
    // Hides gcloud's configurations, which a manifest can name, and the logins beside them.
    ("CLOUDSDK_CONFIG", "/dev/null"),
    ("CLOUDSDK_ACTIVE_CONFIG_NAME", ""),
    ("CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS", ""),
    ("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", ""),
    ("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", ""),
    ("CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT", ""),
    ("CLOUDSDK_BILLING_QUOTA_PROJECT", ""),
    ("CLOUDSDK_CORE_ACCOUNT", ""),
    ("CLOUDSDK_CORE_UNIVERSE_DOMAIN", ""),
    ("GCLOUD_KEYFILE_JSON", ""),
    ("GCLOUD_PROJECT", ""),
    ("GOOGLE_APPLICATION_CREDENTIALS", ""),
    ("GOOGLE_CLOUD_KEYFILE_JSON", ""),
    ("GOOGLE_CLOUD_PROJECT", ""),
    ("GOOGLE_CLOUD_QUOTA_PROJECT", ""),
    ("GOOGLE_CLOUD_UNIVERSE_DOMAIN", ""),
    ("GOOGLE_COMPUTE_CUSTOM_ENDPOINT", ""),
    ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", ""),
    ("GOOGLE_CREDENTIALS", ""),
    ("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", ""),
    ("GOOGLE_OAUTH_ACCESS_TOKEN", ""),
    ("GOOGLE_PROJECT", ""),
];

/// Each of those variables, with a value that disarms it.
pub(super) fn overrides() -> impl Iterator<Item = (String, String)> {
    let aws = if cfg!(feature = "aws") { AWS } else { &[] };
    let azure = if cfg!(feature = "azure") { AZURE } else { &[] };
    let gcp = if cfg!(feature = "gcp") { GCP } else { &[] };
    aws.iter()
        .chain(azure)
        .chain(gcp)
        .map(|&(name, value)| (name.into(), value.into()))
}
