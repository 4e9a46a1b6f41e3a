//! Text as it comes from a configuration.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Stands for an unknown in JSON made from a plan. It is not in NFC, so no string of
/// Terraform's can equal it. An API's can, and is text again in any reply that holds no unknowns.
pub const UNKNOWN: &str = "(known after apply)\u{212b}";

/// Text as Terraform holds it. Compare an API's strings with Terraform's only in this form.
pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}
