//! Short digests, which stand in state for what is too large or too secret to keep.

use aws_lc_rs::digest::{Context, SHA256};

/// The first 64 bits of the SHA-256 of `parts`, in hexadecimal.
pub(super) fn digest(parts: &[&str]) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(part.as_bytes());
        context.update(&[0]);
    }
    context.finish().as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}
