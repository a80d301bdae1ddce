//! What a real browser would never send, or cannot be made to. Those run from `.ci/browser`.

mod site;
mod web_socket;
mod web_transport;

use replicate_runtime::web::{WebConfig, WebServer};

use crate::support::End;

fn server_with(config: WebConfig) -> End<WebServer> {
    End::new(WebServer::bind_with("127.0.0.1:0", config).unwrap())
}
