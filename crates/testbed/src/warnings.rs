//! Fails a test for any warning that it does not expect. A sound plan has none.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::process::unwrap_lines;

/// How the titles begin of the warnings that the CLIs give about their own flags and features.
const OF_THE_CLI: [&str; 5] = [
    "Applied changes may be incomplete",
    "Config generation is experimental",
    "Deprecated flag",
    "Resource targeting is in effect",
    "list block(s)",
];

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
        let is_the_providers = |warning: &&str| !OF_THE_CLI.iter().any(|title| warning.starts_with(title));
        let text = format!("\n{stdout}");
        self.ledger()
            .printed
            .extend(text.split("\nWarning: ").skip(1).filter(is_the_providers).map(Into::into));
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
