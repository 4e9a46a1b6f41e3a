//! Which fields there are to change, and pairs of valid objects that differ in one of them.

use std::collections::BTreeMap;

use fastrand::Rng;
use k8s::core::json::text;
use serde_json::Value as Json;

use super::mutation::{Mutation, Mutator, at};
use super::objects::named;
use super::openapi::Node;
use super::seeds::{Kind, Seeds};
use super::server::Server;

const ATTEMPTS: usize = 8;

/// Where a kind has a field.
#[derive(Clone)]
pub struct Place<'a> {
    pub kind: &'a Kind,
    pub path: Vec<&'a str>,
    /// The field's qualified name.
    pub field: String,
}

/// What one case is to change: a field, in any of these places.
pub type Target<'a> = Vec<Place<'a>>;

/// One side of a pair.
#[derive(Clone)]
pub struct Object<'a> {
    pub kind: &'a Kind,
    pub manifest: Json,
}

pub fn places<'a>(seeds: &Seeds, kind: &'a Kind) -> Vec<Place<'a>> {
    fn visit<'a>(seeds: &Seeds, node: &Node<'a>, parent: &Place<'a>, found: &mut Vec<Place<'a>>) {
        for name in node.fields() {
            let place =
                Place { path: [&parent.path[..], &[name]].concat(), field: node.qualified(name), ..*parent };
            let by_path = format!("{}/{}", place.kind.name(), place.path.join("/"));
            if !seeds.is_skipped(&place.field) && !seeds.is_skipped(&by_path) {
                visit(seeds, &node.field(name).item(), &place, found);
                // These two only hold other fields.
                found.extend((place.path != ["metadata"] && place.path != ["spec"]).then_some(place));
            }
        }
    }
    let mut found = Vec::new();
    visit(seeds, &kind.root(), &Place { kind, path: Vec::new(), field: String::new() }, &mut found);
    found
}

/// One target for each kind, and then one for each field in random order. A field near an object's root has one for
/// each kind, since that is where kinds that share a type have their own rules.
pub fn targets<'a>(places: &[Vec<Place<'a>>], rng: &mut Rng) -> Vec<Target<'a>> {
    let mut by_field = BTreeMap::<_, Target<'_>>::new();
    for (index, place) in
        places.iter().enumerate().flat_map(|(index, all)| all.iter().map(move |each| (index, each)))
    {
        let is_near_root = place.path.len() == 2 && place.path[0] == "spec" || place.path.len() == 1;
        let field = place.field.rsplit('.').take(4).collect::<Vec<_>>();
        by_field.entry((is_near_root.then_some(index), field)).or_default().push(place.clone());
    }
    let mut fields: Vec<_> = by_field.into_values().collect();
    rng.shuffle(&mut fields);
    places.iter().cloned().chain(fields).collect()
}

/// Makes one pair.
pub struct Generator<'a> {
    pub mutator: Mutator<'a>,
    pub server: &'a Server,
    /// The places of every kind.
    pub places: &'a [Vec<Place<'a>>],
    /// A name that no object has.
    pub name: String,
    /// Why the last object was not valid.
    pub refusal: String,
}

impl<'a> Generator<'a> {
    /// B has a value at `place`, and A another or none. Both have some other random fields, and A may have one more
    /// change, or another API version. `None` if the server took no value.
    pub async fn pair(&mut self, place: &Place<'a>) -> Option<[Object<'a>; 2]> {
        let Place { kind, path, .. } = place;
        for attempt in 0..ATTEMPTS {
            let mut base = self.mutator.seed(kind);
            for _ in 0..if attempt == 0 { self.mutator.rng.usize(..4) } else { 0 } {
                base = self.with_any_field(kind, base).await;
            }
            let b = self.mutator.mutate(kind, &base, path, Mutation::Set);
            let Some(stored) = self.with_field(kind, &b, path).await else { continue };
            let Some(mut a) = self.other(place, [&base, &b, &stored]).await else { continue };
            if self.mutator.rng.u8(..5) == 0 {
                a = self.with_any_field(kind, a).await;
            }
            let a = self.in_other_version(kind).await.unwrap_or(Object { kind, manifest: a });
            return Some([a, Object { kind, manifest: b }]);
        }
        None
    }

    async fn other(
        &mut self,
        Place { kind, path, .. }: &Place<'a>,
        [base, b, stored]: [&Json; 3],
    ) -> Option<Json> {
        use Mutation::{Change, Prepend, Remove, Reverse, Set, Zero};
        let mut mutations =
            [None, Some(Set), Some(Change), Some(Change), Some(Remove), Some(Remove), Some(Zero)].to_vec();
        if at(b, path).is_array() {
            mutations.extend([Reverse, Reverse, Prepend, Prepend].map(Some));
        }
        self.mutator.rng.shuffle(&mut mutations);
        for mutation in mutations {
            let a = mutation.map_or(base.clone(), |mutation| self.mutator.mutate(kind, b, path, mutation));
            if at(&a, path) == at(b, path) {
                continue;
            }
            let Some(other) = self.dry_run(kind, &a).await else { continue };
            // Writing out a default changes nothing, and is worth a pair now and then.
            if at(&other, path) != at(stored, path)
                || at(stored, path).is_null()
                || self.mutator.rng.u8(..4) == 0
            {
                return Some(a);
            }
        }
        None
    }

    async fn in_other_version(&mut self, kind: &Kind) -> Option<Object<'a>> {
        let mut kinds = self.places.iter().map(|places| places[0].kind);
        let other =
            kinds.find(|other| other.name() == kind.name() && other.api_version() != kind.api_version())?;
        if self.mutator.rng.u8(..3) > 0 {
            return None;
        }
        let mut manifest = self.mutator.seed(other);
        for _ in 0..3 {
            manifest = self.with_any_field(other, manifest).await;
        }
        Some(Object { kind: other, manifest })
    }

    /// Sets a random field, if the server takes that. Most fields are deep in volumes, so it prefers a shallow one.
    async fn with_any_field(&mut self, kind: &Kind, object: Json) -> Json {
        let places = self.places.iter().find(|places| std::ptr::eq(places[0].kind, kind)).unwrap();
        let choices = (0..3).filter_map(|_| self.mutator.rng.choice(places));
        let path = &choices.min_by_key(|place| place.path.len()).unwrap().path;
        let changed = self.mutator.mutate(kind, &object, path, Mutation::Set);
        if self.with_field(kind, &changed, path).await.is_some() { changed } else { object }
    }

    /// The object as it would be stored, unless the server refuses it or drops the field, as for a feature gate.
    async fn with_field(&mut self, kind: &Kind, object: &Json, path: &[&str]) -> Option<Json> {
        let stored = self.dry_run(kind, object).await?;
        self.refusal = "dropped".into();
        (!at(&stored, path).is_null() || path == ["stringData"]).then_some(stored)
    }

    async fn dry_run(&mut self, kind: &Kind, object: &Json) -> Option<Json> {
        let reply = self.server.dry_run_create(&kind.collection, &named(object, &self.name)).await;
        reply.inspect_err(|status| self.refusal = text(&status["message"]).into()).ok()
    }
}
