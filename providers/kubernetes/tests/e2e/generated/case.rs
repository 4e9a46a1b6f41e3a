//! One case: a pair of objects, as a manifest and as a typed resource, edited there and back.

use std::cell::RefCell;

use fastrand::Rng;
use k8s_terraform::connection::Connection;
use tfplugin::{Catalog, Value};
use tokio::sync::Mutex;

use super::checks::{Side, Subject};
use super::cli::{Action, Connections, Instance};
use super::configuration::Tables;
use super::mutation::Mutator;
use super::objects::{describe, differences, named};
use super::pairs::{Generator, Object, Place, Target};
use super::report::{Counts, Report};
use super::seeds::Seeds;
use super::server::Server;

const MANIFEST: &str = "kubernetes_manifest";

/// What the cases of a run share.
pub struct Run<'a> {
    pub seed: u64,
    /// How the name of every object begins.
    pub prefix: &'a str,
    pub seeds: &'a Seeds,
    pub places: &'a [Vec<Place<'a>>],
    pub server: &'a Server,
    pub tables: Tables,
    pub catalog: Catalog<Connection>,
    pub connections: Connections,
    /// Services take turns, since they ask for the same addresses and node ports.
    pub services: Mutex<()>,
    pub report: RefCell<Report>,
}

impl<'a> Run<'a> {
    pub async fn case(&self, number: usize, target: &Target<'a>) {
        let (name, mut rng) =
            (format!("{}-{number}", self.prefix), Rng::with_seed(self.seed << 32 | number as u64));
        for _ in 0..target.len().clamp(2, 5) {
            let place = rng.choice(target).unwrap();
            let _turn = if place.kind.name() == "Service" { Some(self.services.lock().await) } else { None };
            let mut generator = Generator {
                mutator: Mutator { seeds: self.seeds, rng: rng.fork() },
                server: self.server,
                places: self.places,
                name: name.clone(),
                refusal: String::new(),
            };
            let Some(pair) = generator.pair(place).await else {
                self.report.borrow_mut().refused.insert(place.field.clone(), generator.refusal);
                continue;
            };
            self.report.borrow_mut().accepted.insert(place.field.clone());
            for type_name in [MANIFEST].into_iter().chain(self.tables.type_of(&pair)) {
                if let Err(failure) = self.try_as(type_name, &pair, &name).await {
                    let [a, b] = [&pair[0].manifest, &pair[1].manifest];
                    let (kind, edit) = (place.kind.name(), describe(&differences(a, b)));
                    let failure = format!(
                        "case {number}, {kind} as {type_name}: {failure}\n  A to B: {edit}\n  A: {a}"
                    );
                    eprintln!("{failure}");
                    self.report.borrow_mut().failures.push(failure);
                }
            }
            return;
        }
    }

    async fn try_as(&self, type_name: &str, pair: &[Object<'_>; 2], name: &str) -> Result<(), String> {
        let is_typed = type_name != MANIFEST;
        let [mut subject, mut reference] = ["a", "b"].map(|suffix| Subject {
            instance: Instance::new(&*self.catalog.resources[type_name], &self.connections),
            server: self.server,
            name: format!("{name}{}{suffix}", if is_typed { "t" } else { "m" }),
            is_typed,
            excused: Vec::new(),
        });
        let config = |subject: &Subject<'_>, object: &Object<'_>| {
            let manifest = named(&object.manifest, &subject.name);
            let arguments = match is_typed {
                true => self.tables.arguments(type_name, &manifest)?,
                false => Value::object([("manifest", Value::from_json(&manifest))]),
            };
            Some(subject.instance.config(&arguments))
        };
        let [a, b] = pair;
        let (Some(config_a), Some(config_b), Some(of_reference)) =
            (config(&subject, a), config(&subject, b), config(&reference, b))
        else {
            return Ok(());
        };
        let created = reference.create(b, of_reference).await;
        reference.delete(b).await;
        let Some(b) = created.map_err(|error| format!("creating B: {error}"))? else { return Ok(()) };
        let b = Side { config: config_b, ..b };
        let outcome = self.there_and_back(&mut subject, (a, config_a), &b).await;
        subject.delete(a).await;
        let excused = &mut self.report.borrow_mut().excused;
        subject.excused.into_iter().for_each(|reason| *excused.entry(reason).or_default() += 1);
        outcome
    }

    async fn there_and_back(
        &self,
        subject: &mut Subject<'_>,
        (a, config): (&Object<'_>, Value),
        b: &Side<'_>,
    ) -> Result<(), String> {
        let created = subject.create(a, config).await;
        let Some(a) = created.map_err(|error| format!("creating A: {error}"))? else { return Ok(()) };
        subject.expect_empty_plan(&a, &a).await.map_err(|error| format!("creating A: {error}"))?;
        for (from, to, names) in [(&a, b, ["A", "B"]), (b, &a, ["B", "A"])] {
            let excused = subject.excused.len();
            self.count(subject, |counts| {
                counts.pairs += 1;
                counts.version_changes += usize::from(from.fresh["apiVersion"] != to.fresh["apiVersion"]);
                let root = to.object.kind.root();
                root.find_changes(&from.fresh, &to.fresh, &mut counts.changed);
                if !subject.is_typed {
                    root.find_changes(&from.object.manifest, &to.object.manifest, &mut counts.changed);
                }
            });
            let action =
                subject.edit(from, to).await.map_err(|error| format!("{}: {error}", names.join(" to ")))?;
            self.count(subject, |counts| counts.replacements += usize::from(action == Action::Replace));
            // After an exception, the object is not what the next check starts from.
            if subject.excused.len() > excused && action != Action::Replace {
                break;
            }
            let (excused, [other, configured]) = (subject.excused.len(), names);
            let has_drifted = subject.drift(to, from).await;
            let has_drifted =
                has_drifted.map_err(|error| format!("{configured} drifts to {other}: {error}"))?;
            self.count(subject, |counts| counts.drifts += usize::from(has_drifted));
            if subject.excused.len() > excused {
                break;
            }
        }
        Ok(())
    }

    fn count(&self, subject: &Subject<'_>, add: impl FnOnce(&mut Counts)) {
        let report = &mut *self.report.borrow_mut();
        add(if subject.is_typed { &mut report.typed } else { &mut report.manifests });
    }
}
