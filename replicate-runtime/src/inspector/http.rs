//! The inspector's web server. Nothing that it is sent changes anything.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::api::{self, Failure};
use super::files;
use super::guard::Guard;
use super::subject::Subject;

/// A browser opens six.
const MAX_CONNECTIONS: usize = 32;
const MAX_REQUEST_BYTES: usize = 32 << 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// A page that has stopped reading gives up its place after this.
const LONGEST_VISIT: Duration = Duration::from_secs(60);
/// The page runs its own files and no others, talks only to this server, and cannot turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub struct Site {
    guard: Guard,
    subject: Mutex<Option<Arc<Subject>>>,
}

pub async fn serve(port: TcpListener, site: Arc<Site>) {
    let mut visits = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = visits.join_next() => {}
            accepted = port.accept(), if visits.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => _ = visits.spawn(Arc::clone(&site).receive(stream)),
                // The process may be out of file handles, and asking again at once would spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

impl Site {
    pub fn new(guard: Guard) -> Self {
        Self { guard, subject: Mutex::default() }
    }

    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    pub fn show(&self, subject: Arc<Subject>) {
        *self.subject.lock().unwrap_or_else(PoisonError::into_inner) = Some(subject);
    }

    async fn receive(self: Arc<Self>, stream: TcpStream) {
        _ = stream.set_nodelay(true);
        let service = service_fn(async |request| Ok::<_, Infallible>(response(self.answer(request).await)));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(LONGEST_SILENCE).max_buf_size(MAX_REQUEST_BYTES);
        let mut visit = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
        if tokio::time::timeout(LONGEST_VISIT, visit.as_mut()).await.is_err() {
            visit.as_mut().graceful_shutdown();
            _ = tokio::time::timeout(LONGEST_SILENCE, visit).await;
        }
    }

    /// A media type and a body.
    async fn answer(&self, request: Request<Incoming>) -> Result<(&'static str, Bytes), Failure> {
        let path = self.guard.admit(&request).map_err(|why| (StatusCode::FORBIDDEN, why.into()))?;
        if request.method() != Method::GET {
            return Err((StatusCode::METHOD_NOT_ALLOWED, "The inspector only shows things.".into()));
        }
        if let Some((media_type, text)) = files::find(path) {
            return Ok((media_type, text.into()));
        }
        let subject = self.subject.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let subject = subject.ok_or((StatusCode::SERVICE_UNAVAILABLE, "The server has not started yet.".into()))?;
        let json = api::answer(subject, path, request.uri().query().unwrap_or_default()).await?;
        Ok(("application/json", json.into()))
    }
}

fn response(answer: Result<(&'static str, Bytes), Failure>) -> Response<Full<Bytes>> {
    let (status, media_type, body) = match answer {
        Ok((media_type, body)) => (StatusCode::OK, media_type, body),
        Err((status, text)) => (status, "text/plain; charset=utf-8", text.into()),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, media_type)
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(REFERRER_POLICY, "no-referrer")
        .header(CACHE_CONTROL, "no-store")
        .header("cross-origin-resource-policy", "same-origin")
        .body(Full::new(body))
        .expect("these headers are valid")
}
