//! Versions and constraints as Helm reads them, which is as Masterminds/semver 3.3 does.
//!
//! ```
//! use gotemplate::semver::{Constraints, Version};
//!
//! let version = Version::parse("v1.34.3-eks-1")?;
//! assert!(!Constraints::parse(">=1.25")?.matches(&version));
//! assert!(Constraints::parse(">=1.25-0")?.matches(&version));
//! # Ok::<(), gotemplate::semver::Error>(())
//! ```

mod constraints;

use std::cmp::Ordering;
use std::fmt;

pub use self::constraints::Constraints;

/// Why text is not a version or a constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is not a version.
    #[error("invalid semantic version; expected one like 1.2.3 or 1.2.3-rc.1")]
    Version,
    /// A number starts with a zero, where that is not allowed.
    #[error("a number in the version starts with 0")]
    LeadingZero,
    /// It is not a constraint.
    #[error("improper constraint; expected one like 1.2.3, ~1.2 or >=1.2, <2")]
    Constraint,
}

/// A semantic version. Two that differ only in their metadata or their spelling are equal.
#[derive(Clone, Debug, Default)]
pub struct Version {
    numbers: [u64; 3],
    prerelease: String,
    metadata: String,
    original: String,
}

impl Version {
    /// Reads a version, which may start with `v` and lack its last numbers.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let Parts { numbers: written, prerelease, metadata } = Parts::split(text).ok_or(Error::Version)?;
        let mut numbers = [0; 3];
        for (number, digits) in numbers.iter_mut().zip(written.split('.')) {
            *number = digits.parse().map_err(|_| Error::Version)?;
        }
        if prerelease.split('.').any(has_leading_zero) {
            return Err(Error::LeadingZero);
        }
        Ok(Self { numbers, prerelease: prerelease.into(), metadata: metadata.into(), original: text.into() })
    }

    /// Reads a version that is spelled just as Semantic Versioning 2 says.
    pub fn parse_strict(text: &str) -> Result<Self, Error> {
        let version = Self::parse(text)?;
        if version.to_string() == text { Ok(version) } else { Err(Error::Version) }
    }

    /// The first number.
    pub fn major(&self) -> u64 {
        self.numbers[0]
    }

    /// The second number.
    pub fn minor(&self) -> u64 {
        self.numbers[1]
    }

    /// The third number.
    pub fn patch(&self) -> u64 {
        self.numbers[2]
    }

    /// What follows `-`.
    pub fn prerelease(&self) -> &str {
        &self.prerelease
    }

    /// What follows `+`.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// The text that it was read from.
    pub fn original(&self) -> &str {
        &self.original
    }
}

/// The pieces of `v1.2.3-prerelease+metadata`.
struct Parts<'a> {
    /// One to three, not yet known to be numbers.
    numbers: &'a str,
    prerelease: &'a str,
    metadata: &'a str,
}

impl<'a> Parts<'a> {
    fn split(text: &'a str) -> Option<Self> {
        let is_identifier = |part: &str| {
            !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let cut = |text: &'a str, mark| match text.split_once(mark) {
            Some((before, after)) => after.split('.').all(is_identifier).then_some((before, after)),
            None => Some((text, "")),
        };
        let (rest, metadata) = cut(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (numbers, prerelease) = cut(rest, '-')?;
        (numbers.split('.').count() <= 3).then_some(Self { numbers, prerelease, metadata })
    }
}

fn has_leading_zero(part: &str) -> bool {
    part.len() > 1 && part.starts_with('0') && part.bytes().all(|byte| byte.is_ascii_digit())
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        // `Ok` sorts before `Err`, as numbers do before words.
        fn identifiers(prerelease: &str) -> impl Iterator<Item = Result<u64, &str>> {
            prerelease.split('.').map(|part| part.parse().map_err(|_| part))
        }
        (self.numbers, self.prerelease.is_empty())
            .cmp(&(other.numbers, other.prerelease.is_empty()))
            .then_with(|| identifiers(&self.prerelease).cmp(identifiers(&other.prerelease)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major(), self.minor(), self.patch())?;
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}
