//! Planning: from the configuration and the prior state alone, never from the server.

use std::{borrow::Cow, collections::BTreeMap};

use tfplugin::{Path, Value};

use crate::{
    Author, Cardinality, Field, Mapping, Mode, Record, Shape,
    meaning::is_zero,
    pairing::{Key, Pairs},
    record::{Marks, NO_MARKS, Provenance, Stage},
};

/// A plan, and the records that let it and the prior state be encoded.
#[derive(Clone, Debug)]
pub struct Planned {
    /// The planned state. Where nothing really changes, it equals the prior state.
    pub value: Value,
    /// The record of `value`, to be stored.
    pub record: Record,
    /// The record of the prior state, now that the configuration has settled what was unsure.
    pub prior_record: Record,
    /// Whether any field that the API has changes.
    pub changes_object: bool,
    /// The changed fields that the table says replace the object.
    pub replace: Vec<Path>,
}

impl Mapping<'_> {
    /// Plans a new object, or with `prior` an update.
    pub fn plan(&self, config: &Value, prior: Option<(&Value, &Record)>) -> Planned {
        let planner =
            Planner { mapping: *self, stage: prior.map_or(Stage::Written, |(_, record)| record.stage) };
        let old = prior.map(|(value, record)| Old { value, marks: &record.marks, reset: false });
        let new = planner.object(self.root, config, old);

        let before = prior.map_or(&Value::Null, |(value, _)| value);
        let changes = |field: &Field| new.value[field.name.as_str()] != before[field.name.as_str()];
        let changes_object = self.root.fields.iter().any(|field| field.json.is_some() && changes(field));
        let mut replace = Vec::new();
        self.find_replacements(self.root, before, &new.value, &Path::default(), &mut replace);

        let mut value = config.clone();
        if let Value::Object(entries) = new.value {
            entries.into_iter().for_each(|(name, planned)| value.set(name, planned));
        }
        let (record, prior_record) = (Record::written(new.marks), Record::written(new.prior_marks));
        Planned { value, record, prior_record, changes_object, replace }
    }

    fn find_replacements(
        &self,
        shape: &Shape,
        before: &Value,
        after: &Value,
        at: &Path,
        found: &mut Vec<Path>,
    ) {
        for field in shape.fields.iter().filter(|_| !before.is_null()) {
            let (before, after) = (&before[field.name.as_str()], &after[field.name.as_str()]);
            if before == after {
                continue;
            }
            let at = at.attribute(&field.name);
            match (self.shape_of(field), field.cardinality) {
                _ if field.replaces => found.push(at),
                (Some(inner), Cardinality::Object) => {
                    self.find_replacements(inner, before, after, &at, found)
                }
                (Some(inner), Cardinality::One | Cardinality::First) => {
                    self.find_replacements(inner, &before[0], &after[0], &at.index(0), found);
                }
                _ => {}
            }
        }
    }
}

/// A block's counterpart in the prior state.
#[derive(Clone, Copy)]
struct Old<'v> {
    value: &'v Value,
    marks: &'v Marks,
    /// The server will choose its unset values again.
    reset: bool,
}

/// A planned block.
#[derive(Default)]
struct New {
    value: Value,
    marks: Marks,
    prior_marks: Marks,
}

struct Planner<'a> {
    mapping: Mapping<'a>,
    stage: Stage,
}

