//! `.helmignore`, which is not `.gitignore`: it has no `**`, and `!` ignores all that does not match.

use super::base_name;
use crate::Glob;

const BUILT_IN: &str = "templates/.?*";

pub struct Rules(Vec<Rule>);

struct Rule {
    glob: Glob,
    is_negated: bool,
    is_for_folders: bool,
    /// A pattern with a slash is matched against the whole path, and any other against its last part.
    is_anchored: bool,
}

impl Rules {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(bytes);
        let lines = text
            .trim_start_matches('\u{feff}')
            .split(['\r', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.chain([BUILT_IN]).map(Rule::parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        self.0.iter().any(|rule| {
            let subject = if rule.is_anchored { path } else { base_name(path) };
            ((is_folder || !rule.is_for_folders) && rule.glob.matches(subject)) != rule.is_negated
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Self, String> {
        if line.contains("**") {
            return Err(format!("{line:?} has **, which Helm does not allow here"));
        }
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        let glob = Glob::parse(pattern.strip_prefix('/').unwrap_or(pattern));
        Ok(Self {
            glob: glob.ok_or_else(|| format!("{line:?} is not a valid pattern"))?,
            is_negated: line.starts_with('!'),
            is_for_folders: line.ends_with('/'),
            is_anchored: pattern.contains('/'),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_line_ending_parts_two_rules() {
        for ending in ["\n", "\r\n", "\r"] {
            let rules = Rules::parse(format!("\u{feff}*.bak{ending}tmp/{ending}").as_bytes()).unwrap();
            assert!(
                rules.ignores("a/b.bak", false) && rules.ignores("tmp", true) && !rules.ignores("tmp", false)
            );
        }
    }

    #[test]
    fn a_negated_rule_ignores_all_else() {
        let rules = Rules::parse(b"!*.yaml").unwrap();
        assert!(rules.ignores("README.md", false) && !rules.ignores("Chart.yaml", false));
    }
}
