use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anykube_core::{Connection, Timing};
use tokio::sync::watch;

use super::clock::Clock;
use super::in_memory::Listener;
use super::server::{Answer, Server};
use super::{
    ApiAccess, Call, Contents, Context, Exchange, Fault, FaultRule, Meddling, Refusal, Reply,
    Request, SeedCluster, Settings, Simulation,
};

const PROXY_PAGE: &str = "<!DOCTYPE html>\n<html><head><title>Gateway</title></head>\
    <body><h1>The service is not available right now</h1></body></html>\n";

/// A simulated cloud, served on a free loopback port until the last clone is dropped.
///
/// The functions given to [`with`](Self::with), [`record`](Self::record) and [`FaultRule::when`]
/// run while the cloud is locked, so they must not call the simulator.
#[derive(Clone)]
pub struct Simulator {
    cloud: Arc<Mutex<Cloud>>,
    front: Arc<Front>,
    cut: watch::Sender<bool>,
}

/// How requests reach the cloud.
enum Front {
    Http(Server),
    InMemory(Listener),
}

/// One request that a [`Simulator`] received.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogEntry {
    /// When it arrived or, under [`Fault::Late`], when the cloud acted on it. No two are equal.
    pub at: Instant,
    /// The [`port`](Simulator::port) that it came through.
    pub port: u16,
    /// What it asked for.
    pub call: Call,
    /// The request, secrets included.
    pub request: Request,
    /// The reply, unless the connection was dropped.
    pub reply: Option<Reply>,
    /// The fault that struck it.
    pub fault: Option<Fault>,
    /// Whether the cloud handled it and answered with success, even if that answer was then lost.
    pub accepted: bool,
    /// For a write under [`Settings::audit`], what the cloud held just before.
    pub before: Option<Contents>,
    /// For such a write, what the cloud held just after.
    pub after: Option<Contents>,
}

/// A request that the cloud has yet to act on.
struct Arrival {
    request: Request,
    port: u16,
    call: Call,
    fault: Option<Fault>,
}

type Recorder = dyn FnMut(&Exchange) + Send;

struct Cloud {
    simulation: Box<dyn Simulation>,
    settings: Settings,
    clock: Clock,
    api_access: Arc<BTreeMap<String, ApiAccess>>,
    faults: Vec<FaultRule>,
    log: Vec<LogEntry>,
    requests: usize,
    last_answer: Option<Instant>,
    recorder: Option<Box<Recorder>>,
}

impl Simulator {
    /// Serves `simulation`. This needs no async runtime: simulators run on threads of their own.
    ///
    /// # Errors
    /// If no loopback port can be opened.
    pub fn start(simulation: impl Simulation, settings: Settings) -> io::Result<Self> {
        Self::start_boxed(Box::new(simulation), settings, false)
    }

    /// A simulator `in_memory` opens no socket, and its connection has the real world's timing.
    pub(crate) fn start_boxed(
        simulation: Box<dyn Simulation>,
        settings: Settings,
        in_memory: bool,
    ) -> io::Result<Self> {
        Self::serve(Cloud::shared(simulation, settings), in_memory)
    }

    /// Serves the same cloud on another port, for the run that follows a cut. Stragglers cannot
    /// reach it.
    ///
    /// # Errors
    /// If no loopback port can be opened.
    pub fn reopen(&self) -> io::Result<Self> {
        Self::serve(self.cloud.clone(), self.is_in_memory())
    }

    fn serve(cloud: Arc<Mutex<Cloud>>, in_memory: bool) -> io::Result<Self> {
        let cut = watch::Sender::new(false);
        let latency = lock(&cloud).settings.latency;
        let served = cloud.clone();
        let severed = cut.clone();
        let handler = move |request: Request, port: u16| {
            let mut cloud = lock(&served);
            if *severed.borrow() {
                return Answer::Now(None);
            }
            let arrival = cloud.receive(request, port);
            if let Some(Fault::Late(delay)) = arrival.fault {
                let served = served.clone();
                let severed = severed.clone();
                let act = move || {
                    let (reply, _) = lock(&served).answer(arrival);
                    reply.filter(|_| !*severed.borrow())
                };
                return Answer::After(delay, Box::new(act));
            }
            let (reply, fault) = cloud.answer(arrival);
            if matches!(fault, Some(Fault::CutBefore | Fault::CutAfter)) {
                severed.send_replace(true);
            }
            Answer::Now(reply)
        };
        let front = if in_memory {
            Front::InMemory(Listener::start(move |request, port| {
                Box::pin(deliver(handler(request, port), latency))
            }))
        } else {
            Front::Http(Server::start(latency, Arc::new(handler))?)
        };
        Ok(Self {
            cloud,
            cut,
            front: Arc::new(front),
        })
    }

