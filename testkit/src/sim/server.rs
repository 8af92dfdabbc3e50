//! The HTTP server in front of every simulation.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpSocket;
use tokio::runtime::{Builder, Runtime};
use tokio::task::{AbortHandle, JoinSet};

use super::{Reply, Request};

/// Simulators have threads of their own, so that a test may block while one answers.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .thread_name("simulator")
        .enable_all()
        .build()
});

const BACKLOG: u32 = 4096;

/// Answers a request that came through the port with this number.
type Handler = dyn Fn(Request, u16) -> Answer + Send + Sync;

pub(crate) type HttpRequest = hyper::Request<Incoming>;
pub(crate) type HttpResponse = hyper::Response<Full<Bytes>>;

/// A reply, or `None` to drop the connection.
pub(crate) enum Answer {
    Now(Option<Reply>),
    /// The function runs after the delay, even if the connection or the port has closed.
    After(Duration, Box<dyn FnOnce() -> Option<Reply> + Send>),
}

/// A listening port. Dropping it closes the port and its connections.
pub(crate) struct Server {
    pub(super) responder: Responder,
    task: AbortHandle,
}

/// Answers the requests for one port.
#[derive(Clone)]
pub(super) struct Responder {
    pub(super) address: SocketAddr,
    latency: Duration,
    handler: Arc<Handler>,
}

pub(crate) fn runtime() -> io::Result<&'static Runtime> {
    RUNTIME
        .as_ref()
        .map_err(|error| io::Error::new(error.kind(), error.to_string()))
}

impl Server {
    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.responder.address)
    }

    pub(crate) fn start(latency: Duration, handler: Arc<Handler>) -> io::Result<Self> {
        let runtime = runtime()?;
        let _inside = runtime.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(BACKLOG)?;
        let responder = Responder {
            address: listener.local_addr()?,
            latency,
            handler,
        };

        let serving = responder.clone();
        let task = runtime.spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                while connections.try_join_next().is_some() {}
                let Ok((stream, _)) = listener.accept().await else {
                    // Out of file descriptors, most likely: let some connections end.
                    tokio::time::sleep(Duration::from_millis(10)).await;
                    continue;
                };
                stream.set_nodelay(true).ok();
                let serving = serving.clone();
                let service =
                    hyper::service::service_fn(move |request| serving.clone().answer(request));
                connections
                    .spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Ok(Self {
            responder,
            task: task.abort_handle(),
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn read(request: HttpRequest) -> io::Result<Request> {
    let (head, body) = request.into_parts();
    let mut headers = BTreeMap::new();
    for (name, value) in &head.headers {
        let value = String::from_utf8_lossy(value.as_bytes());
        headers.insert(name.to_string(), value.into());
    }
    let body = body.collect().await.map_err(io::Error::other)?;
    Ok(Request {
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers,
        body: body.to_bytes().into(),
    })
}

impl Responder {
    pub(super) async fn answer(self, request: HttpRequest) -> io::Result<HttpResponse> {
        let request = read(request).await?;
        let reply = match (self.handler)(request, self.address.port()) {
            Answer::Now(reply) => reply,
            Answer::After(delay, act) => {
                // A task of its own outlives the connection.
                let task = tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    act()
                });
                task.await?
            }
        };
        if !self.latency.is_zero() {
            tokio::time::sleep(self.latency).await;
        }
        let reply = reply.ok_or(io::ErrorKind::ConnectionAborted)?;
        let mut response = hyper::Response::builder().status(reply.status);
        for (name, value) in reply.headers {
            response = response.header(name, value);
        }
        response
            .body(Full::from(reply.body))
            .map_err(io::Error::other)
    }
}
