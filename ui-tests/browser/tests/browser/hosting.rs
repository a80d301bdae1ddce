//! Getting in: falling back, certificates, origins and addresses.

use std::thread::sleep;
use std::time::Duration;

use replicate_runtime::quic::{Identity, QuicServerConfig};
use replicate_runtime::web::WebConfig;
use serde_json::json;

use crate::chromium::Chromium;
use crate::stage::{Stage, Way};

fn reason(browser: &Chromium) -> String {
    browser.until("probe.reason()").as_str().unwrap().into()
}

#[test]
fn where_udp_is_blocked_it_falls_back_by_itself() {
    let ((stage, _firewall), browser) = (Stage::behind_a_firewall(), Chromium::start());
    stage.visit(&browser, Way::WebTransport, "ann");
    stage.joined(&browser, Way::WebSocket);
}

#[test]
fn all_three_kinds_share_one_server_and_its_limit() {
    let (stage, [ann, bob, cat]) = (Stage::start(), [(); 3].map(|()| Chromium::start()));
    stage.game().is_busy = true;
    stage.join(&ann, Way::WebTransport);
    stage.join(&bob, Way::WebSocket);
    for way in [Way::WebTransport, Way::WebSocket] {
        stage.visit(&cat, way, "cat");
        assert!(reason(&cat).contains("full"), "{}", reason(&cat));
    }
    stage.assert_all_agree(&ann);
    stage.assert_all_agree(&bob);
}

#[test]
fn certificates_are_renewed_under_a_player_and_newcomers_still_join() {
    let stage = Stage::start_with(WebConfig::default().renew_every(Duration::from_secs(3)));
    let [ann, bob] = [(); 2].map(|()| Chromium::start());
    stage.join(&ann, Way::WebTransport);
    let old = stage.pinned_address.to_string();
    sleep(Duration::from_secs(7));
    stage.join(&bob, Way::WebTransport);
    stage.game().is_busy = true;
    ann.eval("probe.say('here')");
    ann.until("probe.heard() == '[4]'");

    bob.open(&stage.link);
    bob.eval(&format!("join({}, '')", json!(old)));
    assert!(reason(&bob).contains("that the address is its latest"), "{}", reason(&bob));
    bob.eval(&format!("join({}, '')", json!(format!(" “{}”\n", stage.pinned_address).to_uppercase())));
    stage.joined(&bob, Way::WebTransport);
}

/// Chromium is told to trust the key of the runtime's sample certificate, as it would an authority's.
#[test]
fn a_page_on_another_site_joins_over_tls_only_if_it_is_allowed() {
    let (chain, key) = (
        include_bytes!("../../../../replicate-runtime/tests/quic/samples/localhost.pem"),
        include_bytes!("../../../../replicate-runtime/tests/quic/samples/localhost-key.pem"),
    );
    let browser =
        Chromium::start_with(&["--ignore-certificate-errors-spki-list=nay81zm6qlv3IUBxPvgOTmdJZ5loHZ8IxdXbbIpRHYU="]);
    let config =
        WebConfig::default().quic(QuicServerConfig::default().identity(Identity::from_pem(chain, key).unwrap()));
    let at = |host: &str, stage: &Stage| stage.link.replace("http://127.0.0.1", &format!("https://{host}"));
    let site = Stage::start_with(config.clone());
    let stage = Stage::start_with(config.allow_origin(at("Friend.test", &site) + "games/"));
    let join = |page: &str, way, address: &str| {
        browser.open(page);
        browser.eval(&format!(
            "({} && delete window.WebTransport, join({}, ''))",
            way == Way::WebSocket,
            json!(address)
        ));
    };
    for way in [Way::WebTransport, Way::WebSocket] {
        join(&at("friend.test", &site), way, &at("game.test", &stage));
        stage.joined(&browser, way);
        join(&at("stranger.test", &site), way, &at("game.test", &stage));
        assert!(reason(&browser).contains("`WebConfig::allow_origin`"), "{}", reason(&browser));
    }
    // Nor by the pinned address, nor by a name of its own for the server.
    join(&at("stranger.test", &site), Way::WebTransport, &stage.pinned_address.to_string());
    assert!(reason(&browser).contains("allows this page's origin"), "{}", reason(&browser));
    join(&at("stranger.test", &stage), Way::WebTransport, "/");
    assert!(reason(&browser).contains("`WebConfig::allow_origin`"), "{}", reason(&browser));
}

#[test]
fn addresses_are_taken_as_people_paste_them_and_mistakes_are_named() {
    let (stage, browser) = (Stage::start(), Chromium::start());
    let bare = stage.link.trim_start_matches("http://").trim_end_matches('/');
    for pasted in [format!("\u{feff} <{}>.\r\n", stage.link.to_uppercase()), format!("'{bare}'")] {
        browser.open(&stage.link);
        browser.eval(&format!("join({}, '')", json!(pasted)));
        stage.joined(&browser, Way::WebTransport);
    }
    for (address, words) in [
        ("", "is not a link"),
        ("ftp://game.test", "is not a link"),
        ("game.test:99999", "is not a link"),
        ("http://game.test", "is not encrypted"),
        (&stage.join_string, "cannot use a native join string"),
    ] {
        let error = browser.eval(&format!("join({}, '').catch(error => error.message)", json!(address)));
        assert!(error.as_str().is_some_and(|error| error.contains(words)), "{address}: {error}");
    }
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    browser.eval(&format!("join('{closed}', '')"));
    assert!(reason(&browser).starts_with(&format!("cannot reach {closed}")), "{}", reason(&browser));
}
