//! Our schema contains that of hashicorp/kubernetes.

use testbed::Promises;

use crate::support::{peer, provider};

#[test]
fn ours_contains_theirs_with_nothing_newly_required() {
    let theirs = Promises::of(&peer().schema());
    assert!(theirs.count() > 10_000);
    assert_eq!(theirs.broken_by(&Promises::of(&provider().schema())), [""; 0]);
}
