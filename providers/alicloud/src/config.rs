//! Finds keys where the vendor's SDKs, CLI and Terraform provider keep them.

use anykube_core::provider::reply::lenient;
use anykube_core::provider::{Keys, json, text};
use anykube_core::{Connection, Environment, Error, ErrorKind, Result};
use anykube_http::{Endpoint, Network};

use crate::{AlicloudBuilder, Credentials};

const ENDPOINT: &str = "ALIBABA_CLOUD_ENDPOINT";
const PROFILE: &[&str] = &["ALIBABA_CLOUD_PROFILE", "ALIBABACLOUD_PROFILE", "ALICLOUD_PROFILE"];
const REGION: &[&str] = &[
    "ALIBABA_CLOUD_REGION_ID",
    "ALIBABACLOUD_REGION_ID",
    "ALICLOUD_REGION_ID",
    "ALICLOUD_REGION",
    "ALIBABA_CLOUD_REGION",
];
/// The id, secret and token in each tool's spelling. A key never takes parts from two rows.
const KEYS: [[&str; 3]; 4] = [
    ["ALIBABA_CLOUD_ACCESS_KEY_ID", "ALIBABA_CLOUD_ACCESS_KEY_SECRET", "ALIBABA_CLOUD_SECURITY_TOKEN"],
    ["ALIBABACLOUD_ACCESS_KEY_ID", "ALIBABACLOUD_ACCESS_KEY_SECRET", "ALIBABACLOUD_SECURITY_TOKEN"],
    ["ALICLOUD_ACCESS_KEY_ID", "ALICLOUD_ACCESS_KEY_SECRET", "ALICLOUD_SECURITY_TOKEN"],
    ["ALICLOUD_ACCESS_KEY", "ALICLOUD_SECRET_KEY", "ALICLOUD_SECURITY_TOKEN"],
];
const OIDC: [&str; 3] =
    ["ALIBABA_CLOUD_ROLE_ARN", "ALIBABA_CLOUD_OIDC_PROVIDER_ARN", "ALIBABA_CLOUD_OIDC_TOKEN_FILE"];
const FILE_OFF: [&str; 2] = ["ALIBABA_CLOUD_CLI_PROFILE_DISABLED", "ALIBABA_CLOUD_IGNORE_PROFILE"];
const SET_KEYS: &str = "set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET";

lenient! {
    struct File() { current: String, profiles: Vec<Option<Profile>> }
    struct Profile() {
        name: String,
        mode: String,
        region_id: String,
        endpoint: String,
        access_key_id: String,
        access_key_secret: String,
        sts_token: String,
        ram_role_arn: String,
    }
}

pub(crate) fn builder(connection: &Connection) -> Result<AlicloudBuilder> {
    let env = &connection.env;
    let network = Network::from_environment(env);
    let found = match connection.profile.as_deref().or(env.first(PROFILE).map(|(_, name)| name)) {
        Some(name) => from_file(env, Some(name), &network),
        None => from_variables(env, &network).transpose().unwrap_or_else(|| from_file(env, None, &network)),
    };
    Ok(found?.network(network).timing(connection.timing))
}

fn auth(message: String) -> Error {
    Error::new(ErrorKind::Auth, message)
}

fn from_variables(env: &Environment, network: &Network) -> Result<Option<AlicloudBuilder>> {
    let Some([id, secret, token]) =
        KEYS.into_iter().find(|[id, secret, _]| env.first(&[id, secret]).is_some())
    else {
        return refuse_oidc(env).map(|()| None);
    };
    let needed = |name, other| {
        env.get(name).map(str::trim).ok_or_else(|| auth(format!("{other} is set, but {name} is not")))
    };
    let mut credentials = Credentials::new(needed(id, secret)?, needed(secret, id)?);
    if let Some(token) = env.get(token) {
        credentials = credentials.security_token(token.trim());
    }
    let mut builder = AlicloudBuilder::new(Keys::new(credentials), id);
    if let Some(url) = env.get(ENDPOINT) {
        builder = builder.endpoint(Endpoint::parse(url, ENDPOINT, network)?.to_string());
    }
    Ok(Some(
        env.first(REGION).into_iter().fold(builder, |builder, (_, region)| builder.region(region.trim())),
    ))
}

