//! Finds a login where Azure's libraries, its Terraform provider and az keep it. One that is named
//! but unusable is an error, since the next would act as someone else.

mod az;
#[cfg(test)]
mod tests;
mod variables;

use anykube_core::{Connection, Environment, Error, Result};
use anykube_http::{Endpoint, Network};

use self::az::{Profile, Subscription};
use self::variables::{CLIENT, SUBSCRIPTION, TENANT, agreed};
use crate::login::{Source, auth};
use crate::{AzureBuilder, AzureCloud};

const MANAGER: &str = "AZURE_RESOURCE_MANAGER_ENDPOINT";
const AUTHORITY: &str = "AZURE_AUTHORITY_HOST";
const CLOUD: &str = "ARM_ENVIRONMENT";
const CUSTOM_CLOUD: &str = "ARM_METADATA_HOSTNAME";

struct Found {
    source: Source,
    /// The words that say where it came from.
    name: String,
    subscription: String,
    cloud: Option<AzureCloud>,
}

pub(crate) fn builder(connection: &Connection) -> Result<AzureBuilder> {
    let env = &connection.env;
    let found = find(connection)?;
    let network = Network::from_environment(env);
    let mut builder = AzureBuilder::new(found.subscription, found.source, found.name);
    if let Some(cloud) = found.cloud {
        builder = builder.cloud(cloud);
    }
    // They are parsed here too, so that an error names the variable.
    if let Some(url) = env.get(MANAGER) {
        builder = builder.endpoint(Endpoint::parse(url, MANAGER, &network)?.to_string());
    }
    if let Some(url) = env.get(AUTHORITY) {
        builder = builder.authority(Endpoint::parse(url, AUTHORITY, &network)?.to_string());
    }
    Ok(builder.network(network).timing(connection.timing))
}

fn find(connection: &Connection) -> Result<Found> {
    let env = &connection.env;
    if let Some(name) = &connection.profile {
        return by_az(connection, Profile::read(env)?.named(name)?);
    }
    if let Some((variable, application)) = variables::application(env)? {
        return by_variables(env, Source::Application(application), variable);
    }
    if env.is_on("ARM_USE_MSI") {
        return by_machine(connection);
    }
    if env.get("ARM_USE_CLI").is_none() || env.is_on("ARM_USE_CLI") {
        let profile = Profile::read(env)?;
        if let Some(subscription) = profile.current(agreed(env, SUBSCRIPTION)?)? {
            check_against_variables(env, subscription)?;
            return by_az(connection, subscription);
        }
    }
    if connection.machine_identity {
        return by_machine(connection);
    }
    let place = az::place(env);
    let mut message = format!("found no credentials in the variables, or in {place}");
    if let Some((variable, _)) = agreed(env, CLIENT)? {
        message += &format!("; {variable} is set, but no secret, certificate or federated token");
    }
    Err(auth(message).with_hint(format!(
        "run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET and \
         AZURE_SUBSCRIPTION_ID; to act as this machine's managed identity, set {}=1",
        Connection::MACHINE_IDENTITY
    )))
}

/// The subscription is never az's default, which belongs to another login.
fn by_variables(env: &Environment, source: Source, name: &str) -> Result<Found> {
    let Some((_, subscription)) = agreed(env, SUBSCRIPTION)? else {
        let hint = format!("set {} or {}", SUBSCRIPTION[0], SUBSCRIPTION[1]);
        return Err(Error::invalid("no Azure subscription is set").with_hint(hint));
    };
    Ok(Found {
        source,
        name: name.into(),
        subscription: subscription.into(),
        cloud: cloud_in_variables(env)?,
    })
}

/// Building it fails without the opt-in.
fn by_machine(connection: &Connection) -> Result<Found> {
    let client = agreed(&connection.env, CLIENT)?;
    let source = Source::Machine {
        connection: Box::new(connection.clone()),
        client: client.map(|(_, id)| id.into()),
    };
    by_variables(&connection.env, source, "the machine's managed identity")
}

fn by_az(connection: &Connection, subscription: &Subscription) -> Result<Found> {
    let env = &connection.env;
    if subscription.is_of_machine() && !connection.machine_identity {
        let message = "az is logged in with this machine's own identity, which is turned off";
        let hint = format!("set {}=1 to allow it", Connection::MACHINE_IDENTITY);
        return Err(auth(message).with_hint(hint));
    }
    let user = &subscription.user.name;
    Ok(Found {
        source: Source::Az {
            env: env.clone(),
            user: user.clone(),
        },
        name: format!("the az login of {user}"),
        subscription: subscription.id.clone(),
        cloud: cloud_named(env, &subscription.environment_name, "az's cloud")?,
    })
}

/// Variables without a proof still say who is meant, as where a secret was forgotten.
fn check_against_variables(env: &Environment, subscription: &Subscription) -> Result<()> {
    let differs = |variable: &str, what: &str| {
        let message = format!("{variable} names another {what} than that of az's login");
        auth(message).with_hint(
            "set the application's secret, certificate or federated token too, unset the \
             variable, or name az's subscription as the `profile`",
        )
    };
    if let Some((variable, client)) = agreed(env, CLIENT)?
        && !subscription.is_of_client(client)
    {
        return Err(differs(variable, "identity"));
    }
    // A tenant's domain cannot be compared with the id that az keeps.
    if let Some((variable, tenant)) = agreed(env, TENANT)?
        && !tenant.contains('.')
        && !tenant.eq_ignore_ascii_case(&subscription.tenant_id)
    {
        return Err(differs(variable, "tenant"));
    }
    if let Some(cloud) = cloud_in_variables(env)?
        && Some(cloud) != AzureCloud::named(&subscription.environment_name)
    {
        return Err(differs(CLOUD, "cloud"));
    }
    Ok(())
}

fn cloud_in_variables(env: &Environment) -> Result<Option<AzureCloud>> {
    // Passing over it would send the login to the public cloud.
    if env.get(CUSTOM_CLOUD).is_some() && env.get(MANAGER).is_none() {
        let error = Error::invalid(format!("{CUSTOM_CLOUD} is not supported"));
        return Err(error.with_hint(format!("set {MANAGER} and {AUTHORITY} too")));
    }
    match env.get(CLOUD) {
        Some(name) => cloud_named(env, name, CLOUD),
        None => Ok(None),
    }
}

/// A cloud that we do not know needs its endpoint.
fn cloud_named(env: &Environment, name: &str, setting: &str) -> Result<Option<AzureCloud>> {
    let cloud = AzureCloud::named(name);
    if cloud.is_none() && env.get(MANAGER).is_none() {
        let message = format!("{setting} is {name:?}, and not public, usgovernment or china");
        let hint = format!("for another cloud, set {MANAGER} and {AUTHORITY}");
        return Err(Error::invalid(message).with_hint(hint));
    }
    Ok(cloud)
}
