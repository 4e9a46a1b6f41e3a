//! Some of a node's taints. The server keeps them all as one atomic list, so it can neither merge them nor say who
//! added which. As for kubectl, a taint is known by its key and its effect.

use serde_json::Value as Json;

use super::json::text;

/// The taint in `list` that has the key and the effect of `taint`.
pub fn counterpart<'a>(list: &'a [Json], taint: &Json) -> Option<&'a Json> {
    list.iter().find(|other| other["key"] == taint["key"] && other["effect"] == taint["effect"])
}

/// The server leaves an empty value out.
fn has_same_value(one: &Json, other: &Json) -> bool {
    text(&one["value"]) == text(&other["value"])
}

/// One writer's change from some taints to others.
#[derive(Clone, Copy)]
pub struct TaintChange<'a> {
    /// What it had.
    pub old: &'a [Json],
    /// What it is to have.
    pub new: &'a [Json],
    /// What the node had in the place of `old` ones, which comes back when they go.
    pub displaced: &'a [Json],
}

impl TaintChange<'_> {
    /// The taints that stand displaced once the change is made to a node that has the `live` ones.
    pub fn displaced_after(self, live: &[Json]) -> Vec<Json> {
        let displaced = |taint| {
            counterpart(if counterpart(self.old, taint).is_some() { self.displaced } else { live }, taint)
        };
        self.new.iter().filter_map(displaced).cloned().collect()
    }

    /// The taints of others that would get another value.
    pub fn contested(self, live: &[Json]) -> Vec<&Json> {
        let is_contested = |taint: &&Json| {
            counterpart(self.old, taint).is_none()
                && counterpart(self.new, taint).is_some_and(|new| !has_same_value(new, taint))
        };
        live.iter().filter(is_contested).collect()
    }

    /// The node's whole list after the change. A taint that stays keeps its place and its `timeAdded`.
    pub fn applied_to(self, live: &[Json]) -> Vec<Json> {
        let kept = live.iter().filter_map(|taint| {
            match (counterpart(self.old, taint), counterpart(self.new, taint)) {
                (_, Some(new)) if !has_same_value(new, taint) => Some(new),
                // One that has been given another value since is someone else's.
                (Some(old), None) if has_same_value(old, taint) => counterpart(self.displaced, taint),
                _ => Some(taint),
            }
        });
        kept.chain(self.new.iter().filter(|taint| counterpart(live, taint).is_none())).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Up to four taints, of two keys and two effects.
    fn some(random: &mut fastrand::Rng) -> Vec<Json> {
        let all = [("a", "NoSchedule"), ("a", "NoExecute"), ("b", "NoSchedule"), ("b", "NoExecute")];
        let taint = |(key, effect)| {
            random.bool().then(|| json!({"key": key, "effect": effect, "value": random.u8(..2).to_string()}))
        };
        all.into_iter().filter_map(taint).collect()
    }

    #[test]
    fn any_edits_keep_the_taints_of_others_and_a_release_restores_the_node() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let original = some(&mut random);
            let (mut live, mut old, mut displaced) = (original.clone(), Vec::new(), Vec::new());
            for new in [some(&mut random), some(&mut random), Vec::new()] {
                let change = TaintChange { old: &old, new: &new, displaced: &displaced };
                (live, displaced) = (change.applied_to(&live), change.displaced_after(&live));
                let theirs = original.iter().filter(|taint| counterpart(&new, taint).is_none());
                assert!(theirs.clone().chain(&new).all(|taint| live.contains(taint)));
                assert_eq!(live.len(), theirs.count() + new.len());
                old = new;
            }
            assert_eq!(live, original);
        }
    }
}
