//! The REST API of the sidecar that Agones runs beside each game server. Every call blocks, for a bounded time.

use std::num::NonZeroU16;
use std::time::Duration;
use std::{env, fmt};

use anyhow::Context;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Request;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
/// The sidecar puts this before the key of each annotation that a game server sets.
const ANNOTATION_PREFIX: &str = "agones.dev/sdk-";
/// Short, so that a call which hangs delays the next health ping by less than a period of 5 s.
const TIMEOUT: Duration = Duration::from_secs(2);
/// Kubernetes allows an object 256 KiB of annotations, and the rest of an answer is small.
const MAX_ANSWER_BYTES: u64 = 1 << 20;
const QUOTED_CHARS: usize = 200;

pub struct Sidecar {
    agent: Agent,
    port: NonZeroU16,
}

/// A call that did not succeed.
#[derive(Debug)]
pub struct Failure {
    /// Whether the same call may succeed later.
    pub is_passing: bool,
    message: String,
}

/// The sidecar's view of this server's `GameServer` resource.
pub struct GameServer(Value);

impl Sidecar {
    pub fn from_environment() -> anyhow::Result<Self> {
        let port = env::var_os(PORT_VARIABLE)
            .with_context(|| format!("--agones needs {PORT_VARIABLE}, which Agones sets in a game server's pod"))?;
        let port = (port.to_str().and_then(|port| port.parse().ok()))
            .with_context(|| format!("{PORT_VARIABLE} is {port:?}, which is not a port from 1 to 65535"))?;
        // The sidecar is on loopback, so neither a proxy from the environment nor a redirect may lead elsewhere.
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        Ok(Self { agent: config.http_status_as_error(false).timeout_global(Some(TIMEOUT)).build().into(), port })
    }

    pub fn set_annotation(&self, key: &str, value: &str) -> Result<(), Failure> {
        self.call("PUT", "/metadata/annotation", Some(json!({ "key": key, "value": value }))).map(drop)
    }

    pub fn ready(&self) -> Result<(), Failure> {
        self.call("POST", "/ready", Some(json!({}))).map(drop)
    }

    pub fn health(&self) -> Result<(), Failure> {
        self.call("POST", "/health", Some(json!({}))).map(drop)
    }

    pub fn shutdown(&self) -> Result<(), Failure> {
        self.call("POST", "/shutdown", Some(json!({}))).map(drop)
    }

    pub fn game_server(&self) -> Result<GameServer, Failure> {
        let answer = self.call("GET", "/gameserver", None)?;
        let parsed = serde_json::from_slice::<Value>(&answer).ok().filter(|value| value["status"].is_object());
        parsed.map(GameServer).ok_or_else(|| Failure {
            is_passing: false,
            message: format!(
                "{}: the answer is no GameServer: {}",
                self.describe("GET", "/gameserver"),
                quote(&answer)
            ),
        })
    }

    fn call(&self, method: &str, path: &str, body: Option<Value>) -> Result<Vec<u8>, Failure> {
        let failure = |is_passing, cause: &dyn fmt::Display| Failure {
            is_passing,
            message: format!("{}: {cause}", self.describe(method, path)),
        };
        let exchange = || {
            let request = Request::builder().method(method).uri(self.url(path));
            let mut response = match body {
                Some(body) => {
                    self.agent.run(request.header("content-type", "application/json").body(body.to_string())?)
                }
                None => self.agent.run(request.body(())?),
            }?;
            Ok((response.status(), response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?))
        };
        match exchange() {
            Ok((status, answer)) if status.is_success() => Ok(answer),
            Ok((status, answer)) => Err(failure(status.is_server_error(), &format!("{status}: {}", quote(&answer)))),
            Err(ureq::Error::BodyExceedsLimit(limit)) => {
                Err(failure(false, &format!("the answer is over {limit} bytes")))
            }
            Err(error) => Err(failure(true, &error)),
        }
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    fn describe(&self, method: &str, path: &str) -> String {
        format!("{method} {}", self.url(path))
    }
}

/// The start of an answer, fit for one line of a log.
fn quote(answer: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(answer).chars().take(QUOTED_CHARS).collect::<String>())
}

impl GameServer {
    pub fn is_allocated(&self) -> bool {
        self.0["status"]["state"] == "Allocated"
    }

    /// The value that [`Sidecar::set_annotation`] gave this key, once Kubernetes has stored it.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.0["object_meta"]["annotations"][format!("{ANNOTATION_PREFIX}{key}")].as_str()
    }
}

impl Failure {
    pub fn passing(message: &str) -> Self {
        Self { is_passing: true, message: message.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