    /// The cloud's name in manifests.
    pub fn cloud(&self) -> &'static str {
        self.lock().simulation.cloud()
    }

    /// The settings that it was started with.
    pub fn settings(&self) -> Settings {
        self.lock().settings.clone()
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        match &*self.front {
            Front::Http(server) => server.url(),
            Front::InMemory(listener) => listener.url.clone(),
        }
    }

    /// The number of its port, by which the [`log`](Self::log) tells its requests from those of a
    /// [reopened](Self::reopen) simulator.
    pub fn port(&self) -> u16 {
        match &*self.front {
            Front::Http(server) => server.responder.address.port(),
            Front::InMemory(listener) => listener.port,
        }
    }

    /// The variables that point a provider, or the vendor's own tools, at this simulator.
    pub fn env(&self) -> Vec<(String, String)> {
        self.lock().simulation.env(&self.url())
    }

    /// What connects a provider to this simulator, with a [`Timing`] that suits its
    /// [`Settings::provision`].
    pub fn connection(&self) -> Connection {
        if self.is_in_memory() {
            return Connection::new(self.env());
        }
        let provision = self.settings().provision;
        let mut timing = Timing::default().timeout(Duration::from_secs(30));
        timing.poll_min = provision / 4;
        timing.poll_max = provision * 2;
        timing.backoff_min = provision / 30;
        timing.backoff_max = provision / 2;
        // A simulated cloud may show stale state for a quarter of the provisioning time.
        timing.settle = provision / 2;
        timing.window = provision;
        Connection::new(self.env()).timing(timing)
    }

    /// Every secret that the cloud accepts or has handed out.
    pub fn secrets(&self) -> Vec<String> {
        let cloud = self.lock();
        let mut secrets = cloud.simulation.secrets();
        for access in cloud.api_access.values() {
            for secret in [&access.token, &access.key] {
                if !secret.is_empty() {
                    secrets.push(secret.clone());
                }
            }
        }
        secrets
    }

    /// The names that [`Exchange::scrub`] needs for this cloud.
    pub fn secret_fields(&self) -> &'static [&'static str] {
        self.lock().simulation.secret_fields()
    }

    /// What the cloud really holds now.
    pub fn contents(&self) -> Contents {
        self.act(|simulation, context| simulation.contents(context))
    }

    /// Adds a ready cluster and returns its id.
    pub fn seed(&self, cluster: &SeedCluster) -> String {
        self.act(|simulation, context| simulation.seed(cluster, context))
    }

    /// Changes the cloud behind its clients' backs.
    ///
    /// # Errors
    /// Says why, if the target is missing or this cloud cannot do that.
    pub fn meddle(&self, meddling: &Meddling) -> Result<(), String> {
        self.act(|simulation, context| simulation.meddle(meddling, context))
    }

    /// Reaches what only one cloud has. Returns `None` if the simulation is not an `S`.
    pub fn with<S: Simulation, T>(&self, action: impl FnOnce(&mut S, &Context) -> T) -> Option<T> {
        self.act(|simulation, context| {
            (simulation as &mut dyn Any)
                .downcast_mut()
                .map(|own| action(own, context))
        })
    }

    /// Makes the kubeconfig of the cluster with this id lead to an API server, or no longer.
    pub fn set_api_access(&self, cluster: &str, access: Option<ApiAccess>) {
        let mut cloud = self.lock();
        let all = Arc::make_mut(&mut cloud.api_access);
        match access {
            Some(access) => all.insert(cluster.into(), access),
            None => all.remove(cluster),
        };
    }

    /// Adds a fault. Where several rules match a request, the earliest one strikes.
    pub fn inject(&self, rule: FaultRule) {
        self.lock().faults.push(rule);
    }

    /// Removes every fault rule.
    pub fn clear_faults(&self) {
        self.lock().faults.clear();
    }

    /// Ends once [`Fault::CutBefore`] or [`Fault::CutAfter`] has struck this port.
    pub async fn cut_off(&self) {
        self.cut.subscribe().wait_for(|cut| *cut).await.ok();
    }

    /// Stops the cloud's clock, so that no work ends. Requests are still answered.
    pub fn hold_clock(&self) {
        self.lock().clock.hold();
    }

    /// Lets a held clock run again.
    pub fn resume_clock(&self) {
        self.lock().clock.resume();
    }

    /// Moves the cloud's clock forward.
    pub fn advance_clock(&self, by: Duration) {
        self.lock().clock.advance(by);
    }

    /// The requests since the start or the last [`take_log`](Self::take_log).
    pub fn log(&self) -> Vec<LogEntry> {
        self.lock().log.clone()
    }

    /// Returns the log and empties it.
    pub fn take_log(&self) -> Vec<LogEntry> {
        std::mem::take(&mut self.lock().log)
    }

    /// How many requests have arrived since the start, logged or not.
    pub fn request_count(&self) -> usize {
        self.lock().requests
    }

    /// Hands each later exchange to `recorder` as it ends, with secrets scrubbed.
    pub fn record(&self, recorder: impl FnMut(&Exchange) + Send + 'static) {
        self.lock().recorder = Some(Box::new(recorder));
    }

    /// Answers a request that came in by another way than its own port.
    #[cfg(feature = "tls")]
    pub(crate) async fn answer(
        &self,
        request: super::server::HttpRequest,
    ) -> io::Result<super::server::HttpResponse> {
        match &*self.front {
            Front::Http(server) => server.responder.clone().answer(request).await,
            Front::InMemory(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    fn is_in_memory(&self) -> bool {
        matches!(*self.front, Front::InMemory(_))
    }

    pub(crate) fn act<T>(&self, action: impl FnOnce(&mut dyn Simulation, &Context) -> T) -> T {
        let mut cloud = self.lock();
        let context = cloud.context();
        action(cloud.simulation.as_mut(), &context)
    }

    fn lock(&self) -> MutexGuard<'_, Cloud> {
        lock(&self.cloud)
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator")
            .field("url", &self.url())
            .finish_non_exhaustive()
    }
}

/// Does for a request in memory what the server does for one over HTTP.
async fn deliver(answer: Answer, latency: Duration) -> io::Result<Reply> {
    let reply = match answer {
        Answer::Now(reply) => reply,
        Answer::After(delay, act) => {
            let outlives_the_client = tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                act()
            });
            outlives_the_client.await?
        }
    };
    tokio::time::sleep(latency).await;
    reply.ok_or_else(|| io::ErrorKind::ConnectionAborted.into())
}

