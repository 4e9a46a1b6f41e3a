//! From the API's JSON to Terraform's values, guided by the state that we already have.

use std::{collections::BTreeMap, slice};

use serde_json::Value as Json;
use tfplugin::{Path, Step, Value, nfc};

use crate::{
    Added, Author, Cardinality, Field, Mapping, Mode, Record, Shape,
    meaning::is_zero,
    pairing::{Key, Pairs},
    record::{Marks, NO_MARKS, Provenance, Stage},
};

/// The state after a write.
#[derive(Clone, Debug)]
pub struct Applied {
    /// The plan with its unknowns filled.
    pub value: Value,
    /// Its record, to be stored.
    pub record: Record,
    /// What the user wrote and the server did not keep.
    pub dropped: Vec<Path>,
}

impl Mapping<'_> {
    /// The state as `live` now has it. Only fields that state already holds, and computed ones,
    /// can change, and they keep their spelling while they mean the same. After
    /// [`Record::importing`] it takes the whole object.
    pub fn refresh(&self, state: &Value, record: &Record, live: &Json) -> (Value, Record) {
        self.refresh_taking(state, record, live, Added::NONE)
    }

    /// The same, but also takes the parts of `live` that others `added`, as if the user had written them.
    pub fn refresh_taking(
        &self,
        state: &Value,
        record: &Record,
        live: &Json,
        added: &Added,
    ) -> (Value, Record) {
        let (stage, guide) = match record.stage {
            Stage::Importing => (Stage::Imported, None),
            Stage::Foreign => (Stage::Switched, Some((state, &record.marks))),
            stage => (stage, Some((state, &record.marks))),
        };
        let (value, marks) =
            Reader { added, ..Reader::new(*self, Purpose::Refresh, stage) }.root(state, guide, live);
        (value, Record { stage, marks })
    }

    /// The state after a write that gave `live`.
    pub fn state_after_apply(&self, planned: &Value, record: &Record, live: &Json) -> Applied {
        let mut reader = Reader::new(*self, Purpose::Apply, Stage::Written);
        let (value, marks) = reader.root(planned, Some((planned, &record.marks)), live);
        Applied { value, record: Record::written(marks), dropped: reader.dropped }
    }

    /// The whole object, laid over a data source's configuration.
    pub fn describe(&self, config: &Value, live: &Json) -> Value {
        Reader::new(*self, Purpose::Describe, Stage::Imported).root(config, None, live).0
    }

    /// Whether the blocks of a [verbatim](Field::verbatim) field are just what an import reads of its server default.
    pub fn are_default_blocks(&self, field: &Field, blocks: &Value) -> bool {
        let (Some(shape), Some(key), Some(default)) =
            (self.shape_of(field), &field.json, &field.server_default)
        else {
            return false;
        };
        let live = Json::from_iter([(key, default.clone())]);
        Reader::new(*self, Purpose::Refresh, Stage::Imported).taken_blocks(field, shape, &live) == *blocks
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Refresh,
    Apply,
    Describe,
}

/// A block in state and its marks. Without one, everything that the object has is taken.
type Guide<'v> = Option<(&'v Value, &'v Marks)>;

struct Reader<'a> {
    mapping: Mapping<'a>,
    purpose: Purpose,
    stage: Stage,
    path: Vec<Step>,
    dropped: Vec<Path>,
    /// What others added to the value that is being read.
    added: &'a Added,
}

impl<'a> Reader<'a> {
    fn new(mapping: Mapping<'a>, purpose: Purpose, stage: Stage) -> Self {
        Self { mapping, purpose, stage, path: Vec::new(), dropped: Vec::new(), added: Added::NONE }
    }

    fn root(&mut self, state: &Value, guide: Guide<'_>, live: &Json) -> (Value, Marks) {
        let (mut value, marks) = self.object(self.mapping.root, guide, live);
        for (name, known) in state.entries() {
            if self
                .mapping
                .root
                .field(name)
                .is_none_or(|field| field.json.is_none() && !known.is_null() && !known.is_unknown())
            {
                value.set(name, known);
            }
        }
        (value, marks)
    }

    fn object(&mut self, shape: &Shape, guide: Guide<'_>, live: &Json) -> (Value, Marks) {
        let mut entries = BTreeMap::new();
        let mut marks = Marks::default();
        for field in &shape.fields {
            self.path.push(Step::Attribute(field.name.clone()));
            let value = match (guide, self.mapping.shape_of(field)) {
                (None, None) => self.taken_attribute(field, live),
                (None, Some(inner)) => self.taken_blocks(field, inner, live),
                (Some(guide), _) => self.guided(field, guide, live, &mut marks),
            };
            self.path.pop();
            entries.insert(field.name.clone(), value);
        }
        (Value::Object(entries), marks)
    }

