//! The values that a patch overwrites, which come back when it gives their fields up.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json};

use crate::core::field_set::{FieldSet, field_step, item_step};
use crate::core::json::{entries, items};
use crate::core::pairing::pair;
use crate::core::{managers, quirks};

/// A patch's change from some fields to others, as partial objects.
#[derive(Clone, Copy)]
pub(crate) struct PatchChange<'a> {
    pub old: &'a Json,
    pub new: &'a Json,
    /// What the old fields displaced.
    pub displaced: &'a Json,
    /// The object before the change.
    pub live: &'a Json,
    /// The field manager of the old fields.
    pub manager: &'a str,
}

impl PatchChange<'_> {
    /// The values that will stand displaced after the change.
    pub fn displaced_after(self) -> Json {
        let pick = |field: Field<'_>| {
            // An edit of a value that we only shared takes it from the others.
            let is_shared = !field.ours.is_empty() && !field.theirs.is_empty() && field.displaced.is_null();
            // Drift that the plan showed is in `old`, and is no value to go back to. A later change is.
            let is_theirs = field.ours.is_empty() && field.old != field.live;
            let is_overwritten = field.new != field.live && (field.old.is_null() || is_shared || is_theirs);
            // An equal value stays by itself only if it has another owner.
            let is_unowned = field.old.is_null() && field.all.is_empty();
            let is_saved = !field.live.is_null() && (is_overwritten || is_unowned);
            (if is_saved { field.live } else { field.displaced }).clone()
        };
        self.walk(|field| field.new, &pick).unwrap_or_default()
    }

    /// The edit that writes displaced values back, from and to. It starts from our part of each atomic value, so that
    /// this part goes.
    pub fn restoration(self) -> Option<[Json; 2]> {
        let is_restored =
            |field: Field<'_>| field.new.is_null() && !field.ours.is_empty() && !field.displaced.is_null();
        let to = |field: Field<'_>| if is_restored(field) { field.displaced.clone() } else { Json::Null };
        let from = |field: Field<'_>| match field.old {
            Json::Object(_) | Json::Array(_) if is_restored(field) && field.old != field.displaced => {
                field.old.clone()
            }
            _ => Json::Null,
        };
        let to = self.walk(|field| field.displaced, &to)?;
        Some([self.walk(|field| field.displaced, &from).unwrap_or_else(|| Map::new().into()), to])
    }

    fn walk(self, guide: Guide, pick: Pick<'_>) -> Option<Json> {
        let Self { old, new, displaced, live, manager } = self;
        let (mut ours, mut theirs) = (FieldSet::default(), FieldSet::default());
        for entry in managers::entries(live) {
            (if entry["manager"] == manager { &mut ours } else { &mut theirs })
                .extend(&FieldSet::of_entry(entry));
        }
        let all = &FieldSet::of_all(live);
        Field { name: "", old, new, displaced, live, all, ours: &ours, theirs: &theirs }.leaves(guide, pick)
    }
}

/// One field in all its versions, and who owns what of it.
#[derive(Clone, Copy)]
struct Field<'a> {
    /// An item has its list's.
    name: &'a str,
    old: &'a Json,
    new: &'a Json,
    displaced: &'a Json,
    live: &'a Json,
    all: &'a FieldSet,
    ours: &'a FieldSet,
    theirs: &'a FieldSet,
}

