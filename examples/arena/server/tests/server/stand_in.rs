//! A stand-in for the Agones sidecar, which takes only the requests that its REST API documents.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Map, Value, json};
use socket2::{Domain, Socket, Type};

use crate::program::{command, eventually};

/// How it answers.
#[derive(Clone, Default)]
pub enum Manner {
    #[default]
    Proper,
    Always(u16, String),
    Silent,
}

#[derive(Default)]
pub struct State {
    pub manner: Manner,
    pub is_allocated: bool,
    pub refuses_shutdown: bool,
    /// The method and path of each request.
    pub requests: Vec<String>,
    /// The annotations that an allocation would have shown at the moment the server said it was ready.
    pub annotations_when_ready: Option<Map<String, Value>>,
    /// Like the real one, it queues an annotation. Here that lasts until the GameServer has been read once more.
    queued: Map<String, Value>,
    stored: Map<String, Value>,
}

pub struct StandIn {
    socket: Socket,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// One that holds its port, and refuses connections until it is told to [`listen`](Self::listen).
    pub fn starting() -> Self {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        Self { socket, state: Arc::default() }
    }

    pub fn started(manner: Manner) -> Self {
        let stand_in = Self::starting();
        stand_in.state().manner = manner;
        stand_in.listen();
        stand_in
    }

    pub fn listen(&self) {
        self.socket.listen(16).unwrap();
        let (listener, state) = (TcpListener::from(self.socket.try_clone().unwrap()), self.state.clone());
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let state = state.clone();
                thread::spawn(move || serve(&stream, &state));
            }
        });
    }

    /// A server that has this for its sidecar.
    pub fn server(&self, arguments: &[&str]) -> Command {
        let mut server = command(arguments);
        let port = self.socket.local_addr().unwrap().as_socket().unwrap().port();
        server.arg("--agones").env("AGONES_SDK_HTTP_PORT", port.to_string());
        server
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn count(&self, request: &str) -> usize {
        self.state().requests.iter().filter(|seen| *seen == request).count()
    }

    /// Waits until this request has come so many more times.
    #[track_caller]
    pub fn wait_for_more(&self, request: &str, times: usize) {
        let goal = self.count(request) + times;
        eventually(request, || (self.count(request) >= goal).then_some(()));
    }
}

/// Answers one connection's requests until it closes.
fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut input = BufReader::new(stream);
    loop {
        let head: Vec<_> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(request) = head.first().and_then(|line| line.strip_suffix(" HTTP/1.1")) else { return Ok(()) };
        let header = |name: &str| head.iter().find_map(|line| Some(line.to_lowercase().strip_prefix(name)?.to_owned()));
        let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        input.read_exact(&mut body)?;
        let is_json = header("content-type: ").as_deref() == Some("application/json");
        let answer = state.lock().unwrap().answer(request, serde_json::from_slice(&body).ok().filter(|_| is_json));
        if let Some((status, body)) = answer {
            stream
                .write_all(format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
        }
    }
}

impl State {
    fn answer(&mut self, request: &str, body: Option<Value>) -> Option<(u16, String)> {
        self.requests.push(request.into());
        match self.manner.clone() {
            Manner::Proper => Some(match self.act(request, body) {
                Some(answer) => (200, answer.to_string()),
                None => (400, "not in the API".into()),
            }),
            Manner::Always(status, body) => Some((status, body)),
            Manner::Silent => None,
        }
    }

    fn act(&mut self, request: &str, body: Option<Value>) -> Option<Value> {
        match (request, body) {
            ("GET /gameserver", None) => return Some(self.game_server()),
            ("PUT /metadata/annotation", Some(body)) => {
                self.queued.insert(format!("agones.dev/sdk-{}", body["key"].as_str()?), body["value"].as_str()?.into());
            }
            ("POST /ready", Some(body)) if body == json!({}) => self.annotations_when_ready = Some(self.stored.clone()),
            ("POST /shutdown", _) if self.refuses_shutdown => return None,
            ("POST /health" | "POST /shutdown", Some(body)) if body == json!({}) => {}
            _ => return None,
        }
        Some(json!({}))
    }

    fn game_server(&mut self) -> Value {
        let state = match self.annotations_when_ready {
            None => "Scheduled",
            Some(_) if self.is_allocated => "Allocated",
            Some(_) => "Ready",
        };
        let answer = json!({ "object_meta": { "annotations": self.stored }, "status": { "state": state } });
        self.stored.append(&mut self.queued);
        answer
    }
}
