//! `demo`: one fleet's whole life on the simulated clouds.

mod canary;
mod short;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anykube::provider::text::printable;
use anykube::{
    Cluster, Connection, DeleteCluster, Error, ErrorKind, Fleet, KubeconfigRequest, Manifest, Plan,
    Provider, ProviderExt, Registry, Report, Result, Scaling, Timing,
};

use crate::Status;
use crate::clouds::Clouds;
use crate::console::BOLD;
use crate::progress::{self, Detail};
use crate::session::Session;
use crate::table::or_blank;

const PROVISION: Duration = Duration::from_millis(1_000);

/// How much of a plan and its steps is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    /// The totals, and a line for each cluster. The samples then fit on two screens.
    Short,
    /// All that `apply` shows, for those who rehearse their own manifests.
    Full,
}

pub(crate) fn run(session: &Session<'_>, files: &[PathBuf]) -> Result<Status> {
    let began = Instant::now();
    let registry = anykube::registry();
    let (manifests, length) = if files.is_empty() {
        (samples(&registry)?, Length::Short)
    } else {
        (registry.load(files)?, Length::Full)
    };
    let clouds = Clouds::start(PROVISION, Duration::ZERO)?;
    let timing = session.with_timeout(Timing::default().scaled(clouds.time_scale));
    let connection = Connection::new(clouds.env()).timing(timing);
    let mut demo = Demo {
        session,
        registry,
        connection,
        manifests: manifests.into_iter().map(for_simulator).collect(),
        length,
    };

    let console = session.console;
    console.out("The real providers now talk HTTP to simulated clouds. No account is used.\n")?;
    session.run(async {
        let aftermath = "the simulated clouds are gone";
        session.guard(aftermath, demo.run()).await?;
        let seconds = began.elapsed().as_secs_f32();
        console.out(&format!(
            "\n{BOLD}That took {seconds:.0} s.{BOLD:#} \
             To try it by hand, start with `anykube sim --help`.\n"
        ))?;
        Ok(Status::Success)
    })
}

fn samples(registry: &Registry) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for cloud in registry.names() {
        let sample = registry.sample(cloud)?;
        manifests.extend(registry.parse(sample, &format!("{cloud}.yaml"))?);
    }
    Ok(manifests)
}

/// Drops what ties a manifest to a real account, and what would keep its cluster from being changed
/// and destroyed.
fn for_simulator(mut manifest: Manifest) -> Manifest {
    manifest.profile = None;
    manifest.spec.id = None;
    manifest.spec.protect = None;
    manifest.spec.state = None;
    manifest
}

struct Demo<'a> {
    session: &'a Session<'a>,
    registry: Registry,
    connection: Connection,
    manifests: Vec<Manifest>,
    length: Length,
}

