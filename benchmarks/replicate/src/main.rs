//! The workloads on replicate, through its public API.

mod calls;
#[cfg(feature = "quic")]
mod loopback;
mod sending;

fn main() {
    match harness::workload().as_str() {
        "calls" => calls::measure(),
        "sending" => sending::measure(),
        #[cfg(feature = "quic")]
        "quic" => loopback::serve(),
        #[cfg(feature = "quic")]
        "quic-clients" => loopback::join(),
        _ => harness::measure::<bench_replicate::in_memory::Replicate>(),
    }
}