/// The vendor's SDKs would assume that role, and the file's current profile would act as another identity.
fn refuse_oidc(env: &Environment) -> Result<()> {
    let set: Vec<_> = OIDC.into_iter().filter(|name| env.get(name).is_some()).collect();
    if set.is_empty() {
        return Ok(());
    }
    Err(auth(format!("assuming a role through {} is not supported", set.join(", "))).with_hint(format!(
        "get a temporary key, and {SET_KEYS} with ALIBABA_CLOUD_SECURITY_TOKEN; or name a profile"
    )))
}

fn from_file(env: &Environment, name: Option<&str>, network: &Network) -> Result<AlicloudBuilder> {
    let missing = |why: String| match name {
        Some(name) => auth(format!("there is no profile `{name}`: {why}")),
        None => auth(format!("found no access key: the variables are not set, and {why}"))
            .with_hint(format!("{SET_KEYS}, or run `aliyun configure`")),
    };
    if let Some(switch) = FILE_OFF.into_iter().find(|switch| env.is_on(switch)) {
        return Err(missing(format!("{switch} turns ~/.aliyun/config.json off")));
    }
    let home = env.home().ok_or_else(|| missing("without HOME there is no ~/.aliyun/config.json".into()))?;
    let path = home.join(".aliyun").join("config.json");
    let shown = path.display();
    let text = text::read_if_present(&path)?.ok_or_else(|| missing(format!("{shown} does not exist")))?;
    let file = File::parse(&text).map_err(|why| Error::invalid(format!("{shown} is malformed{why}")))?;
    let wanted = name.unwrap_or(if file.current.is_empty() { "default" } else { &file.current });
    let profile = file.profiles.iter().flatten().find(|profile| profile.name == wanted).ok_or_else(|| {
        let names: Vec<_> = file.profiles.iter().flatten().map(|profile| profile.name.as_str()).collect();
        missing(format!("{shown} has the profiles [{}], and not `{wanted}`", names.join(", ")))
    })?;

    let source = format!("profile `{wanted}` in {shown}");
    let own = Some(&profile.endpoint).filter(|url| !url.is_empty());
    let own =
        own.map(|url| Endpoint::parse(url, &format!("the endpoint of {source}"), network)).transpose()?;
    if let Some(url) = env.get(ENDPOINT)
        && own != Some(Endpoint::parse(url, ENDPOINT, network)?)
    {
        return Err(Error::invalid(format!("{ENDPOINT} is not the endpoint of {source}"))
            .with_hint(format!("unset it to use the profile, or name no profile and {SET_KEYS}")));
    }
    let mut builder = AlicloudBuilder::new(Keys::new(profile.credentials(&source)?), source);
    if let Some(endpoint) = own {
        builder = builder.endpoint(endpoint.to_string());
    }
    Ok(if profile.region_id.is_empty() { builder } else { builder.region(&profile.region_id) })
}

impl File {
    /// As the vendor's CLI reads it: keys have no case, and of a repeated one the last counts.
    fn parse(text: &str) -> Result<Self, String> {
        // The parser's own messages could quote a secret.
        let document = serde_json::from_str(text)
            .map_err(|error| format!(" at line {}, column {}", error.line(), error.column()))?;
        serde_json::from_value(json::with_lower_case_keys(document))
            .map_err(|_| ": expected a list of `profiles` whose settings are text".into())
    }
}

