//! A program's figures, printed as one line of JSON.

use std::fmt;

#[derive(Debug, Default)]
pub struct Report(Vec<(&'static str, f64)>);

impl Report {
    #[must_use]
    pub fn with(mut self, name: &'static str, value: f64) -> Self {
        self.0.push((name, value));
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures: Vec<_> = self.0.iter().map(|(name, value)| format!("\"{name}\": {value:.3}")).collect();
        write!(f, "{{{}}}", figures.join(", "))
    }
}