/// Chooses the version whose leaves are visited.
type Guide = for<'a> fn(Field<'a>) -> &'a Json;
/// Gives a leaf's value, or null to leave it out.
type Pick<'a> = &'a dyn Fn(Field<'_>) -> Json;

impl<'a> Field<'a> {
    fn below(self, step: String, part: impl Fn(&'a Json) -> &'a Json) -> Self {
        let [old, new, displaced, live] = [self.old, self.new, self.displaced, self.live].map(part);
        let [all, ours, theirs] = [self.all, self.ours, self.theirs].map(|owned| owned.at(&[&step]));
        Self { name: self.name, old, new, displaced, live, all, ours, theirs }
    }

    /// A partial object with what `pick` gives for each leaf. An atomic map or list is a leaf.
    fn leaves(self, guide: Guide, pick: Pick<'_>) -> Option<Json> {
        match (guide(self), self.all.list_keys()) {
            _ if self.live.is_null() => None,
            (Json::Object(fields), _) if !self.all.is_leaf() => {
                let names = fields
                    .keys()
                    .chain(entries(self.live).chain(entries(self.displaced)).map(|(name, _)| name));
                let part = |name: &'a String| Some((name.clone(), self.leaves_of_field(name, guide, pick)?));
                let parts: Map<_, _> = names.collect::<BTreeSet<_>>().into_iter().filter_map(part).collect();
                (!parts.is_empty()).then(|| parts.into())
            }
            (Json::Array(guides), Some(keys)) => {
                let parts: Vec<_> =
                    guides.iter().filter_map(|item| self.leaves_of_item(item, &keys, guide, pick)).collect();
                (!parts.is_empty()).then(|| parts.into())
            }
            (Json::Null, _) => None,
            _ => Some(pick(self)).filter(|value| !value.is_null()),
        }
    }

    /// A field that the patch rules out, as `value` does `valueFrom`, is displaced as if the patch had it.
    fn leaves_of_field(self, name: &'a str, guide: Guide, pick: Pick<'_>) -> Option<Json> {
        let field = Self { name, ..self.below(field_step(name), |map| &map[name]) };
        let [old, new] =
            [self.old, self.new].map(|map| match quirks::is_forbidden(self.name, name, &Json::Null, map) {
                true => &Json::Bool(true),
                false => &Json::Null,
            });
        if old.is_null() && new.is_null() {
            return field.leaves(guide, pick);
        }
        let (new, ours) = (
            if new.is_null() { field.new } else { new },
            if field.live.is_null() { self.ours } else { field.ours },
        );
        let field = Self { old, new, ours, ..field };
        Some(pick(field)).filter(|value| !value.is_null() && !guide(field).is_null())
    }

    fn leaves_of_item(
        self,
        item: &Json,
        keys: &BTreeSet<String>,
        guide: Guide,
        pick: Pick<'_>,
    ) -> Option<Json> {
        let counterpart = |list: &'a Json| {
            pair(std::slice::from_ref(item), items(list), keys)[0].map_or(&Json::Null, |index| &list[index])
        };
        let field = self.below(item_step(counterpart(self.live), keys), counterpart);
        let mut part = field.leaves(guide, pick)?;
        let fields = part.as_object_mut()?;
        fields.retain(|name, _| !keys.contains(name));
        if fields.is_empty() {
            return None;
        }
        fields.extend(keys.iter().filter_map(|key| Some((key.clone(), field.live.get(key)?.clone()))));
        Some(part)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NONE: &Json = &Json::Null;

    /// `fields` as a live object, with each manager's fields.
    fn object(mut fields: Json, owners: Json) -> Json {
        let entries = entries(&owners).map(|(name, fields)| json!({"manager": name, "fieldsV1": fields}));
        fields["metadata"] = json!({"managedFields": entries.collect::<Json>()});
        fields
    }

    fn change<'a>([old, new, displaced]: [&'a Json; 3], live: &'a Json) -> PatchChange<'a> {
        PatchChange { old, new, displaced, live, manager: "us" }
    }

    #[test]
    fn our_own_value_is_not_displaced_when_the_server_has_respelt_it() {
        let fields = json!({"cpu": "0.5", "ports": [{"port": 80}]});
        let live = json!({"cpu": "500m", "ports": [{"port": 80, "protocol": "TCP"}]});
        let live = object(live, json!({"us": {"f:cpu": {}, "f:ports": {}}}));
        assert_eq!(change([&fields, &fields, NONE], &live).displaced_after(), Json::Null);
    }

    #[test]
    fn a_value_that_was_shared_at_first_is_displaced_by_a_later_edit() {
        let live = object(json!({"size": 1}), json!({"us": {"f:size": {}}, "helm": {"f:size": {}}}));
        let displaced = change([&json!({"size": 1}), &json!({"size": 2}), NONE], &live).displaced_after();
        assert_eq!(displaced, json!({"size": 1}));
    }

    #[test]
    fn a_displaced_value_comes_back_unless_someone_has_changed_the_field_since() {
        let content =
            |image: &str, size: u8| json!({"containers": [{"name": "a", "image": image}], "size": size});
        let image = json!({r#"k:{"name":"a"}"#: {".": {}, "f:name": {}, "f:image": {}}});
        let fields = json!({"containers": [{"name": "a", "image": "ours"}], "size": 2, "new": 1});
        let before = object(content("theirs", 1), json!({"helm": {"f:containers": image, "f:size": {}}}));
        let displaced = change([NONE, &fields, NONE], &before).displaced_after();
        assert_eq!(displaced, content("theirs", 1));

        let now =
            object(content("ours", 3), json!({"us": {"f:containers": image}, "kubectl": {"f:size": {}}}));
        let restored = json!({"containers": displaced["containers"]});
        assert_eq!(change([&fields, NONE, &displaced], &now).restoration(), Some([json!({}), restored]));
        let unchanged = change([&fields, &fields, &displaced], &now);
        assert_eq!((unchanged.restoration(), unchanged.displaced_after()), (None, content("theirs", 3)));
    }

    #[test]
    fn an_alternative_that_the_patch_rules_out_comes_back_too() {
        let (theirs, ours) = (json!({"spec": {"minAvailable": 2}}), json!({"spec": {"maxUnavailable": 1}}));
        let before = object(theirs.clone(), json!({"helm": {"f:spec": {"f:minAvailable": {}}}}));
        assert_eq!(change([NONE, &ours, NONE], &before).displaced_after(), theirs);

        let now = object(ours.clone(), json!({"us": {"f:spec": {"f:maxUnavailable": {}}}}));
        assert_eq!(change([&ours, &ours, &theirs], &now).displaced_after(), theirs);
        assert_eq!(change([&ours, NONE, &theirs], &now).restoration(), Some([json!({}), theirs]));
    }
}
