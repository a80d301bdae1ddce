//! Registers and describes one server's series. They only ever add and subtract, so servers can share them.

use std::sync::Arc;

use metrics::{Counter, Gauge, Histogram, Label, Unit};

/// The value of the label `server`, which every series has.
#[derive(Debug)]
pub struct ServerLabel(Arc<str>);

impl ServerLabel {
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    fn with(&self, others: &[(&'static str, &'static str)]) -> Vec<Label> {
        let others = others.iter().map(|&(key, value)| Label::from_static_parts(key, value));
        [Label::new("server", self.0.clone())].into_iter().chain(others).collect()
    }

    pub fn counter(
        &self,
        name: &'static str,
        labels: &[(&'static str, &'static str)],
        unit: Unit,
        help: &'static str,
    ) -> Counter {
        metrics::describe_counter!(name, unit, help);
        metrics::counter!(name, self.with(labels))
    }

    pub fn level(&self, name: &'static str, unit: Unit, help: &'static str) -> Level {
        metrics::describe_gauge!(name, unit, help);
        Level { gauge: metrics::gauge!(name, self.with(&[])), share: 0 }
    }

    pub fn histogram(&self, name: &'static str, unit: Option<Unit>, help: &'static str) -> Histogram {
        match unit {
            Some(unit) => metrics::describe_histogram!(name, unit, help),
            None => metrics::describe_histogram!(name, help),
        }
        metrics::histogram!(name, self.with(&[]))
    }
}

/// One server's share of a gauge, which goes when the server does.
#[derive(Debug)]
pub struct Level {
    gauge: Gauge,
    share: usize,
}

impl Level {
    pub fn get(&self) -> usize {
        self.share
    }

    pub fn set(&mut self, share: usize) {
        if share >= self.share {
            self.gauge.increment((share - self.share) as f64);
        } else {
            self.gauge.decrement((self.share - share) as f64);
        }
        self.share = share;
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// One server's share of a counter, for a total that is kept elsewhere.
#[derive(Debug)]
pub struct Total {
    counter: Counter,
    share: u64,
}

impl Total {
    pub fn new(counter: Counter) -> Self {
        Self { counter, share: 0 }
    }

    pub fn raise_to(&mut self, share: u64) {
        self.counter.increment(share.saturating_sub(self.share));
        self.share = share;
    }
}
