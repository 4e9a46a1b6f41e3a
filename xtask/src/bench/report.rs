//! Medians and ratios, as a Markdown table.

use super::meter::Usage;

const COMMANDS: [&str; 3] = ["apply", "plan", "destroy"];

/// What one command cost.
pub struct Sample {
    pub wall_seconds: f64,
    pub cli_cpu_seconds: f64,
    pub provider: Usage,
    pub requests: usize,
    /// How many lines it printed.
    pub lines: usize,
}

/// A sample for each of [`COMMANDS`], and the state's size after the first.
pub struct Round {
    pub samples: [Sample; 3],
    pub state_bytes: u64,
}

/// One contender's rounds.
pub struct Column {
    name: &'static str,
    pub rounds: Vec<Round>,
}

impl Column {
    pub fn new(name: &'static str) -> Self {
        Self { name, rounds: Vec::new() }
    }
}

/// A measure's name, its decimal places, and how to read it.
type Measure = (&'static str, usize, fn(&Sample) -> f64);

const MEASURES: [Measure; 5] = [
    ("wall time, s", 2, |sample| sample.wall_seconds),
    ("CLI's CPU, s", 2, |sample| sample.cli_cpu_seconds),
    ("provider's CPU, s", 3, |sample| sample.provider.cpu_seconds),
    ("provider's peak, MiB", 1, |sample| sample.provider.peak_mib),
    ("API requests", 0, |sample| sample.requests as f64),
];

/// The columns are ours, the peer's if it ran, and the floor. The ratio is the peer's figure over ours.
pub fn table(columns: &[Column]) -> String {
    let has_peer = columns.len() == 3;
    let names: Vec<_> = columns.iter().map(|column| column.name).chain(has_peer.then_some("ratio")).collect();
    let mut text =
        format!("| Command | Median of | {} |\n|---|---|{}\n", names.join(" | "), "--:|".repeat(names.len()));
    let mut add_row = |command: &str, measure: &str, places: usize, read: &dyn Fn(&Round) -> f64| {
        let medians: Vec<_> = columns.iter().map(|column| median(column.rounds.iter().map(read))).collect();
        let ratio = has_peer.then(|| format!("{:.2}", medians[1] / medians[0]));
        let cells: Vec<_> = medians.iter().map(|median| format!("{median:.places$}")).chain(ratio).collect();
        text += &format!("| {command} | {measure} | {} |\n", cells.join(" | "));
    };
    for (index, command) in COMMANDS.into_iter().enumerate() {
        for (measure, places, read) in MEASURES {
            add_row(command, measure, places, &|round| read(&round.samples[index]));
        }
    }
    add_row("", "state, kB", 1, &|round| round.state_bytes as f64 / 1e3);
    text
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let middle = |index: usize| values.get(index).copied().unwrap_or(f64::NAN);
    middle(values.len() / 2).midpoint(middle(values.len().saturating_sub(1) / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(median([9.0, 1.0, 2.0].into_iter()), 2.0);
        assert_eq!(median([9.0, 1.0, 2.0, 4.0].into_iter()), 3.0);
    }
}
