//! A set of stream offsets, as disjoint ranges.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Debug, Default)]
pub struct RangeSet {
    /// Ends by starts.
    ranges: BTreeMap<u64, u64>,
}

impl RangeSet {
    pub fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        if start >= end {
            return;
        }
        while let Some((&other_start, &other_end)) = self.ranges.range(..=end).next_back()
            && other_end >= start
        {
            self.ranges.remove(&other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        self.ranges.insert(start, end);
    }

    pub fn remove(&mut self, Range { start, end }: Range<u64>) {
        while let Some((&other_start, &other_end)) = self.ranges.range(..end).next_back()
            && other_end > start
        {
            self.ranges.remove(&other_start);
            self.insert(other_start..start);
            self.insert(end..other_end);
        }
    }

    pub fn first(&self) -> Option<Range<u64>> {
        self.ranges.first_key_value().map(|(&start, &end)| start..end)
    }

    pub fn pieces(&self) -> usize {
        self.ranges.len()
    }

    pub fn len(&self) -> u64 {
        self.ranges.iter().map(|(start, end)| end - start).sum()
    }

    /// Adds a range, and moves `frontier`, below which all is in, as far up as it then can.
    pub fn advance(&mut self, frontier: &mut u64, range: Range<u64>) {
        if range.start > *frontier {
            return self.insert(range);
        }
        *frontier = range.end.max(*frontier);
        while let Some(next) = self.ranges.first_entry().filter(|next| *next.key() <= *frontier) {
            *frontier = next.remove().max(*frontier);
        }
    }
}
