//! `--metrics`, scraped as Prometheus would.

use std::net::TcpListener;

use crate::program::{Player, Running, command, eventually, failure};

fn scrape(server: &Running) -> String {
    let url = server.greeting.strip_prefix("metrics at ").unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    agent.get(url).call().unwrap().body_mut().read_to_string().unwrap()
}

fn value(page: &str, series: &str) -> f64 {
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok()).unwrap_or(f64::NAN)
}

#[test]
fn a_scrape_follows_the_match() {
    let server = Running::start(command(&["--metrics", "127.0.0.1:0"]));
    assert_eq!(value(&scrape(&server), r#"replicate_connections{server="arena"}"#), 0.0);

    let mut ann = Player::join(&server.join_string, "Ann");
    Player::start(&server.join_string, "").farewell();
    let page = ann.play_until("a sample", |_| {
        let has_sample = |page: &String| value(page, r#"replicate_round_trip_seconds_count{server="arena"}"#) >= 2.0;
        Some(scrape(&server)).filter(has_sample)
    });
    for series in [
        r#"replicate_connections{server="arena"}"#,
        r#"replicate_joins_total{server="arena"}"#,
        r#"replicate_refusals_total{server="arena",reason="refused"}"#,
        r#"replicate_class_openings_total{server="arena",class="PlayerInfo"}"#,
    ] {
        assert_eq!(value(&page, series), 1.0, "{series} in\n{page}");
    }
    for series in [
        r#"replicate_sent_bytes_total{server="arena"}"#,
        r#"replicate_received_packets_total{server="arena"}"#,
        r#"replicate_actors{server="arena"}"#,
        r#"replicate_loss_ratio_bucket{server="arena",le="+Inf"}"#,
        r#"replicate_round_trip_seconds_bucket{server="arena",le="+Inf"}"#,
        r#"arena_tick_duration_seconds_bucket{le="+Inf"}"#,
        "arena_tick_duration_seconds_sum",
    ] {
        assert!(value(&page, series) > 0.0, "{series} in\n{page}");
    }

    drop(ann);
    let left = r#"replicate_leaves_total{server="arena",reason="left"}"#;
    eventually("Ann's leaving", || (value(&scrape(&server), left) == 1.0).then_some(()));
}

#[test]
fn a_port_that_is_taken_is_an_error_that_names_it() {
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = holder.local_addr().unwrap().to_string();
    let errors = failure(&mut command(&["--metrics", &address, "--seconds", "1"]));
    assert!(errors.contains(&format!("cannot serve metrics at {address}: ")), "{errors}");
}
