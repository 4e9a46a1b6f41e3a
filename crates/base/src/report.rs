//! Why a run or a wait failed, in one screen.

use crate::Diagnostic;

/// How much of a log a report shows.
pub const LOG_LINES: usize = 20;
const MAX_LINE_CHARACTERS: usize = 300;
const MAX_REASON_CHARACTERS: usize = 1500;
/// Evidence past this many lines is counted, not shown.
const MAX_EVIDENCE_LINES: usize = 45;

/// A failure, its evidence and what to do next. All text from a service is made printable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    summary: String,
    reason: String,
    evidence: Vec<String>,
    advice: Vec<String>,
}

impl Report {
    /// `summary` names the object and what happened to it; `reason` says why.
    pub fn new(summary: impl AsRef<str>, reason: impl AsRef<str>) -> Self {
        let reason: Vec<_> = reason.as_ref().lines().map(printable).collect();
        Self {
            summary: printable(summary.as_ref()),
            reason: shortened(reason.join("\n"), MAX_REASON_CHARACTERS),
            evidence: Vec::new(),
            advice: Vec::new(),
        }
    }

    /// Adds a heading and its lines, which may be none. Put the most telling evidence first.
    #[must_use]
    pub fn section(
        mut self,
        heading: impl AsRef<str>,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let tidy = |line: &str| shortened(printable(line), MAX_LINE_CHARACTERS);
        self.evidence.extend([String::new(), tidy(heading.as_ref())]);
        // The CLI rewraps any line that is not indented.
        self.evidence.extend(lines.into_iter().map(|line| format!("  {}", tidy(line.as_ref()))));
        self
    }

    /// Adds the last [`LOG_LINES`] of a log, unless it is empty.
    #[must_use]
    pub fn log(self, heading: impl AsRef<str>, log: &str) -> Self {
        let lines: Vec<_> = log.trim_end().lines().collect();
        if lines.is_empty() {
            self
        } else {
            self.section(heading, &lines[lines.len().saturating_sub(LOG_LINES)..])
        }
    }

    /// Adds a closing paragraph, which is never cut.
    #[must_use]
    pub fn advice(mut self, paragraph: impl AsRef<str>) -> Self {
        self.advice.push(printable(paragraph.as_ref()));
        self
    }
}

impl From<Report> for Diagnostic {
    fn from(report: Report) -> Self {
        let mut lines = vec![report.reason];
        let hidden = report.evidence.len().saturating_sub(MAX_EVIDENCE_LINES);
        lines.extend(report.evidence.into_iter().take(MAX_EVIDENCE_LINES));
        if hidden > 0 {
            lines.push(format!("  ({hidden} more lines)"));
        }
        lines.extend(report.advice.into_iter().flat_map(|paragraph| [String::new(), paragraph]));
        Diagnostic::error(report.summary, lines.join("\n").trim_start_matches('\n'))
    }
}

/// One line of someone else's text, unable to move the cursor, recolour or reorder the terminal.
/// Colour codes are dropped, and other control characters are shown as escapes.
pub fn printable(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(character) = rest.chars().next() {
        if let Some(after) = after_colour_code(rest) {
            rest = after;
            continue;
        }
        match character {
            '\t' => shown.push_str("    "),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(character.escape_unicode()),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
        rest = &rest[character.len_utf8()..];
    }
    shown
}

fn after_colour_code(text: &str) -> Option<&str> {
    text.strip_prefix("\x1b[")?
        .trim_start_matches(|next: char| next.is_ascii_digit() || next == ';')
        .strip_prefix('m')
}

fn shortened(mut text: String, characters: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(characters) {
        text.replace_range(end.., "…");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_cannot_reach_the_terminal() {
        assert_eq!(printable("\x1b[1;31mred\x1b[0m\ta\x1b[2J\r\u{202e}é"), r"red    a\u{1b}[2J\r\u{202e}é");
    }

    #[test]
    fn a_report_shows_the_end_of_the_log_then_the_advice() {
        let log: String = (1..=30).map(|number| format!("line {number}\r\n")).collect();
        let error =
            Diagnostic::from(Report::new("Job failed", "Exit code 9.").log("Log:", &log).advice("Fix it."));
        assert!(error.detail.starts_with("Exit code 9.\n\nLog:\n  line 11\n"), "{}", error.detail);
        assert!(error.detail.ends_with("  line 30\n\nFix it."));
    }

    #[test]
    fn any_amount_of_evidence_fits_a_screen() {
        let report =
            Report::new("Job failed", "é".repeat(9000)).section("Events:", vec!["é".repeat(9000); 500]);
        let detail = Diagnostic::from(report.advice("Fix it.")).detail;
        assert!(detail.lines().count() < 50 && detail.chars().count() < 16_000);
        assert!(detail.ends_with("(457 more lines)\n\nFix it."));
    }
}
