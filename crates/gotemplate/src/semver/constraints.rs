//! Ranges of versions, such as `>=1.2, <2 || 3.x`.

use super::{Error, Parts, Version};

/// Which versions are acceptable. A prerelease passes a comparison only if that names a prerelease too.
#[derive(Clone, Debug)]
pub struct Constraints {
    /// A version must pass every comparison of one of these.
    alternatives: Vec<Vec<Comparison>>,
}

impl Constraints {
    /// Reads comparisons, joined by commas or spaces for "and", and by `||` for "or".
    pub fn parse(text: &str) -> Result<Self, Error> {
        let alternatives = text.split("||").map(comparisons).collect::<Option<_>>();
        alternatives.map(|alternatives| Self { alternatives }).ok_or(Error::Constraint)
    }

    /// Whether the version is acceptable.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|all| all.iter().all(|comparison| comparison.matches(version)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Tilde,
    Caret,
}

/// Longer ones first.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::GreaterOrEqual),
    ("=>", Operator::GreaterOrEqual),
    ("<=", Operator::LessOrEqual),
    ("=<", Operator::LessOrEqual),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

#[derive(Clone, Debug)]
struct Comparison {
    operator: Operator,
    /// With zeros for its wildcards.
    bound: Version,
    /// How many numbers come before the first that is a wildcard or missing.
    given: usize,
}

fn comparisons(text: &str) -> Option<Vec<Comparison>> {
    let mut all = Vec::new();
    for group in text.split(',') {
        let mut rest = group.trim_ascii();
        // After another comparison, a range such as `1 - 2` needs a comma before it.
        let mut may_be_range = true;
        loop {
            let operator = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign));
            let (version, after) =
                split_version(rest[operator.map_or(0, |(sign, _)| sign.len())..].trim_ascii_start());
            if let Some(upper) =
                after.trim_ascii_start().strip_prefix('-').filter(|rest| starts_with_space(rest))
                && operator.is_none()
                && may_be_range
            {
                let (upper, after) = split_version(upper.trim_ascii_start());
                all.push(Comparison::new(Operator::GreaterOrEqual, version)?);
                all.push(Comparison::new(Operator::LessOrEqual, upper)?);
                rest = after.trim_ascii_start();
            } else {
                all.push(Comparison::new(
                    operator.map_or(Operator::Equal, |(_, operator)| *operator),
                    version,
                )?);
                rest = (after.is_empty() || starts_with_space(after)).then(|| after.trim_ascii_start())?;
                may_be_range = false;
            }
            if rest.is_empty() {
                break;
            }
        }
    }
    Some(all)
}

fn starts_with_space(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_whitespace())
}

fn split_version(text: &str) -> (&str, &str) {
    text.split_at(
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b".-+*|".contains(byte)).count(),
    )
}

impl Comparison {
    fn new(operator: Operator, version: &str) -> Option<Self> {
        let Parts { numbers, prerelease, .. } = Parts::split(version)?;
        let is_allowed =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| b"0123456789xX*|".contains(&byte));
        let given: Vec<_> = numbers.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*")).collect();
        let known = if given.is_empty() { "0".into() } else { given.join(".") };
        let dash = if prerelease.is_empty() { "" } else { "-" };
        let bound = Version::parse(&format!("{known}{dash}{prerelease}")).ok()?;
        numbers.split('.').all(is_allowed).then_some(Self { operator, bound, given: given.len() })
    }

    fn matches(&self, version: &Version) -> bool {
        let Self { operator, bound, given } = self;
        let is_exact = *given == 3;
        if !version.prerelease.is_empty() && bound.prerelease.is_empty() {
            return *operator == Operator::NotEqual && is_exact;
        }
        let leading = |count: usize| version.numbers[..count].cmp(&bound.numbers[..count]);
        match (operator, given) {
            (Operator::Equal, 3) => version == bound,
            (Operator::NotEqual, 1) => leading(1).is_ne(),
            (Operator::NotEqual, 2) => leading(2).is_ne() || version.prerelease != bound.prerelease,
            (Operator::NotEqual, _) => version != bound,
            (Operator::Greater, 1 | 2) => leading(*given).is_gt(),
            (Operator::Greater, _) => version > bound,
            (Operator::GreaterOrEqual, _) => version >= bound,
            (Operator::Less, _) => version < bound,
            (Operator::LessOrEqual, 3) => version <= bound,
            (Operator::LessOrEqual, _) => leading(if *given == 1 { 1 } else { 2 }).is_le(),
            (Operator::Equal | Operator::Tilde, _) => {
                let is_any = bound.numbers == [0; 3] && matches!(given, 0 | 3);
                version >= bound && (is_any || leading((*given).min(2)).is_eq())
            }
            (Operator::Caret, _) => {
                // All up to the first number that is not zero must stay as it is.
                let significant = bound.numbers.iter().position(|number| *number > 0).map_or(3, |at| at + 1);
                version >= bound && leading(significant.min(if *given == 0 { 3 } else { *given })).is_eq()
            }
        }
    }
}
