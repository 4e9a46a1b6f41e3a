//! Telling a misspelt kind from one that is not installed yet.

/// A kind that is spelt nearly like one that was not found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lookalike {
    /// Its name.
    pub kind: String,
    /// Whether the two are too alike to be two kinds of one group.
    pub is_typo: bool,
}

/// The nearest of the `known` kinds of the same group, if any is near.
pub fn lookalike<'a>(kind: &str, known: impl IntoIterator<Item = &'a str>) -> Option<Lookalike> {
    let distance = |other: &str| strsim::osa_distance(&kind.to_lowercase(), &other.to_lowercase());
    let near = known.into_iter().filter(|other| *other != kind && distance(other) <= 2.min(kind.len() / 3));
    let nearest = near.min_by_key(|other| (distance(other), *other))?;
    // Real siblings differ in a capital or a digit, as Network and XNetwork do, or are as short as Role and Rule.
    let marks = |name: &str| name.replace(|letter: char| letter.is_ascii_lowercase(), "");
    let is_slip = distance(nearest) == 1 && marks(kind) == marks(nearest) && nearest.len() > 5;
    Some(Lookalike { kind: nearest.into(), is_typo: distance(nearest) == 0 || is_slip })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slip_is_a_typo() {
        let known = ["Deployment", "Issuer", "Network", "TCPRoute", "L2Advertisement", "Role"];
        for (kind, expected) in [
            ("Isuer", Some(("Issuer", true))),
            ("issuer", Some(("Issuer", true))),
            ("Deploymnet", Some(("Deployment", true))),
            ("Deployments", Some(("Deployment", true))),
            ("XNetwork", Some(("Network", false))),
            ("TLSRoute", Some(("TCPRoute", false))),
            ("L3Advertisement", Some(("L2Advertisement", false))),
            ("Rule", Some(("Role", false))),
            ("Issuer", None),
            ("Certificate", None),
        ] {
            let found = lookalike(kind, known);
            assert_eq!(found.as_ref().map(|found| (&*found.kind, found.is_typo)), expected, "{kind}");
        }
    }
}