    /// One field of a block that state has.
    fn guided(
        &mut self,
        field: &Field,
        (block, old): (&Value, &Marks),
        live: &Json,
        marks: &mut Marks,
    ) -> Value {
        let (held, around) = (&block[field.name.as_str()], self.added);
        let mut provenance = old.provenance(&field.name, self.stage);
        let is_removable = field.mode != Mode::Computed && !field.keep_on_removal && !field.input_only;
        self.added = if is_removable && field.json.is_some() || field.is_level() {
            around.field(field)
        } else {
            Added::NONE
        };
        let value = match self.mapping.shape_of(field) {
            _ if !field.applies(block)
                && !held.is_unknown()
                && (field.shape().is_none() || provenance != Provenance::Kept) =>
            {
                held.clone()
            }
            Some(inner) => self.blocks(field, inner, (held, old), live, &mut provenance, marks),
            None => self.attribute(field, held, live, &mut provenance),
        };
        self.added = around;
        marks.mark(&field.name, provenance);
        if provenance == Provenance::Written && self.stage != Stage::Written {
            marks.mark_written(&field.name);
        }
        value
            .entries()
            .keys()
            .filter(|key| old.keeps_key(field, key))
            .for_each(|key| marks.keep_key(field, key));
        value
    }

    fn taken_attribute(&self, field: &Field, live: &Json) -> Value {
        match self.decode(field, live, |key| self.is_wanted(field, key)) {
            _ if field.json.is_none() && field.default.is_some() => field.default_value(),
            Value::Null
                if self.purpose == Purpose::Describe
                    && field.only_if.is_some()
                    && field.default.is_some() =>
            {
                field.default_value()
            }
            Value::Null if self.purpose == Purpose::Describe || field.is_computed() => field.nothing(),
            // A generated configuration must validate, and to the server these are the same.
            Value::Null if field.mode == Mode::Required => {
                Field { inherited: true, ..field.clone() }.nothing()
            }
            value => value,
        }
    }

    fn attribute(&mut self, field: &Field, held: &Value, live: &Json, provenance: &mut Provenance) -> Value {
        let is_the_servers = field.mode == Mode::Computed
            || field.is_computed()
                && (*provenance == Provenance::Kept || *provenance == Provenance::Unsure && is_zero(held));
        if held.is_unknown() {
            return self.taken_attribute(field, live);
        }
        if !self.added.is_empty() {
            *provenance = Provenance::Written;
            let is_wanted = |key: &str| {
                !self.added.key(key).is_empty() || !is_the_servers && held.entries().contains_key(key)
            };
            return respell(field, held, self.decode(field, live, is_wanted));
        }
        let is_unconfigured = held.is_null() || field.cardinality != Cardinality::One && field.is_unset(held);
        if field.json.is_none() || field.input_only || is_unconfigured && !is_the_servers {
            return held.clone();
        }

        // Once we have written the object, `added` says which of others' keys count.
        let is_whole = field.whole && self.stage != Stage::Written;
        let found = self.decode(field, live, |key| {
            held.entries().contains_key(key) || (is_the_servers || is_whole) && self.is_wanted(field, key)
        });
        if self.purpose == Purpose::Apply {
            let is_missing =
                found.is_null() && !field.may_vanish(held) || found.entries().len() < held.entries().len();
            if is_missing && *provenance == Provenance::Written && !is_the_servers {
                self.dropped.push(self.path.iter().cloned().collect());
            }
            return held.clone();
        }
        match found {
            Value::Null if field.is_unset(held) => held.clone(),
            Value::Null if field.may_vanish(held) && *provenance == Provenance::Written => held.clone(),
            Value::Null if is_zero(held) && *provenance != Provenance::Written => {
                *provenance = Provenance::Absent;
                held.clone()
            }
            Value::Null if is_the_servers => field.nothing(),
            found => {
                if *provenance == Provenance::Absent {
                    *provenance = Provenance::Kept;
                }
                respell(field, held, found)
            }
        }
    }

    /// The field's value in `live`, with only the `wanted` keys of a map.
    fn decode(&self, field: &Field, live: &Json, wanted: impl Fn(&str) -> bool) -> Value {
        let present = |value: Value| (!value.is_null()).then_some(value);
        let value = match (field.cardinality, field.read(live)) {
            _ if field.json.is_none() => Value::Null,
            (Cardinality::List | Cardinality::Set, Json::Array(items)) => {
                let mut items: Vec<_> =
                    items.iter().filter_map(|item| present(field.value_type.decode(item))).collect();
                if field.cardinality == Cardinality::Set {
                    items.sort();
                    items.dedup();
                }
                Value::List(items)
            }
            (Cardinality::Map, Json::Object(entries)) => Value::object(
                (entries.iter().map(|(key, item)| (nfc(key), item)).filter(|(key, _)| wanted(key)))
                    .filter_map(|(key, item)| Some((key, present(field.value_type.decode(item))?))),
            ),
            (Cardinality::One, json) => return field.value_type.decode(json),
            _ => Value::Null,
        };
        if is_zero(&value) && !field.verbatim { Value::Null } else { value }
    }

