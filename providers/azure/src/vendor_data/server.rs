//! A server on loopback that gives the replies which a test puts before it.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::{Azure, Credentials};

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";

/// A whole reply has a `status`, `headers` and a `body`, as in a recording.
#[derive(Default)]
pub(super) struct State {
    /// The body of a read of the cluster, or null if it is absent.
    pub cluster: Value,
    /// The body of the listing of versions, or null if that is forbidden.
    pub versions: Value,
    /// The whole reply to any other request.
    pub reply: Value,
    /// The method, path and query of each request that got that.
    pub asked: Vec<String>,
}

pub(super) struct Server {
    pub cloud: Azure,
    state: Arc<Mutex<State>>,
    _server: MockServer,
}

impl Server {
    pub(super) async fn start() -> Self {
        let server = MockServer::start().await;
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let origin = server.uri();
        let respond = move |request: &Request| {
            let reply = shared.lock().unwrap().answer(request);
            template(&reply, &origin)
        };
        Mock::given(any())
            .respond_with(respond)
            .mount(&server)
            .await;
        let builder = Azure::builder(SUBSCRIPTION, Credentials::access_token("dummy"));
        Self {
            cloud: builder.endpoint(server.uri()).build().unwrap(),
            state,
            _server: server,
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Value {
        let path = request.url.path().to_lowercase();
        let segments: Vec<&str> = path.split('/').collect();
        let (body, status, code) = match (request.method.as_str(), &segments[..]) {
            ("GET", [.., "managedclusters", _]) => (&self.cluster, 404, "ResourceNotFound"),
            ("GET", [.., "kubernetesversions"]) => (&self.versions, 403, "AuthorizationFailed"),
            (method, _) => {
                let query = request.url.query().unwrap_or_default();
                self.asked.push(format!("{method} {path}?{query}"));
                return self.reply.clone();
            }
        };
        if body.is_null() {
            return json!({"status": status, "body": {"error": {"code": code, "message": code}}});
        }
        json!({"status": 200, "body": body})
    }
}

/// The recorded links name the real service, so they are given this server's `origin`.
fn template(reply: &Value, origin: &str) -> ResponseTemplate {
    let status: u16 = super::decode(&reply["status"]);
    let mut template = ResponseTemplate::new(status);
    for (name, value) in reply["headers"].as_object().into_iter().flatten() {
        let value = value
            .as_str()
            .unwrap()
            .replace("https://management.azure.com", origin);
        template = template.insert_header(name.as_str(), value.as_str());
    }
    if reply["body"].is_object() {
        template = template.set_body_json(&reply["body"]);
    }
    template
}
