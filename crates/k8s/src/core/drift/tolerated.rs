//! Telling a field that is tolerated as it was found from one that a person has edited since.

use std::collections::HashSet;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value as Json;

use crate::core::field_set::{FieldSet, at_steps};
use crate::core::json::text;
use crate::core::{GroupKind, managers};

/// Of one digest, in characters.
const LENGTH: usize = 4;

/// Takes out of `tolerated` the fields to which a person's tool has given another value than the `known` digests
/// stand for. Gives the digests of the rest.
pub(super) fn retain_unedited(tolerated: &mut FieldSet, known: &str, live: &Json) -> String {
    // Even a short digest would let a reader of the state test guesses at a password.
    if tolerated.is_empty() || GroupKind::of(live) == GroupKind::SECRET {
        return String::new();
    }
    let mut by_hand = FieldSet::default();
    for entry in managers::entries(live).iter().filter(|entry| managers::is_manual(text(&entry["manager"]))) {
        by_hand.extend(&FieldSet::of_entry(entry));
    }
    let known: HashSet<_> = known.as_bytes().chunks(LENGTH).collect();
    let (mut live, mut digests) = (live.clone(), String::new());
    for steps in tolerated.without_hollow_parents(&FieldSet::of_all(&live)).leaves() {
        let value = at_steps(&mut live, &steps).map(|value| value.to_string()).unwrap_or_default();
        let whole = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, (steps.concat() + &value).as_bytes()));
        let short = &whole[..LENGTH];
        if known.is_empty() || known.contains(short.as_bytes()) || by_hand.at(&steps).is_empty() {
            digests += short;
        } else {
            tolerated.remove(&steps);
        }
    }
    digests
}
