mod aks;
mod gateway;
mod recordings;

use std::time::Duration;

use serde_json::{Value, json};

use super::state::cluster_id;
use super::{ACCESS_TOKEN, AzureSim, GROUP, SUBSCRIPTION, Switches};
use crate::sim::{Context, PoolView, Reply, Request, Settings, Simulation};

const HOST: &str = "127.0.0.1:1";

/// Drives a simulation without a server.
struct Client {
    sim: AzureSim,
    context: Context,
    token: String,
}

impl Client {
    fn new(flip: fn(&mut Switches)) -> Self {
        let mut switches = Switches::default();
        flip(&mut switches);
        Self {
            sim: AzureSim::new(switches),
            context: Context::new(Duration::ZERO, Settings::default()),
            token: ACCESS_TOKEN.into(),
        }
    }

    /// With the cluster `prod` at 1.33, whose System pool `web` has 2 nodes.
    fn with_cluster() -> Self {
        let mut client = Self::new(|_| {});
        client.finish("PUT C", &cluster_body());
        client
    }

    /// In the path, `N` is AKS in the subscription, `C` the cluster `prod` and `P` its pool `web`.
    fn send_with(&mut self, call: &str, headers: &[(&str, &str)], body: &Value) -> Reply {
        let (method, path) = call.split_once(' ').unwrap();
        let cluster = cluster_id(GROUP, "prod");
        let provider =
            format!("/subscriptions/{SUBSCRIPTION}/providers/Microsoft.ContainerService");
        let target = match path.split_at(1) {
            ("N", rest) => format!("{provider}{rest}?api-version=2026-06-01"),
            ("C", rest) => format!("{cluster}{rest}?api-version=2026-06-01"),
            ("P", rest) => format!("{cluster}/agentPools/web{rest}?api-version=2026-06-01"),
            _ => path.replace(&format!("http://{HOST}"), ""),
        };
        let mut request = Request::new(method, &target);
        let bearer = format!("Bearer {}", self.token);
        let usual = [
            ("authorization", bearer.as_str()),
            ("content-type", "application/json"),
            ("host", HOST),
        ];
        for (name, value) in usual.into_iter().chain(headers.iter().copied()) {
            request.headers.insert(name.into(), value.into());
        }
        request.body = match body {
            Value::Null => Vec::new(),
            Value::String(form) => form.clone().into_bytes(),
            _ => body.to_string().into_bytes(),
        };
        self.sim.handle(&request, &self.context)
    }

    fn send(&mut self, call: &str, body: &Value) -> Reply {
        self.send_with(call, &[], body)
    }

    #[track_caller]
    fn accepted(&mut self, call: &str, body: &Value) -> Reply {
        let reply = self.send(call, body);
        assert!(reply.status < 300, "{}", reply.body);
        reply
    }

    #[track_caller]
    fn read(&mut self, path: &str) -> Value {
        body_of(&self.accepted(&format!("GET {path}"), &Value::Null))
    }

    #[track_caller]
    fn refused(&mut self, call: &str, body: &Value, status: u16, words: &str) {
        let reply = self.send(call, body);
        assert_eq!(reply.status, status, "{}", reply.body);
        assert!(reply.body.contains(words), "{}", reply.body);
    }

    /// Makes a write, lets it end, and gives its operation.
    #[track_caller]
    fn finish(&mut self, call: &str, body: &Value) -> Value {
        let started = self.accepted(call, body);
        self.pass(1.0);
        self.operation(&started)
    }

    #[track_caller]
    fn operation(&mut self, started: &Reply) -> Value {
        self.read(&started.headers["azure-asyncoperation"])
    }

    /// Lets this share of a cluster's provisioning time pass.
    fn pass(&mut self, share: f64) {
        self.context.now += self.context.settings.provision.mul_f64(share);
        self.context.now += Duration::from_micros(1);
    }

    fn web(&mut self) -> PoolView {
        let contents = self.sim.contents(&self.context);
        contents.clusters[0].pool("web").unwrap().clone()
    }
}

fn body_of(reply: &Reply) -> Value {
    serde_json::from_str(&reply.body).unwrap_or_default()
}

fn cluster_body() -> Value {
    let web = json!({"name": "web", "mode": "System", "count": 2, "vmSize": "Standard_D2s_v5"});
    json!({
        "location": "eastus",
        "identity": {"type": "SystemAssigned"},
        "tags": {"env": "test"},
        "properties": {
            "dnsPrefix": "prod",
            "kubernetesVersion": "1.33",
            "agentPoolProfiles": [web],
        },
    })
}
