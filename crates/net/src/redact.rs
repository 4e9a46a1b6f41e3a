//! Takes secrets out of what servers say, since validators, webhooks and gateways quote what they were sent.

use std::collections::BTreeSet;
use std::fmt;

/// What stands in a secret's place. Terraform uses the same words.
pub const MASK: &str = "(sensitive value)";

/// A shorter secret is masked only where it stands alone, or `1` would eat into `12000003`.
const DISTINCTIVE_LENGTH: usize = 6;

/// The texts that no message may repeat.
///
/// It knows how a text looks between quotes. Callers add any other spelling that their server may echo,
/// such as base64 or percent-encoding.
///
/// ```
/// let redactor = net::Redactor::from_iter(["hunter2"]);
/// assert_eq!(redactor.redact("bad password hunter2"), "bad password (sensitive value)");
/// ```
#[derive(Clone, Default)]
pub struct Redactor(BTreeSet<String>);

impl Redactor {
    /// Adds a secret, as it is and as JSON, Go and Rust quote it. A blank one is ignored.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.is_empty() {
            return;
        }
        let quoted = serde_json::Value::from(secret).to_string();
        let json = &quoted[1..quoted.len() - 1];
        // Go's encoding/json also escapes what is special in HTML.
        let go_json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        self.0.extend([secret.to_owned(), json.to_owned(), go_json, secret.escape_debug().to_string()]);
    }

    /// The text with every secret masked. Secrets that overlap or touch get one mask.
    pub fn redact(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        for secret in &self.0 {
            for (start, _) in text.match_indices(secret.as_str()) {
                let end = start + secret.len();
                let is_in_a_word = text[..start].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric);
                if secret.len() >= DISTINCTIVE_LENGTH || !is_in_a_word {
                    hidden[start..end].fill(true);
                }
            }
        }
        let mut shown = String::new();
        for (at, character) in text.char_indices() {
            if !hidden[at] {
                shown.push(character);
            } else if at == 0 || !hidden[at - 1] {
                shown.push_str(MASK);
            }
        }
        shown
    }
}

impl<S: AsRef<str>> Extend<S> for Redactor {
    fn extend<I: IntoIterator<Item = S>>(&mut self, secrets: I) {
        secrets.into_iter().for_each(|secret| self.add(secret.as_ref()));
    }
}

impl<S: AsRef<str>> FromIterator<S> for Redactor {
    fn from_iter<I: IntoIterator<Item = S>>(secrets: I) -> Self {
        let mut redactor = Self::default();
        redactor.extend(secrets);
        redactor
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redact(secrets: &[&str], text: &str) -> String {
        Redactor::from_iter(secrets).redact(text).replace(MASK, "*")
    }

    #[test]
    fn a_secret_is_masked_however_it_is_quoted() {
        let secret = "x\"y\n<it's>";
        for echo in [secret, r#"x\"y\n<it's>"#, r#"x\"y\n\u003cit's\u003e"#, r#"x\"y\n<it\'s>"#] {
            assert_eq!(redact(&[secret], &format!("bad \"{echo}\"")), "bad \"*\"", "{echo}");
        }
    }

    #[test]
    fn a_short_secret_is_masked_only_where_it_stands_alone() {
        assert_eq!(
            redact(&["1", "in", "", " "], "invalid 12000003 at [1, in]"),
            "invalid 12000003 at [*, *]"
        );
        assert_eq!(redact(&["hunter2"], "xhunter2x"), "x*x");
    }

    #[test]
    fn overlapping_secrets_leave_no_remnant() {
        assert_eq!(redact(&["abcdef!", "def!ghi"], "é abcdef!ghi é"), "é * é");
    }

    #[test]
    fn no_generated_secret_survives() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = |lengths| -> String {
            (0..random.usize(lengths))
                .filter_map(|_| random.choice(['A', 'B', '"', '\\', 'é', '😀', '<']))
                .collect()
        };
        for _ in 0..2000 {
            let secrets = [word(6..10), word(6..10)];
            let text = [word(0..5), secrets[0].clone(), word(0..3), secrets[1].clone()].concat();
            let redactor = Redactor::from_iter(&secrets);
            let shown = format!("{} {redactor:?}", redactor.redact(&text));
            assert!(!secrets.iter().any(|secret| shown.contains(secret)), "{secrets:?} in {shown}");
        }
    }
}