impl Planner<'_> {
    fn object(&self, shape: &Shape, config: &Value, old: Option<Old<'_>>) -> New {
        let mut new = New { value: Value::Object(BTreeMap::new()), ..New::default() };
        let mut leaders_first: Vec<_> = shape.fields.iter().collect();
        leaders_first.sort_by_key(|field| field.follows.len());
        for field in leaders_first {
            let old = old.map(|old| {
                let moved =
                    field.follows.iter().any(|name| new.value[name.as_str()] != old.value[name.as_str()])
                        || self.mapping.conventions.is_chosen_again(field, old.value, config);
                Old { value: &old.value[field.name.as_str()], reset: old.reset || moved, ..old }
            });
            let configured =
                if field.mode == Mode::Computed { &Value::Null } else { &config[field.name.as_str()] };
            let planned = match self.mapping.shape_of(field) {
                _ if field.write_only => Value::Null,
                Some(inner) if field.mode != Mode::Computed => {
                    self.blocks(field, inner, configured, old, &mut new)
                }
                // An import cannot read what is not sent.
                _ if field.is_ruled_out(shape, config) && old.is_some_and(|old| old.value.is_null()) => {
                    Value::Null
                }
                _ if field.is_left_open(configured) => {
                    self.unwritten(field, configured, field.default_in(shape, config), old, &mut new)
                }
                _ => self.written(field, configured, old, &mut new),
            };
            new.value.set(&field.name, planned);
        }
        new
    }

    fn written(&self, field: &Field, configured: &Value, old: Option<Old<'_>>, new: &mut New) -> Value {
        let planned = match configured {
            // An entry may turn out null, and apply could not then drop a key that the plan had.
            Value::Object(entries) if entries.values().any(Value::is_unknown) => Value::Unknown,
            Value::Object(entries) => self.map(field, entries, old, new),
            _ => configured.clone(),
        };
        let Some(old) = old else { return planned };
        let is_unchanged = field.same(&planned, old.value);
        if old.marks.provenance(&field.name, self.stage) == Provenance::Absent {
            new.prior_marks.mark(&field.name, Provenance::Absent);
            new.marks.mark(&field.name, if is_unchanged { Provenance::Absent } else { Provenance::Written });
        }
        if is_unchanged { old.value.clone() } else { planned }
    }

    /// The configured entries, in their old spelling where that means the same, and those of
    /// others that came into state unasked.
    fn map(
        &self,
        field: &Field,
        configured: &BTreeMap<String, Value>,
        old: Option<Old<'_>>,
        new: &mut New,
    ) -> Value {
        // A null value is how HCL leaves a key out by a condition.
        let mut planned: BTreeMap<_, _> =
            configured.clone().into_iter().filter(|(_, value)| !value.is_null()).collect();
        let Some(old) = old else { return Value::Object(planned) };
        let was_the_servers =
            field.is_computed() && old.marks.provenance(&field.name, self.stage) == Provenance::Kept;
        for (key, before) in old.value.entries() {
            match planned.get_mut(key) {
                Some(value) if field.value_type.same(value, before) => value.clone_from(before),
                None if was_the_servers
                    || old.marks.keeps_key(field, key)
                    || self.was_added_by_others(field, key) =>
                {
                    planned.insert(key.clone(), before.clone());
                    new.marks.keep_key(field, key);
                    new.prior_marks.keep_key(field, key);
                }
                _ => {}
            }
        }
        Value::Object(planned)
    }

    fn was_added_by_others(&self, field: &Field, key: &str) -> bool {
        match self.stage {
            Stage::Written => false,
            Stage::Foreign | Stage::Switched => self.mapping.conventions.author(field, key) == Author::Server,
            Stage::Importing | Stage::Imported => self.mapping.conventions.author(field, key) != Author::User,
        }
    }

    fn unwritten(
        &self,
        field: &Field,
        configured: &Value,
        default: Value,
        old: Option<Old<'_>>,
        new: &mut New,
    ) -> Value {
        let fresh = match default {
            Value::Null if field.is_computed() => Value::Unknown,
            Value::Null => configured.clone(),
            default => default,
        };
        // A written `{}` empties a map in hashicorp/kubernetes. It is also how secrets are withdrawn.
        let empties =
            matches!(configured, Value::Object(_)) && (self.stage == Stage::Switched || field.sensitive);
        let provenance = old.map(|old| match old.marks.provenance(&field.name, self.stage) {
            Provenance::Unsure if empties && !is_zero(old.value) => Provenance::Written,
            provenance => provenance,
        });
        let stays = |old: &Old<'_>| self.stays(field, old.value, provenance) || field.same(&fresh, old.value);
        let (planned, mark) = match old {
            Some(old) if old.reset && fresh.is_unknown() => {
                let was_sent = provenance == Some(Provenance::Written) && field.mode != Mode::Computed;
                new.prior_marks
                    .mark(&field.name, if was_sent { Provenance::Written } else { Provenance::Kept });
                (fresh, Provenance::Kept)
            }
            // A former default that was not in force must not come into force.
            Some(old) if old.reset && field.only_if.is_some() && field.former_default.is_some() => {
                new.prior_marks.mark(&field.name, provenance.unwrap_or(Provenance::Kept));
                (fresh, Provenance::Kept)
            }
            Some(old) if stays(&old) => {
                let mark = match provenance {
                    Some(Provenance::Absent) => Provenance::Absent,
                    // It is ours on the server, where leaving it out would reset it.
                    Some(Provenance::Written) if field.keep_on_removal => Provenance::Written,
                    _ => Provenance::Kept,
                };
                new.prior_marks.mark(
                    &field.name,
                    if is_worth_a_mark(field, old.value, mark) { mark } else { Provenance::Written },
                );
                (old.value.clone(), mark)
            }
            Some(_) if field.cardinality == Cardinality::Map && fresh.is_null() => {
                let others = self.map(field, &BTreeMap::new(), old, new);
                return if is_zero(&others) { fresh } else { others };
            }
            _ => (fresh, Provenance::Kept),
        };
        if is_worth_a_mark(field, &planned, mark) {
            new.marks.mark(&field.name, mark);
        }
        planned
    }

    /// Whether a value that the configuration lacks is left as it is.
    fn stays(&self, field: &Field, value: &Value, provenance: Option<Provenance>) -> bool {
        let is_server_default =
            || field.server_default.is_some() && field.same(value, &field.server_default_value());
        let is_kept = field.keep_on_removal
            && field.keep_except.as_deref().is_none_or(|keep_except| value.as_str() != Some(keep_except));
        match provenance {
            _ if field.mode == Mode::Computed || is_kept || value.is_null() || is_server_default() => true,
            Some(Provenance::Written) => false,
            Some(Provenance::Unsure) => {
                field.is_computed() || field.is_unset(value) || field.may_be_unasked(value)
            }
            _ => true,
        }
    }

    fn blocks(
        &self,
        field: &Field,
        shape: &Shape,
        configured: &Value,
        old: Option<Old<'_>>,
        new: &mut New,
    ) -> Value {
        let Some(configured) = flatten(field, configured) else { return Value::Unknown };
        let items = field.items(&configured);
        let Some(old) = old else {
            let planned = items.iter().map(|item| self.item(shape, item, None));
            let (values, marks) = planned.map(|item| (item.value, item.marks)).unzip();
            new.marks.set_items(field, marks);
            return field.assemble(values, &configured);
        };
        if items.is_empty() {
            return self.unwritten_blocks(field, shape, &configured, old, new);
        }

        let (mut values, mut marks) = (Vec::new(), Vec::new());
        let mut prior_marks = vec![Marks::default(); field.items(old.value).len()];
        for (planned, partner) in self.paired_items(field, shape, items, old) {
            if let Some(index) = partner {
                prior_marks[index] = planned.prior_marks;
            }
            values.push(planned.value);
            marks.push(planned.marks);
        }
        new.marks.set_items(field, marks);
        new.prior_marks.set_items(field, prior_marks);
        let planned = field.assemble(values, old.value);
        if old.marks.provenance(&field.name, self.stage) == Provenance::Absent && planned == *old.value {
            new.marks.mark(&field.name, Provenance::Absent);
            new.prior_marks.mark(&field.name, Provenance::Absent);
        }
        planned
    }

    fn unwritten_blocks(
        &self,
        field: &Field,
        shape: &Shape,
        configured: &Value,
        old: Old<'_>,
        new: &mut New,
    ) -> Value {
        let before = field.items(old.value);
        let holds_only_defaults = |value| {
            let old = Old { value, marks: &NO_MARKS, reset: false };
            self.object(shape, &Value::Null, Some(old)).value == *value
        };
        let stays = match old.marks.provenance(&field.name, self.stage) {
            _ if before.is_empty() => return old.value.clone(),
            _ if old.reset => false,
            Provenance::Kept | Provenance::Absent => true,
            Provenance::Written => field.keep_on_removal,
            Provenance::Unsure if field.verbatim => self.mapping.are_default_blocks(field, old.value),
            Provenance::Unsure => {
                field.is_computed()
                    || field.server_default.is_some() && before.iter().all(holds_only_defaults)
            }
        };
        if !stays {
            return field.assemble(Vec::new(), configured);
        }
        new.marks.mark(&field.name, Provenance::Kept);
        new.prior_marks.mark(&field.name, Provenance::Kept);
        old.value.clone()
    }

    /// Each configured item's plan, and the position of the prior item that it continues.
    fn paired_items(
        &self,
        field: &Field,
        shape: &Shape,
        items: &[Value],
        old: Old<'_>,
    ) -> Vec<(New, Option<usize>)> {
        let before = field.items(old.value);
        let plan = |index: usize, partner: Option<usize>, reset: bool| {
            let old = partner.map(|at| Old {
                value: &before[at],
                marks: old.marks.item(field, at),
                reset: old.reset || reset,
            });
            self.item(shape, &items[index], old)
        };
        let keys =
            |items: &[Value]| items.iter().map(|item| Key::of_value(field, shape, item)).collect::<Vec<_>>();
        let (ours, theirs) = (keys(items), keys(before));
        let by_content = field.is_owned_whole();
        let mut pairs = if by_content {
            Pairs::find(items.len(), before.len(), |index, other| {
                plan(index, Some(other), false).value == before[other]
            })
        } else {
            Pairs::by_key(&ours, &theirs)
        };
        let unmatched: Vec<_> = pairs.single().collect();
        let candidates: Vec<_> = pairs.left_over().collect();
        if by_content {
            pairs.join_edited();
        }

        let plan_item = |index: usize| {
            let Ok(rank) = unmatched.binary_search(&index) else {
                return (plan(index, pairs.partner(index), false), pairs.partner(index));
            };
            let is_undecided =
                if by_content { items[index].has_unknown() } else { ours[index].has_unknown() };
            let partner = if is_undecided { candidates.get(rank).copied() } else { pairs.partner(index) };
            let mut planned = plan(index, partner, true);
            // Apply plans again with the unknowns resolved, and must agree with whatever we say now.
            if is_undecided {
                for alternative in candidates.iter().copied().map(Some).chain([None]) {
                    self.mark_unknown(shape, &mut planned.value, &plan(index, alternative, false).value);
                }
            }
            (planned, partner)
        };
        (0..items.len()).map(plan_item).collect()
    }

    fn item(&self, shape: &Shape, config: &Value, old: Option<Old<'_>>) -> New {
        if config.is_unknown() {
            New { value: Value::Unknown, ..New::default() }
        } else {
            self.object(shape, config, old)
        }
    }

    /// Makes unknown each attribute on which two plans of one block differ.
    fn mark_unknown(&self, shape: &Shape, planned: &mut Value, alternative: &Value) {
        match planned {
            Value::List(items) => {
                items
                    .iter_mut()
                    .zip(alternative.items())
                    .for_each(|(item, other)| self.mark_unknown(shape, item, other));
            }
            Value::Object(entries) => {
                for field in &shape.fields {
                    let other = &alternative[field.name.as_str()];
                    match (
                        entries.get_mut(&field.name).filter(|value| *value != other),
                        self.mapping.shape_of(field),
                    ) {
                        (Some(value), Some(inner)) => self.mark_unknown(inner, value, other),
                        (Some(value), None) => *value = Value::Unknown,
                        (None, _) => {}
                    }
                }
            }
            _ => {}
        }
    }
}

/// Leaves out the marks that would change nothing, to keep state small.
fn is_worth_a_mark(field: &Field, value: &Value, mark: Provenance) -> bool {
    let is_inert = field.mode == Mode::Computed || field.json.is_none() && !field.is_computed();
    mark == Provenance::Absent || !is_inert && (field.is_computed() || !field.is_unset(value))
}

/// The configured blocks, with one item for each inner block where [`Field::flatten`] says so.
/// `None` while their number is unknown.
fn flatten<'v>(field: &Field, configured: &'v Value) -> Option<Cow<'v, Value>> {
    if configured.is_unknown() {
        return None;
    }
    if !field.flatten {
        return Some(Cow::Borrowed(configured));
    }
    let mut items = Vec::new();
    for item in configured.items() {
        if item.is_unknown() || item.entries().values().any(Value::is_unknown) {
            return None;
        }
        let inner = item
            .entries()
            .iter()
            .flat_map(|(name, blocks)| blocks.items().iter().map(move |block| (name, block)));
        items.extend(inner.map(|(name, block)| Value::object([(name, Value::list([block]))])));
    }
    Some(Cow::Owned(Value::List(items)))
}
