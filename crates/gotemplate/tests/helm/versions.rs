//! Versions and constraints.

use fastrand::Rng;
use gotemplate::semver::Version;

use crate::{jumble, oracle, pick, rng, setting};

fn version(rng: &mut Rng, numbers: &[&str]) -> String {
    let numbers: Vec<_> = (0..pick(rng, &[1, 2, 3, 3, 3])).map(|_| pick(rng, numbers)).collect();
    let suffix = pick(rng, &["", "", "", "", "-0", "-rc.1", "-rc.10", "-rc", "-eks-1", "+b", "-1+b"]);
    format!("{}{}{suffix}", pick(rng, &["", "", "v"]), numbers.join("."))
}

fn constraint(rng: &mut Rng) -> String {
    let operators = ["", "", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^", "^", ">= "];
    let comparison = |rng: &mut Rng| {
        format!("{}{}", pick(rng, &operators), version(rng, &["0", "0", "1", "1", "2", "x", "*"]))
    };
    let mut text = comparison(rng);
    while rng.u8(..4) == 0 {
        text += pick(rng, &[" ", ", ", ",", " || ", "||", " - "]);
        text += &comparison(rng);
    }
    text
}

#[test]
fn constraints_agree_with_helm() {
    let (mut rng, mut cases) = (rng(), Vec::new());
    for _ in 0..setting("WINDLASS_CALLS", 32) * 30 {
        let versions: Vec<_> =
            (0..20).map(|_| format!("`{}`", version(&mut rng, &["0", "1", "2"]))).collect();
        let (versions, constraint) = (versions.join(" "), constraint(&mut rng));
        cases.push(format!(
            "{{{{ range list {versions} }}}}{{{{ semverCompare `{constraint}` . }}}} {{{{ end }}}}"
        ));
    }
    oracle::compare(&cases);
}

#[test]
fn malformed_versions_and_constraints_fail_as_in_helm() {
    let pieces = [
        "1", "1", "1.2", "1.2.3", "0", ".", "-", " - ", "+", "a", "v", "x", " ", ",", "||", "|", ">", "=",
        "~",
    ];
    let (mut rng, mut cases) = (rng(), Vec::new());
    for _ in 0..setting("WINDLASS_CALLS", 32) * 5 {
        cases.push(format!("{{{{ semver `{}` }}}}", jumble(&mut rng, &pieces, 4)));
        cases.push(format!("{{{{ semverCompare `{}` `1.2.3` }}}}", jumble(&mut rng, &pieces, 5)));
    }
    oracle::compare(&cases);
}

#[test]
fn the_methods_of_a_version_agree_with_helm() {
    let methods = [
        "Major",
        "Minor",
        "Patch",
        "Prerelease",
        "Metadata",
        "Original",
        "String",
        "IncMajor",
        "IncMinor",
        "IncPatch",
        "IncPatch.Original",
        "SetPrerelease `a.1`",
        "SetPrerelease `01`",
        "SetMetadata ``",
        "Compare $w",
        "Equal $w",
        "LessThan $w",
        "LessThanEqual $w",
        "GreaterThan $w",
        "GreaterThanEqual $w",
        "Compare `1`",
        "major",
    ];
    let mut rng = rng();
    let mut case = |method: &&str| {
        let [one, other] = [(); 2].map(|()| version(&mut rng, &["0", "1"]));
        format!("{{{{ $w := semver `{other}` }}}}{{{{ (semver `{one}`).{method} | printf `%T %[1]v` }}}}")
    };
    oracle::compare(&methods.iter().cycle().take(methods.len() * 8).map(&mut case).collect::<Vec<_>>());
}

#[test]
fn a_strict_version_has_three_plain_numbers() {
    assert_eq!(Version::parse_strict("1.2.3-rc.1+b").unwrap().prerelease(), "rc.1");
    for text in ["v1.2.3", "1.2", "01.2.3", "1.2.3-01", ""] {
        assert!(Version::parse_strict(text).is_err(), "{text}");
    }
}