    fn is_wanted(&self, field: &Field, key: &str) -> bool {
        self.purpose == Purpose::Describe || self.mapping.conventions.author(field, key) != Author::Server
    }

    fn taken_blocks(&mut self, field: &Field, shape: &Shape, live: &Json) -> Value {
        let found = live_items(field, shape, live);
        let is_wanted = |item: &&Json| {
            let key = field.keys.first().and_then(|key| item[key].as_str());
            let is_blank = field.server_default.as_ref() == Some(*item)
                && self.purpose == Purpose::Describe
                && !field.verbatim;
            !is_blank && key.is_none_or(|key| self.mapping.conventions.author(field, key) != Author::Server)
        };
        let mut items: Vec<_> = found.iter().filter(is_wanted).collect();
        if items.is_empty() && field.mode == Mode::Required && !field.is_array() {
            items.push(&Json::Null);
        }
        let values = items.into_iter().map(|item| self.object(shape, None, item).0).collect();
        field.assemble(
            values,
            &if field.mode == Mode::Computed || self.purpose == Purpose::Describe {
                Value::List(Vec::new())
            } else {
                Value::Null
            },
        )
    }

    fn blocks(
        &mut self,
        field: &Field,
        shape: &Shape,
        (held, old): (&Value, &Marks),
        live: &Json,
        provenance: &mut Provenance,
        marks: &mut Marks,
    ) -> Value {
        let items = field.items(held);
        // hashicorp/kubernetes forgets an empty block that it wrote.
        let was_forgotten = self.stage == Stage::Switched
            && !field.attribute
            && field.read(live).as_object().is_some_and(|object| object.is_empty());
        let is_the_servers = field.mode == Mode::Computed
            || *provenance == Provenance::Kept
            || items.is_empty() && (field.is_computed() || was_forgotten && field.json.is_some());
        let has_additions = match field.is_level() {
            true => items.is_empty() && shape.fields.iter().any(|inner| !self.added.field(inner).is_empty()),
            false => !self.added.is_empty(),
        };
        if has_additions {
            let has_none_of_ours = is_the_servers || items.is_empty() || *provenance == Provenance::Absent;
            *provenance = Provenance::Written;
            if has_none_of_ours {
                let (values, inner) = self.added_items(field, shape, live).into_iter().unzip();
                marks.set_items(field, inner);
                return field.assemble(values, held);
            }
        }
        if held.is_unknown()
            || is_the_servers
                && (self.purpose == Purpose::Refresh || items.is_empty() && field.mode != Mode::Computed)
        {
            let taken = self.taken_blocks(field, shape, live);
            let is_unclaimed = field.mode != Mode::Computed && !is_zero(&taken);
            *provenance = if is_unclaimed { Provenance::Kept } else { Provenance::Unsure };
            return taken;
        }
        if items.is_empty() || is_the_servers || field.input_only {
            return held.clone();
        }

        let found = live_items(field, shape, live);
        if found.is_empty()
            && self.are_sent_empty(field, shape, items)
            && (*provenance != Provenance::Written || self.purpose == Purpose::Apply)
        {
            *provenance = Provenance::Absent;
            return held.clone();
        }
        if *provenance == Provenance::Absent {
            *provenance = Provenance::Unsure;
        }
        let read = if self.purpose == Purpose::Apply { Self::applied_items } else { Self::refreshed_items };
        let (values, inner) = read(self, field, shape, items, old, found).into_iter().unzip();
        marks.set_items(field, inner);
        field.assemble(values, held)
    }

    /// The blocks that have additions, with nothing else in them.
    fn added_items(&mut self, field: &Field, shape: &Shape, live: &Json) -> Vec<(Value, Marks)> {
        let (list, mut items) = (self.added, Vec::new());
        for (index, item) in live_items(field, shape, live).iter().enumerate() {
            self.added = list.item(field, index);
            if !self.added.is_empty() {
                // A field that depends on a sibling counts only together with it.
                let is_whole =
                    self.added.is_whole() || shape.fields.iter().any(|field| field.only_if.is_some());
                let guide = (!is_whole).then_some((&Value::Null, &NO_MARKS));
                items.push(self.object(shape, guide, item));
            }
        }
        self.added = list;
        items
    }

