//! Credentials and their errors. Every address here is on loopback, and every key is a dummy.

pub(crate) mod kubeconfigs;
pub(crate) mod links;

use std::sync::{Arc, Mutex};

use anykube_azure::{Azure, Credentials};
use anykube_core::{Cloud, Connection, Error, ErrorKind, Provider, Result};
use anykube_http::{Request, Response, tap};
use anykube_testkit::sim::azure::{
    AzureSim, CLIENT_ID, CLIENT_SECRET, FEDERATED_TOKEN, MANAGED_CLIENT_ID, SUBSCRIPTION, TENANT,
};
use anykube_testkit::sim::{CallKind, LogEntry};
use anykube_testkit::suite::{TestResult, World};
use futures_util::future::try_join_all;
use tempfile::TempDir;

use crate::harness;

type Pairs<'a> = &'a [(&'a str, &'a str)];

const OPT_IN: (&str, &str) = (Connection::MACHINE_IDENTITY, "1");
const AZURE: Pairs<'_> = &[("AZURE_TENANT_ID", TENANT), ("AZURE_CLIENT_ID", CLIENT_ID)];
const TERRAFORM: Pairs<'_> = &[("ARM_TENANT_ID", TENANT), ("ARM_CLIENT_ID", CLIENT_ID)];
const SECRET: (&str, &str) = ("AZURE_CLIENT_SECRET", CLIENT_SECRET);

/// A simulated cloud, and a folder for files.
struct User {
    world: World,
    folder: TempDir,
}

