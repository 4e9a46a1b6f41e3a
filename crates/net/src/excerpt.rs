//! Fits a server's words to a terminal.

const MAX_CHARACTERS: usize = 4000;
const MAX_LINES: usize = 50;
const STDERR_LINES: usize = 30;

/// The text cut to a screen, with a visible escape for each character that could move the cursor,
/// recolour the terminal or reorder the line.
///
/// Mask secrets first: one that has been cut or escaped is no longer recognised.
pub fn excerpt(text: &str) -> String {
    let mut shown = String::new();
    let mut lines = 1;
    for (count, (at, character)) in text.char_indices().enumerate() {
        lines += usize::from(character == '\n');
        if count == MAX_CHARACTERS || lines > MAX_LINES {
            return format!("{shown}... ({} more bytes)", text.len() - at);
        }
        match character {
            '\r' if text[at..].starts_with("\r\n") => {}
            '\n' | '\t' => shown.push(character),
            _ if character.is_control() || reorders_text(character) => {
                shown.extend(character.escape_default());
            }
            _ => shown.push(character),
        }
    }
    shown
}

/// The end of a program's standard error as a paragraph to append, or nothing. Mask secrets first.
pub fn quote_stderr(stderr: &str) -> String {
    let lines: Vec<_> = stderr.trim().lines().map(|line| format!("\n  {line}")).collect();
    match &lines[lines.len().saturating_sub(STDERR_LINES)..] {
        [] => String::new(),
        last => format!("\n\nIts standard error:{}", excerpt(&last.concat())),
    }
}

fn reorders_text(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        assert_eq!(
            excerpt("é\x1b[2J\rok\u{202e}\u{9b}\r\n\tnext"),
            "é\\u{1b}[2J\\rok\\u{202e}\\u{9b}\n\tnext"
        );
    }

    #[test]
    fn a_long_or_tall_text_is_cut() {
        assert_eq!(excerpt(&"é".repeat(4000)), "é".repeat(4000));
        assert_eq!(excerpt(&"é".repeat(4005)), "é".repeat(4000) + "... (10 more bytes)");
        assert_eq!(excerpt(&"a\n".repeat(60)), "a\n".repeat(49) + "a... (21 more bytes)");
    }
}
