//! Who is served, and that being watched changes nothing.

use std::io::Write;
use std::net::TcpStream;

use replicate_runtime::ServerConfig;
use replicate_runtime::inspector::Inspector;

use super::game::Game;
use super::user::{ask_until, get, request, split};
use crate::chromium::eventually;

#[test]
fn only_a_local_page_with_the_token_is_served() {
    let ((_game, link), other) = (Game::inspected(), Inspector::bind(0).unwrap());
    let ((address, path), other_link) = (split(&link), other.link());
    assert!(
        address.starts_with("127.0.0.1:")
            && path.len() == 34
            && !format!("{other:?}").contains(&split(&other_link).1[1..33])
    );
    let status = |path: &str, headers: &str| request(&link, &format!("GET {path} HTTP/1.1\r\n{headers}")).0;
    let (host, page) = (format!("Host: {address}"), format!("{path}moment"));

    assert_eq!(status(&page, &format!("{host}\r\nOrigin: http://{address}")), 200);
    assert_eq!(status(&page, "Host: localhost:9000"), 200);
    for wrong in ["/", "/moment", "//moment", "/main.js", &format!("{}/", &path[..32]), split(&other_link).1] {
        assert_eq!(status(wrong, &host), 403, "{wrong}");
    }
    for name in ["game.test", "127.0.0.1.game.test", "localhost@game.test", ""] {
        assert_eq!(status(&page, &format!("Host: {name}")), 403, "{name}");
    }
    for origin in ["http://game.test", "http://127.0.0.1:1", "null", &format!("https://{address}")] {
        assert_eq!(status(&page, &format!("{host}\r\nOrigin: {origin}")), 403, "{origin}");
    }
    assert_eq!(request(&link, &format!("POST {page} HTTP/1.1\r\n{host}")).0, 405);
    assert!(request(&link, &format!("GET {path} HTTP/1.1\r\n{host}")).1.contains("default-src 'none'"));
    assert_eq!(get(&other_link, "moment").0, 503);
}

#[test]
fn odd_questions_get_plain_answers() {
    let (_game, link) = Game::inspected();
    let cases = [
        ("moment?at=soon", 400),
        ("moment?at=18446744073709551615&actors=#4294967295v4294967295,é", 200),
        ("previous?at=0", 200),
        ("bandwidth?from=9&at=1&client=99", 200),
        ("events?kind=party", 400),
        ("sight", 400),
        ("../Cargo.toml", 404),
    ];
    for (path, status) in cases {
        assert_eq!(get(&link, &path.replace('é', "%C3%A9")).0, status, "{path}");
    }
    assert!(get(&link, "sight?client=1").1.contains("not ticking"));
}

#[test]
fn a_port_that_is_taken_is_named_and_is_freed_with_the_server() {
    let (game, link) = Game::inspected();
    let port = split(&link).0.rsplit(':').next().unwrap().parse().unwrap();
    assert!(Inspector::bind(port).unwrap_err().to_string().contains(&format!("127.0.0.1:{port}")));
    drop(game);
    eventually("the port", || Inspector::bind(port).ok());
}

#[test]
fn pages_that_never_read_change_nothing_that_is_sent() {
    let ((mut watched, link), mut alone) = (Game::inspected(), Game::start(ServerConfig::default()));
    let (address, path) = split(&link);
    let stall = |question| {
        let mut stream = TcpStream::connect(address).unwrap();
        stream
            .write_all(format!("GET {path}{question} HTTP/1.1\r\nHost: {address}\r\n\r\n").repeat(200).as_bytes())
            .unwrap();
        stream
    };
    let _stalled = ["vendor/uplot.js", "moment", "sight?client=1&actors=%230v0,%231v0"].map(stall);
    let [with, without] = [&mut watched, &mut alone].map(|game| {
        game.run_to(20);
        (game.sim.server_endpoint().take_traffic(), game.clients.map(|id| game.sim.bytes_to(id)))
    });
    assert_eq!(with, without);
    ask_until(&link, "moment", |moment| moment["time"].as_u64() > Some(19_800_000));
}