impl User {
    fn new() -> Self {
        Self {
            world: World::new(harness()),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// Writes a file in the folder, and gives its path.
    fn save(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().into()
    }

    /// Every service, the machine's too, is pointed at the simulator.
    fn connect(&self, who: Pairs<'_>, more: Pairs<'_>) -> Result<Azure> {
        let url = self.world.sim().url();
        let identity = format!("{url}/metadata/identity/oauth2/token");
        let usual = [
            ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION),
            ("AZURE_RESOURCE_MANAGER_ENDPOINT", url.as_str()),
            ("AZURE_AUTHORITY_HOST", url.as_str()),
            ("ARM_MSI_ENDPOINT", identity.as_str()),
        ];
        let variables = [&usual[..], who, more].concat();
        Azure::connect(&Connection::new(variables).timing(self.world.timing()))
    }

    fn build(&self, credentials: Credentials) -> Result<Azure> {
        let url = self.world.sim().url();
        Azure::builder(SUBSCRIPTION, credentials)
            .endpoint(&url)
            .authority(&url)
            .timing(self.world.timing())
            .build()
    }

    fn sim<T>(&self, action: impl FnOnce(&mut AzureSim) -> T) -> T {
        let sim = self.world.sim();
        sim.with(|azure: &mut AzureSim, _| action(azure)).unwrap()
    }

    /// Lists the clusters several times at once, and gives the logins that this took.
    async fn logins(&self, cloud: &Azure) -> Result<Vec<LogEntry>> {
        self.world.clear_log();
        let scope = self.world.scope();
        try_join_all((0..5).map(|_| cloud.clusters().list(&scope))).await?;
        let mut log = self.world.sim().log();
        log.retain(|entry| entry.call.action == CallKind::Login);
        Ok(log)
    }
}

#[track_caller]
fn assert_says(error: &Error, kind: ErrorKind, words: &[&str]) {
    let text = error.to_string();
    assert_eq!(error.kind(), kind, "{text}");
    assert_eq!(text.lines().count(), 1, "{text}");
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
    assert!(!text.contains("dummy"), "{text}");
}

pub(crate) async fn the_machine_is_asked_only_after_the_opt_in() -> TestResult {
    let user = User::new();
    let opt_in = "ANYKUBE_MACHINE_IDENTITY=1";
    let error = user.connect(&[], &[]).unwrap_err();
    let words = ["found no credentials", "az login", opt_in];
    assert_says(&error, ErrorKind::Auth, &words);
    let error = user.connect(&[], &[("ARM_USE_MSI", "true")]).unwrap_err();
    assert_says(&error, ErrorKind::Auth, &[opt_in]);
    assert!(user.world.sim().log().is_empty());

    let cloud = user.connect(&[("ARM_CLIENT_ID", MANAGED_CLIENT_ID)], &[OPT_IN])?;
    let logins = user.logins(&cloud).await?;
    assert_eq!(logins.len(), 1);
    let client = logins[0].request.param("client_id");
    assert_eq!(client.as_deref(), Some(MANAGED_CLIENT_ID));

    user.sim(|azure| azure.set_managed_identity(false));
    let error = user.logins(&user.connect(&[], &[OPT_IN])?).await;
    assert_says(
        &error.err().unwrap(),
        ErrorKind::Auth,
        &["managed identity"],
    );
    Ok(())
}

pub(crate) async fn an_apps_identity_endpoint_gets_its_header() -> TestResult {
    let user = User::new();
    let url = format!("{}/metadata/identity/oauth2/token", user.world.sim().url());
    let app = [
        ("ARM_MSI_ENDPOINT", ""),
        ("IDENTITY_ENDPOINT", url.as_str()),
        ("IDENTITY_HEADER", "dummy"),
    ];
    assert!(user.connect(&app, &[]).is_err());
    let logins = user.logins(&user.connect(&app, &[OPT_IN])?).await?;
    assert_eq!(logins[0].request.header("x-identity-header"), Some("dummy"));
    Ok(())
}

pub(crate) async fn a_secret_logs_in_once_and_again_when_its_token_is_turned_down() -> TestResult {
    let user = User::new();
    let cloud = user.build(Credentials::client_secret(TENANT, CLIENT_ID, CLIENT_SECRET))?;
    let recorded = Arc::new(Mutex::new(Vec::new()));
    let noted = recorded.clone();
    let watcher = move |request: &Request, _: Option<&Response>| {
        noted.lock().unwrap().push(request.operation);
    };
    assert_eq!(tap::watch(watcher, user.logins(&cloud)).await?.len(), 1);
    assert!(!recorded.lock().unwrap().contains(&"token"));

    assert_eq!(user.logins(&cloud).await?.len(), 0);
    user.sim(AzureSim::expire_tokens);
    assert_eq!(user.logins(&cloud).await?.len(), 1);
    Ok(())
}

pub(crate) async fn each_proof_logs_in_by_each_familys_variables() -> TestResult {
    let user = User::new();
    let secret = user.save("secret", &format!("{CLIENT_SECRET}\n"));
    let certificate = user.save("application.pem", &AzureSim::client_certificate());
    let token = user.save("token", &format!("{FEDERATED_TOKEN}\n"));
    for (who, variable, value) in [
        (AZURE, "AZURE_CLIENT_SECRET", CLIENT_SECRET),
        (AZURE, "AZURE_CLIENT_CERTIFICATE_PATH", certificate.as_str()),
        (AZURE, "AZURE_FEDERATED_TOKEN_FILE", token.as_str()),
        (TERRAFORM, "ARM_CLIENT_SECRET", CLIENT_SECRET),
        (TERRAFORM, "ARM_CLIENT_SECRET_FILE_PATH", secret.as_str()),
        (
            TERRAFORM,
            "ARM_CLIENT_CERTIFICATE_PATH",
            certificate.as_str(),
        ),
        (TERRAFORM, "ARM_OIDC_TOKEN", FEDERATED_TOKEN),
        (TERRAFORM, "ARM_OIDC_TOKEN_FILE_PATH", token.as_str()),
    ] {
        let cloud = user.connect(who, &[(variable, value), ("ARM_USE_OIDC", "true")])?;
        assert_eq!(cloud.account().source, variable);
        assert_eq!(user.logins(&cloud).await?.len(), 1, "{variable}");
    }
    Ok(())
}

pub(crate) async fn a_certificate_is_found_in_a_chain_and_needs_its_key() -> TestResult {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    let user = User::new();
    let pem = AzureSim::client_certificate();
    let (key, certificate) = pem.split_at(pem.find(BEGIN).unwrap());
    let other = format!("{BEGIN}\nAAAA\n-----END CERTIFICATE-----\n");
    let credentials = |pem: String| Credentials::certificate(TENANT, CLIENT_ID, pem);

    let cloud = user.build(credentials(format!("{other}{certificate}{key}"))?)?;
    assert_eq!(user.logins(&cloud).await?.len(), 1);
    for (pem, words) in [
        (certificate.to_owned(), "no unencrypted RSA key"),
        (format!("{key}{other}"), "no certificate for its key"),
    ] {
        assert_says(&credentials(pem).unwrap_err(), ErrorKind::Auth, &[words]);
    }
    Ok(())
}

pub(crate) async fn a_federated_token_is_read_afresh_for_each_login() -> TestResult {
    let user = User::new();
    let path = user.save("token", FEDERATED_TOKEN);
    let cloud = user.connect(AZURE, &[("AZURE_FEDERATED_TOKEN_FILE", path.as_str())])?;
    user.logins(&cloud).await?;

    user.save("token", "dummy.next");
    user.sim(|azure| azure.set_federated_token("dummy.next"));
    user.sim(AzureSim::expire_tokens);
    assert_eq!(user.logins(&cloud).await?.len(), 1);
    Ok(())
}

pub(crate) async fn a_refused_login_is_named_and_nobody_else_acts() -> TestResult {
    let user = User::new();
    let cloud = user.connect(AZURE, &[(SECRET.0, "dummy-wrong"), OPT_IN])?;
    let error = user.logins(&cloud).await.err().unwrap();
    let words = [CLIENT_ID, "AADSTS", "check the tenant"];
    assert_says(&error, ErrorKind::Auth, &words);
    let is_token_call = |entry: &LogEntry| entry.request.path.ends_with("/v2.0/token");
    assert!(user.world.sim().log().iter().all(is_token_call));
    Ok(())
}

pub(crate) async fn a_mistyped_subscription_is_never_an_empty_one() -> TestResult {
    let user = User::new();
    let other = "00000000-0000-0000-0000-000000000001";
    let cloud = user.connect(AZURE, &[SECRET, ("AZURE_SUBSCRIPTION_ID", other)])?;
    assert!(cloud.account().endpoint.contains(other));
    let error = user.logins(&cloud).await.err().unwrap();
    assert_says(&error, ErrorKind::Invalid, &["check the subscription's id"]);
    Ok(())
}