impl Demo<'_> {
    async fn run(&mut self) -> Result<()> {
        self.chapter("1. Create the fleet", "apply")?;
        self.apply(self.fleet()?.plan().await?, self.length).await?;

        self.chapter(
            "2. Plan again: there is no state file, only the clouds",
            "plan",
        )?;
        let again = self.fleet()?.plan().await?;
        self.show(&again, Length::Full)?;
        if again.has_changes() {
            return Err(Error::new(
                ErrorKind::Failed,
                "the second plan should have been empty",
            ));
        }

        self.chapter("3. Let each cluster's first pool grow", "apply")?;
        self.grow();
        let plan = self.fleet()?.plan().await?;
        self.apply(plan, Length::Full).await?;

        self.chapter(
            "4. Upgrade in waves: the canary fails its check",
            "apply --check",
        )?;
        self.raise_versions().await?;
        canary::choose(&mut self.manifests);
        self.fail_the_canary().await?;

        self.chapter("5. The canary is well again, so the rest follow", "apply")?;
        self.apply(self.fleet()?.plan().await?, self.length).await?;

        self.chapter("6. Fetch the kubeconfigs", "kubeconfig")?;
        self.show_kubeconfigs().await?;

        self.chapter("7. Delete the fleet", "destroy")?;
        let request = DeleteCluster::default();
        let plan = self.fleet()?.plan_destroy(&request).await?;
        self.apply(plan, self.length).await
    }

    fn chapter(&self, title: &str, command: &str) -> Result<()> {
        let title = format!("── {title} ({command}) ");
        let console = self.session.console;
        console.out(&format!("\n{BOLD}{title:─<79}{BOLD:#}\n"))
    }

    fn fleet(&self) -> Result<Fleet> {
        let manifests = self.manifests.clone();
        let fleet = Fleet::from_manifests(&self.registry, manifests, &self.connection)?;
        Ok(self.session.configure(fleet))
    }

    fn show(&self, plan: &Plan, length: Length) -> Result<()> {
        // The simulators' addresses would only distract.
        let mut shown = plan.clone();
        for cluster in &mut shown.clusters {
            cluster.account = None;
            // So would the samples' settings that no cloud reads back.
            if self.length == Length::Short {
                cluster.not_compared.clear();
            }
        }
        let rendered = shown.render(true);
        let has_errors = plan.errors().next().is_some();
        if length == Length::Short && !has_errors {
            return self.session.console.out(&rendered.summary);
        }
        self.session.console.rendered(&rendered)?;
        if has_errors {
            let message = "these manifests cannot be applied to the simulated clouds";
            return Err(Error::new(ErrorKind::Failed, message));
        }
        Ok(())
    }

    async fn carry_out(&self, fleet: Fleet, plan: Plan) -> Report {
        let detail = match self.length {
            Length::Short => Detail::Nothing,
            Length::Full => Detail::EndsOnly,
        };
        progress::apply(self.session.console, fleet, plan, detail).await
    }

    async fn apply(&self, plan: Plan, length: Length) -> Result<()> {
        let console = self.session.console;
        self.show(&plan, length)?;
        let report = self.carry_out(self.fleet()?, plan).await;
        if length == Length::Short && report.is_success() {
            console.out(&short::what_was_done(&report))?;
        }
        let rendered = report.render(true);
        console.err(&rendered.problems);
        console.out(&rendered.summary)?;
        if report.is_success() {
            Ok(())
        } else if report.interrupted {
            Err(Error::new(
                ErrorKind::Interrupted,
                "the demo was interrupted",
            ))
        } else {
            Err(Error::new(ErrorKind::Failed, "the demo cannot go on"))
        }
    }

    async fn fail_the_canary(&self) -> Result<()> {
        let console = self.session.console;
        let fleet = self.fleet()?.gate(canary::FailingCheck);
        let plan = fleet.plan().await?;
        self.show(&plan, self.length)?;
        let report = self.carry_out(fleet, plan).await;
        console.out("\n")?;
        let mut rendered = report.render(true);
        if self.length == Length::Short {
            // The errors would only repeat which clusters failed and were held back.
            rendered.problems.clear();
            rendered.body += "The demo only pretends that the canary's smoke test has failed.\n";
        }
        console.rendered(&rendered)
    }

    fn grow(&mut self) {
        for manifest in &mut self.manifests {
            let Some(pool) = manifest.spec.node_pools.first_mut() else {
                continue;
            };
            if let Some(Scaling::Fixed(max) | Scaling::Auto { max, .. }) = &mut pool.scaling {
                *max = max.saturating_add(1);
            }
        }
    }

    async fn raise_versions(&mut self) -> Result<()> {
        for index in 0..self.manifests.len() {
            let (provider, cluster) = self.find(&self.manifests[index]).await?;
            let Some(running) = &cluster.version else {
                continue;
            };
            let scope = provider.rules().catalog_scope(&self.manifests[index].spec);
            let catalog = provider.catalog();
            let upgrades = catalog.upgrades_in(&scope, &cluster, running).await?;
            if let Some(newest) = upgrades.unwrap_or_default().into_iter().max() {
                self.manifests[index].spec.version = newest;
            }
        }
        Ok(())
    }

    async fn show_kubeconfigs(&self) -> Result<()> {
        let mut rows = Vec::new();
        for manifest in &self.manifests {
            let (provider, cluster) = self.find(manifest).await?;
            let config = provider
                .clusters()
                .kubeconfig(&cluster.reference(), &KubeconfigRequest::default())
                .await?;
            let credentials = match config.token() {
                Some(_) => "a token",
                None if config.needs_exec_plugin() => "an exec plugin",
                None => "a client certificate",
            };
            rows.push(printable(&format!(
                "{}: signs in with {credentials}",
                cluster.name
            )));
            if self.length == Length::Full {
                rows.push(printable(&format!("  {}", or_blank(config.server()))));
            }
        }
        self.session.console.out(&(rows.join("\n") + "\n"))
    }

    async fn find(&self, manifest: &Manifest) -> Result<(Arc<dyn Provider>, Cluster)> {
        let provider = self
            .registry
            .connect(&manifest.provider, &self.connection)?;
        let mut scope = provider.rules().scope(&manifest.spec);
        scope.location = Some(manifest.spec.location.clone());
        let cluster = provider.find_cluster(&scope, &manifest.spec.name).await?;
        Ok((provider, cluster))
    }
}
