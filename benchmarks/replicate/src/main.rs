//! The workloads on replicate, through its public API.

mod actors;
mod calls;
mod in_memory;
#[cfg(feature = "quic")]
mod loopback;

fn main() {
    match harness::workload().as_str() {
        "calls" => calls::measure(),
        #[cfg(feature = "quic")]
        "quic" => loopback::serve(),
        #[cfg(feature = "quic")]
        "quic-clients" => loopback::join(),
        _ => harness::measure::<in_memory::Replicate>(),
    }
}
