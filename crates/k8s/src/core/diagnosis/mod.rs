//! Why an object is not ready, or not gone: from its pods, their logs and its events.

pub mod deletion;
pub(crate) mod events;
pub(crate) mod evidence;
pub(crate) mod failures;
pub(crate) mod pods;
#[cfg(test)]
mod tests;

/// A clause as a sentence. One that starts with a field's path keeps its spelling.
pub(crate) fn sentence(clause: &str) -> String {
    let mut sentence = clause.trim_end().trim_end_matches('.').to_owned() + ".";
    let is_word =
        clause.split(' ').next().is_some_and(|first| first.bytes().all(|byte| byte.is_ascii_lowercase()));
    if let Some(initial) = sentence.get_mut(..1).filter(|_| is_word) {
        initial.make_ascii_uppercase();
    }
    sentence
}
