//! The options that make a link worse, which the example games share.

use std::time::Duration;

use replicate_runtime::sim::Link;

/// Faults to add to the real link, in each direction.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = "A worse network, each way")]
pub struct Faults {
    /// Loses this share of packets, such as 0.1 or 10%
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    loss: f64,
    /// Delays packets by this many milliseconds
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    latency: Duration,
    /// Delays packets by up to this many more
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    jitter: Duration,
}

impl Faults {
    /// A link with these faults.
    pub fn link(self) -> Link {
        Link::perfect().loss(self.loss).latency(self.latency).jitter(self.jitter)
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("write a share from 0 to 1, or from 0% to 100%")
}

fn milliseconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.trim().to_lowercase().trim_end_matches("ms").trim().parse().ok().filter(|&number| number <= 2000);
    number.map(Duration::from_millis).ok_or("write a whole number of milliseconds, up to 2000")
}