impl Profile {
    fn credentials(&self, source: &str) -> Result<Credentials> {
        let mode = match self.mode.as_str() {
            "" if !self.sts_token.is_empty() => "StsToken",
            "" if !self.ram_role_arn.is_empty() => "RamRoleArn",
            "" => "AK",
            mode => mode,
        };
        let needed = |value: &str, key| match value.trim() {
            "" => Err(auth(format!("{source} has no {key}")).with_hint("run `aliyun configure`")),
            value => Ok(value.to_owned()),
        };
        let key = || -> Result<_> {
            let id = needed(&self.access_key_id, "access_key_id")?;
            Ok(Credentials::new(id, needed(&self.access_key_secret, "access_key_secret")?))
        };
        match mode {
            "AK" => key(),
            "StsToken" => Ok(key()?.security_token(needed(&self.sts_token, "sts_token")?)),
            // A role's profile holds plain keys too, but those would act as another identity.
            _ => Err(auth(format!("{source} has the mode {mode}, and only AK and StsToken are supported"))
                .with_hint(format!("get a temporary key, and {SET_KEYS} with ALIBABA_CLOUD_SECURITY_TOKEN"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use anykube_core::{Account, Provider};
    use serde_json::json;

    use super::*;

    const KEY: [(&str, &str); 2] = [(KEYS[0][0], "dummy-id"), (KEYS[0][1], "dummy-secret")];

    fn connect(variables: &[(&str, &str)], profile: Option<&str>) -> Result<Account> {
        let (id, secret) = ("dummy-file-id", "dummy-file-secret");
        let file = json!({"current": "work", "meta_path": "", "profiles": [
            {"name": "work", "mode": "AK", "access_key_id": id, "access_key_secret": secret, "sts_token": null},
            {"name": "role", "access_key_id": id, "access_key_secret": secret, "ram_role_arn": "acs:ram::1:role/a"},
            {"name": "sts", "mode": "StsToken", "access_key_id": id, "access_key_secret": secret},
        ]});
        connect_with(&file.to_string(), variables, profile)
    }

    fn connect_with(file: &str, variables: &[(&str, &str)], profile: Option<&str>) -> Result<Account> {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join(".aliyun")).unwrap();
        std::fs::write(home.path().join(".aliyun/config.json"), file).unwrap();
        let mut connection =
            Connection::new(variables.iter().copied().chain([("HOME", home.path().to_str().unwrap())]));
        connection.profile = profile.map(Into::into);
        Ok(builder(&connection)?.build()?.account().clone())
    }

    #[test]
    fn a_named_profile_comes_before_the_variables_and_those_before_the_current_profile() {
        assert!(connect(&KEY, Some("work")).unwrap().source.starts_with("profile `work`"));
        assert_eq!(connect(&KEY, None).unwrap().source, "ALIBABA_CLOUD_ACCESS_KEY_ID");
        assert!(connect(&[], None).unwrap().source.starts_with("profile `work`"));
        let terraform = [("ALICLOUD_ACCESS_KEY", "dummy-id"), ("ALICLOUD_SECRET_KEY", "dummy-secret")];
        assert_eq!(connect(&terraform, None).unwrap().source, "ALICLOUD_ACCESS_KEY");
    }

    #[test]
    fn a_role_in_the_variables_never_falls_back_to_the_current_profile() {
        let role = OIDC.map(|name| (name, "dummy"));
        let error = connect(&role, None).unwrap_err().to_string();
        assert!(OIDC.iter().all(|name| error.contains(name)) && !error.contains("dummy"), "{error}");
        assert_eq!(connect(&role[..1], None).unwrap_err().kind(), ErrorKind::Auth);
        assert!(connect(&role, Some("work")).is_ok() && connect(&[&role[..], &KEY].concat(), None).is_ok());
    }

    #[test]
    fn what_cannot_be_used_is_refused_by_name() {
        for (variables, profile, expected) in [
            (&KEY[..], Some("nope"), "no profile `nope`"),
            (&[], Some("role"), "mode RamRoleArn"),
            (&[], Some("sts"), "has no sts_token"),
            (&[KEY[0], ("ALICLOUD_SECRET_KEY", "dummy")], None, "ALIBABA_CLOUD_ACCESS_KEY_SECRET is not"),
            (&[(ENDPOINT, "http://127.0.0.1:1")], None, "is not the endpoint of profile `work`"),
            (&[(FILE_OFF[0], "true")], None, "found no access key"),
            (&[KEY[0], KEY[1], (REGION[0], "a.test/")], None, "is not a region"),
        ] {
            let error = connect(variables, profile).unwrap_err().to_string();
            assert!(error.contains(expected) && !error.contains("dummy"), "{error}");
        }
    }

    #[test]
    fn the_file_is_read_as_the_vendors_cli_reads_it() {
        let file = r#"{"current": "old", "current": "work", "Profiles":
            [null, {"Name": "work", "access_key_id": "dummy-id", "ACCESS_KEY_SECRET": "dummy-secret"}]}"#;
        assert!(connect_with(file, &[], None).unwrap().source.starts_with("profile `work`"));
        let error = connect_with(r#"{"profiles": "dummy-secret"}"#, &[], None).unwrap_err().to_string();
        assert!(error.contains("config.json") && !error.contains("dummy"), "{error}");
    }
}
