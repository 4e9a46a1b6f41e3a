//! Terraform's version constraints, such as `>= 2.20, < 4`.

/// Major, minor and patch.
pub(super) type Version = [u64; 3];

/// Comparisons that must all hold.
pub(super) struct Constraint(Vec<Comparison>);

struct Comparison {
    operator: &'static str,
    version: Version,
    has_patch: bool,
}

/// The numbers of a version that may lack its last ones. A label such as `-rc.1` is dropped.
pub(super) fn numbers(text: &str) -> Option<Version> {
    let mut parts = text.split(['-', '+']).next()?.split('.');
    let mut next = || parts.next().map_or(Some(0), |part| part.parse().ok());
    Some([next()?, next()?, next()?])
}

impl Constraint {
    /// `None` for what the CLI refuses too.
    pub fn parse(text: &str) -> Option<Self> {
        text.split(',').map(|part| Comparison::parse(part.trim())).collect::<Option<_>>().map(Self)
    }

    pub fn allows(&self, version: Version) -> bool {
        self.0.iter().all(|comparison| comparison.allows(version))
    }

    /// The versions that it names.
    pub fn bounds(&self) -> impl Iterator<Item = Version> {
        self.0.iter().map(|comparison| comparison.version)
    }
}

impl Comparison {
    fn parse(text: &str) -> Option<Self> {
        let operator =
            ["~>", ">=", "<=", "!=", ">", "<", "=", ""].into_iter().find(|each| text.starts_with(each))?;
        let version = text[operator.len()..].trim();
        Some(Self { operator, version: numbers(version)?, has_patch: version.split('.').count() > 2 })
    }

    fn allows(&self, version: Version) -> bool {
        let fixed = if self.has_patch { 2 } else { 1 };
        match self.operator {
            "~>" => version >= self.version && version[..fixed] == self.version[..fixed],
            ">=" => version >= self.version,
            "<=" => version <= self.version,
            "!=" => version != self.version,
            ">" => version > self.version,
            "<" => version < self.version,
            _ => version == self.version,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_mean_what_they_mean_to_the_cli() {
        for (text, allowed, refused) in [
            ("~> 3", "3.5.1", "4.0.0"),
            ("~> 3.2", "3.5.1", "3.1.9"),
            ("~>3.2.1", "3.2.2000", "3.3.0"),
            ("3.1", "3.1.0", "3.1.1"),
            ("= 3.1.0", "3.1.0", "3.1.1"),
            (">= 2.20, < 3", "2.20.0", "3.0.0"),
            ("> 2, <= 3.1, != 3.0.1", "3.1.0", "3.0.1"),
        ] {
            let allows = |version| Constraint::parse(text).unwrap().allows(numbers(version).unwrap());
            assert!(allows(allowed) && !allows(refused), "{text}");
        }
        for text in ["", "latest", "^3", "3.x", ">= 1,", "99999999999999999999"] {
            assert!(Constraint::parse(text).is_none(), "{text}");
        }
    }
}
