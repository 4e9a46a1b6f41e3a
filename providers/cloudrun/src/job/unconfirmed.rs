//! The note in private data that the last write was not seen to take effect, so that the next apply repeats it.

use serde_json::Value as Json;
use tfplugin::{Private, State};

use super::token::Token;
use crate::google::is_ready;

const UNCONFIRMED: &str = "windlass_unsettled";
/// While a write is unconfirmed: the tokens that were spent before it. Google forgets old executions, so a
/// search for theirs could not tell.
const SPENT_TOKENS: &str = "windlass_spent_tokens";

pub fn is_marked(private: &Private) -> bool {
    private.get(UNCONFIRMED) == Some(true)
}

pub fn mark(private: &mut Private, spent_tokens: &[String]) {
    private.set(UNCONFIRMED, true);
    private.set(SPENT_TOKENS, spent_tokens);
}

pub fn clear(private: &mut Private) {
    private.set(UNCONFIRMED, None::<bool>);
    private.set(SPENT_TOKENS, None::<bool>);
}

/// The [`Token::key`] of each token that is known to be spent.
pub fn spent_tokens(state: &State) -> Vec<String> {
    if is_marked(&state.private) {
        state.private.get(SPENT_TOKENS).unwrap_or_default()
    } else {
        Token::all_in(&state.value).map(|token| token.key()).collect()
    }
}

/// A ready job confirms a write, but not its token: any other write or run clears a token that failed.
pub fn refresh(live: &Json, state: &mut State) {
    let spent = spent_tokens(state);
    if is_ready(live) && Token::all_in(&state.value).all(|token| spent.contains(&token.key())) {
        clear(&mut state.private);
    }
    // An import or a move can bring in a job whose run is still going, or has failed.
    if !is_ready(live) && Token::all_in(&state.value).any(|token| token.needs_success() && token.is_in(live))
    {
        mark(&mut state.private, &[]);
    }
}
