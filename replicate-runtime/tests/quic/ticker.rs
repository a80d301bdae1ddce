use std::thread;
use std::time::{Duration, Instant};

use replicate_runtime::quic::Ticker;

use crate::support::block_on;

const PERIOD: Duration = Duration::from_millis(10);

#[test]
fn ticks_add_up_to_the_time_that_passed() {
    let began = Instant::now();
    let mut ticker = Ticker::new(100);
    let total: Duration = (0..5).map(|_| block_on(ticker.tick()) + ticker.tick_blocking()).sum();
    assert!(total >= PERIOD * 10 && total <= began.elapsed(), "{total:?}");
}

#[test]
fn a_stall_gives_one_long_tick_and_no_burst() {
    let mut ticker = Ticker::new(100);
    thread::sleep(PERIOD * 10);
    assert!(block_on(ticker.tick()) >= PERIOD * 10);
    assert!(block_on(ticker.tick()) >= PERIOD);
}

#[tokio::test]
async fn a_cancelled_tick_loses_no_time() {
    let mut ticker = Ticker::new(5);
    thread::sleep(PERIOD);
    tokio::select! {
        biased;
        _ = ticker.tick() => panic!("a tick always yields first"),
        () = async {} => {}
    }
    assert!(ticker.tick().await >= Duration::from_millis(200));
}
