//! Fails a test for any warning that it does not expect. A sound plan has none.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::process::unwrap_lines;

/// The warnings that a workspace's runs have printed, and the words that its test has looked for.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Arc<Mutex<Ledger>>);

#[derive(Debug, Default)]
struct Ledger {
    printed: BTreeSet<String>,
    expected: BTreeSet<String>,
}

impl Warnings {
    /// Takes note of each warning in a CLI's standard output.
    pub(crate) fn record(&self, stdout: &str) {
        self.ledger().printed.extend(format!("\n{stdout}").split("\nWarning: ").skip(1).map(Into::into));
    }

    pub(crate) fn expect(&self, words: &str) {
        self.ledger().expected.insert(unwrap_lines(words));
    }

    /// The titles of those that have none of the expected words. One that has them vouches for its title.
    pub(crate) fn unexpected(&self) -> BTreeSet<String> {
        let Ledger { printed, expected } = &*self.ledger();
        let title = |warning: &String| warning.lines().next().unwrap_or_default().to_owned();
        let is_expected =
            |warning: &&String| expected.iter().any(|words| unwrap_lines(warning).contains(words));
        let vouched: BTreeSet<_> = printed.iter().filter(is_expected).map(title).collect();
        printed.iter().map(title).filter(|title| !vouched.contains(title)).collect()
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
