//! `kubeconfig`.

use anykube::provider::text::printable;
use anykube::{Environment, Kubeconfig, KubeconfigRequest, Result};

use crate::session::Session;
use crate::{Status, args, json};

pub(crate) async fn fetch(session: &Session<'_>, args: &args::Kubeconfig) -> Result<Status> {
    let console = session.console;
    let path = args.merge.then(|| Kubeconfig::default_path(&Environment::process())).transpose()?;
    let (provider, cluster) = session.find(&args.target).await?;
    let mut request = KubeconfigRequest::default().private(args.private);
    request.lifetime = args.expires;
    let config = provider.clusters().kubeconfig(&cluster.reference(), &request).await?;

    match path {
        Some(path) => {
            let (context, path) = (config.merge_into(&path)?, path.to_string_lossy());
            let result = json::Merged { path: &path, context: &context, expires: config.expires() };
            console.result(&result, || {
                format!(
                    "Merged into {}.\nThe current context is {}.\n",
                    printable(&path),
                    printable(&context)
                )
            })?;
        }
        None if console.wants_json() => console.json(&json::from_yaml(config.expose())?)?,
        None => console.document(config.expose())?,
    }
    if let Some(end) = config.expires() {
        console.note(&format!("its credentials expire at {}", end.strftime("%F %T UTC")));
    }
    if config.needs_exec_plugin() {
        console.note("it signs in through a program, which has to be installed");
    }
    Ok(Status::Success)
}