    /// Whether these blocks would be sent with nothing in them.
    fn are_sent_empty(&self, field: &Field, shape: &Shape, items: &[Value]) -> bool {
        let mut unsure = Reader::new(self.mapping, Purpose::Refresh, Stage::Switched);
        !field.is_array()
            && items.iter().all(|item| unsure.object(shape, Some((item, &NO_MARKS)), &Json::Null).0 == *item)
    }

    fn pair(&self, field: &Field, shape: &Shape, held: &[Value], old: &Marks, found: &[Json]) -> Pairs {
        if !field.is_owned_whole() {
            let ours: Vec<_> = held.iter().map(|item| Key::of_value(field, shape, item)).collect();
            let theirs: Vec<_> = found.iter().map(|item| Key::of_json(field, shape, item)).collect();
            return Pairs::by_key(&ours, &theirs);
        }
        let mut trial = Reader::new(self.mapping, Purpose::Refresh, self.stage);
        let mut agrees = |index: usize, other: usize| {
            trial.object(shape, Some((&held[index], old.item(field, index))), &found[other]).0 == held[index]
        };
        let has_nothing_more = |index: usize, other: usize| {
            let is_extra = |part: &Field| {
                is_zero(&held[index][part.name.as_str()]) && !part.read(&found[other]).is_null()
            };
            !shape.fields.iter().any(|part| part.json.is_some() && is_extra(part))
        };
        // A sparse item agrees with a fuller one too, so exact partners choose first.
        let mut pairs = Pairs::find(held.len(), found.len(), |index, other| {
            has_nothing_more(index, other) && agrees(index, other)
        });
        pairs.find_more(agrees);
        pairs.join_edited();
        pairs
    }

    /// The items that the object has, in its order, less those in a list with keys that are neither ours nor drift.
    fn refreshed_items(
        &mut self,
        field: &Field,
        shape: &Shape,
        held: &[Value],
        old: &Marks,
        found: &[Json],
    ) -> Vec<(Value, Marks)> {
        let pairs = self.pair(field, shape, held, old, found);
        let (list, mut items) = (self.added, Vec::new());
        for (other, live) in found.iter().enumerate() {
            let guide = pairs.holder(other).map(|index| (&held[index], old.item(field, index)));
            let added = list.item(field, other);
            // A configured item whose key was altered is listed as added, in case it finds no partner here.
            self.added = if guide.is_some() { added.without_whole() } else { added };
            if guide.is_some() || field.is_owned_whole() || added.is_whole() {
                items.push(self.object(shape, guide, live));
            }
        }
        self.added = list;
        if field.cardinality == Cardinality::First && !items.is_empty() {
            items.extend((1..held.len()).map(|index| (held[index].clone(), old.item(field, index).clone())));
        }
        items
    }

    /// The planned items, each with its unknowns filled from its partner.
    fn applied_items(
        &mut self,
        field: &Field,
        shape: &Shape,
        held: &[Value],
        old: &Marks,
        found: &[Json],
    ) -> Vec<(Value, Marks)> {
        let pairs = self.pair(field, shape, held, old, found);
        let depth = self.path.len();
        let mut items = Vec::new();
        for (index, item) in held.iter().enumerate() {
            // An item that a webhook rewrote has no partner by content, though it was not dropped.
            let partner =
                pairs.partner(index).or((field.is_owned_whole() && index < found.len()).then_some(index));
            let reported = self.dropped.len();
            self.path.extend((field.cardinality != Cardinality::Object).then_some(Step::Index(index)));
            items.push(self.object(
                shape,
                Some((item, old.item(field, index))),
                partner.map_or(&Json::Null, |at| &found[at]),
            ));
            if partner.is_none() {
                self.dropped.truncate(reported);
                let whole = self.path[..depth + usize::from(field.is_array())].iter().cloned().collect();
                self.dropped.extend((field.is_array() || index == 0).then_some(whole));
            }
            self.path.truncate(depth);
        }
        items
    }
}

/// The objects that a field of shapes has in `live`.
fn live_items<'j>(field: &Field, shape: &Shape, live: &'j Json) -> &'j [Json] {
    match field.read(live) {
        Json::Object(_)
            if field.json.is_none()
                && shape.fields.iter().all(|inner| inner.json.is_none() || inner.read(live).is_null()) =>
        {
            &[]
        }
        Json::Array(items) if field.is_array() => items,
        object @ Json::Object(_) if !field.is_array() => slice::from_ref(object),
        _ => &[],
    }
}

/// `found`, in the spelling of `held` wherever that means the same.
fn respell(field: &Field, held: &Value, found: Value) -> Value {
    match found {
        _ if field.matches_stored(held, &found) => held.clone(),
        Value::Object(entries) => Value::object(entries.into_iter().map(|(key, value)| {
            let before = &held[key.as_str()];
            (key, if field.value_type.matches_stored(before, &value) { before.clone() } else { value })
        })),
        found => found,
    }
}