/// A test that panicked while inspecting the cloud should not hide its failure behind a poisoned
/// lock.
fn lock(cloud: &Mutex<Cloud>) -> MutexGuard<'_, Cloud> {
    cloud.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cloud {
    fn shared(simulation: Box<dyn Simulation>, settings: Settings) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            simulation,
            settings,
            clock: Clock::start(),
            api_access: Arc::default(),
            faults: Vec::new(),
            log: Vec::new(),
            requests: 0,
            last_answer: None,
            recorder: None,
        }))
    }

    fn context(&self) -> Context {
        let mut context = Context::new(self.clock.now(), self.settings.clone());
        context.api_access = self.api_access.clone();
        context
    }

    /// The present, but later than the last answer, since a paused clock gives equal instants.
    fn next_instant(&mut self) -> Instant {
        let mut now = tokio::time::Instant::now().into_std();
        if let Some(last) = self.last_answer {
            now = now.max(last + Duration::from_nanos(1));
        }
        self.last_answer = Some(now);
        now
    }

    fn receive(&mut self, request: Request, port: u16) -> Arrival {
        self.requests += 1;
        let call = self.simulation.classify(&request);
        let fault = self
            .faults
            .iter_mut()
            .find_map(|rule| rule.strike(&call, port));
        Arrival {
            request,
            port,
            call,
            fault,
        }
    }

    /// Gives the reply, and the fault that did strike.
    fn answer(&mut self, arrival: Arrival) -> (Option<Reply>, Option<Fault>) {
        let Arrival {
            request,
            port,
            call,
            mut fault,
        } = arrival;
        let at = self.next_instant();
        let mut context = self.context();
        let audited = self.settings.audit && call.action.is_write();
        let before = audited.then(|| self.simulation.contents(&context));
        if let Some(Fault::Trouble(trouble)) = fault {
            context.trouble = Some(trouble);
        }

        let reaches_cloud = !matches!(
            fault,
            Some(Fault::Refuse(_) | Fault::DropBefore | Fault::HtmlPage(_) | Fault::CutBefore)
        );
        let own_reply = reaches_cloud.then(|| self.simulation.handle(&request, &context));
        let after = audited.then(|| self.simulation.contents(&context));
        let accepted = own_reply.as_ref().is_some_and(|reply| reply.status < 400);
        if accepted && call.action.is_write() {
            self.faults
                .iter_mut()
                .for_each(FaultRule::note_accepted_write);
        }
        if fault == Some(Fault::CutIfAccepted) {
            fault = accepted.then_some(Fault::CutAfter);
        }
        let reply = match fault {
            None | Some(Fault::Trouble(_) | Fault::Late(_) | Fault::CutIfAccepted) => own_reply,
            Some(Fault::Refuse(refusal)) => Some(self.simulation.refuse(&request, refusal)),
            Some(Fault::ErrorAfter) => Some(self.simulation.refuse(&request, Refusal::Unavailable)),
            Some(Fault::HtmlPage(status)) => Some(Reply::text(status, "text/html", PROXY_PAGE)),
            Some(Fault::DropBefore | Fault::DropAfter | Fault::CutBefore | Fault::CutAfter) => None,
        };

        if let Some(recorder) = self
            .recorder
            .as_mut()
            .filter(|_| self.simulation.is_recorded(&call))
        {
            let mut exchange = Exchange::new(self.simulation.cloud(), &request, reply.as_ref());
            exchange.fault = !matches!(fault, None | Some(Fault::Trouble(_) | Fault::Late(_)));
            exchange.scrub(self.simulation.secret_fields());
            recorder(&exchange);
        }
        if self.settings.keep_log {
            let reply = reply.clone();
            self.log.push(LogEntry {
                at,
                port,
                call,
                request,
                reply,
                fault,
                accepted,
                before,
                after,
            });
        }
        (reply, fault)
    }
}
