//! Our schema contains that of hashicorp/kubernetes.

use testbed::SchemaContract;

use crate::support::{peer, provider};

#[test]
fn ours_contains_theirs_with_nothing_newly_required() {
    let theirs = SchemaContract::of(&peer().schema());
    assert!(theirs.count() > 10_000);
    assert_eq!(theirs.broken_by(&SchemaContract::of(&provider().schema())), [""; 0]);
}
