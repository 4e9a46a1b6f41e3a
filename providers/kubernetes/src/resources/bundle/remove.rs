//! Pruning and destroying: which objects are deleted, in what order, and what becomes of the others.

use std::collections::BTreeMap;

use k8s::core::json::{text, uid};
use k8s::core::ordering::{asks_to_be_kept, deletion_order};
use k8s::core::{GroupKind, ObjectRef, ssa};
use k8s::manager::{Error, Manager, Types, Update};
use k8s_terraform::Diagnose;
use k8s_terraform::warnings::lines;
use serde_json::{Value as Json, json};
use tfplugin::{Call, Diagnostic};

use super::arguments::Options;
use super::desired::Object;
use super::inventory::{Inventory, Record};
use super::key::Key;
use super::lookup;
use super::owner::{self, Owner};
use super::parallel::{self, REQUESTS, WATCHES};
use super::transfers::{Transfers, Wanted};

/// Pruning one of these takes data or other objects with it.
const NOT_PRUNED_UNASKED: [GroupKind<'_>; 4] =
    [GroupKind::NAMESPACE, GroupKind::CRD, GroupKind::CLAIM, GroupKind("", "PersistentVolume")];

/// Why objects are removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// They have left the YAML.
    Prune,
    Destroy,
}

/// What becomes of an object that the bundle no longer has.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Fate {
    Delete,
    /// The user or the object asks for it to stay.
    Keep,
    /// It stays, since deleting it could lose data.
    Spare,
    /// It stays for this bundle, whose YAML has it now.
    Transfer(Owner),
}

/// The records of the objects that have left the YAML.
pub(super) fn dropped<'a>(
    inventory: &'a Inventory,
    objects: &BTreeMap<Key, Object>,
) -> Vec<(&'a Key, &'a Record)> {
    inventory.records.iter().filter(|(key, _)| !objects.contains_key(key)).collect()
}

fn fate(options: &Options, reason: Reason, key: &Key, object: &Json) -> Fate {
    if options.keeps(key) || asks_to_be_kept(object) {
        Fate::Keep
    } else if reason == Reason::Prune
        && NOT_PRUNED_UNASKED.contains(&key.group_kind())
        && !options.allows_data_loss(key)
    {
        Fate::Spare
    } else {
        Fate::Delete
    }
}

/// Whether deleting `live`, a Namespace or a CRD, would delete the object with this key.
fn contains(live: &Json, key: &Key) -> bool {
    match GroupKind::of(live) {
        GroupKind::NAMESPACE => live["metadata"]["name"] == key.namespace(),
        _ => {
            key.group_kind() == GroupKind(text(&live["spec"]["group"]), text(&live["spec"]["names"]["kind"]))
        }
    }
}

/// Warns in a plan of what its diff shows as removed and will stay, and of the CRDs that take objects with them.
pub(super) fn announce(call: &Call, options: &Options, records: Vec<(&Key, &Record)>, reason: Reason) {
    let fates: Vec<_> =
        records.into_iter().map(|(key, record)| (key, fate(options, reason, key, &record.view()))).collect();
    warn_of_spared(call, fates.iter().filter(|(_, fate)| *fate == Fate::Spare).map(|(key, _)| *key));
    let deleted =
        fates.iter().filter(|(key, fate)| *fate == Fate::Delete && key.group_kind() == GroupKind::CRD);
    let definitions = lines(deleted.map(|(key, _)| key.name()));
    if !definitions.is_empty() {
        let detail = format!(
            "Kubernetes deletes every object of these kinds, in every namespace, whoever made it:\n\n{definitions}\nTo \
             keep them, first apply with \"CustomResourceDefinition\" in `keep`."
        );
        call.report(Diagnostic::warning("Deleting the bundle's CRDs deletes their objects", detail));
    }
}

fn warn_of_spared<'a>(call: &Call, keys: impl Iterator<Item = &'a Key>) {
    let spared = lines(keys);
    if !spared.is_empty() {
        let detail = format!(
            "Deleting these could lose data, or objects that have to stay:\n\n{spared}\nThe bundle no longer manages \
             them. Delete them yourself when it is safe. To have such objects pruned, list them in `allow_data_loss`."
        );
        call.report(Diagnostic::warning("Some objects are left behind", detail));
    }
}

/// One pruning, or one destroy.
#[derive(Clone, Copy)]
pub(super) struct Removal<'a> {
    pub manager: &'a Manager<'a>,
    pub options: &'a Options,
    pub transfers: &'a Transfers,
    pub reason: Reason,
}

/// An object to remove, as it is now.
struct Target {
    key: Key,
    place: ObjectRef,
    live: Json,
}

impl Removal<'_> {
    /// Removes these objects stage by stage, and with each its record. It stops after a stage with errors.
    pub async fn run(self, inventory: &mut Inventory, keys: Vec<Key>) -> Result<(), Vec<Diagnostic>> {
        self.transfers.give_up(keys.iter().cloned());
        let ids =
            keys.iter().filter_map(|key| Some(key.id(&inventory.records.get(key)?.api_version))).collect();
        let mut found = lookup::find(self.manager, ids, Some(&self.options.owner))
            .await
            .map_err(|error| vec![error.into()])?;
        let (mut stages, mut staying) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for key in keys {
            match found.remove(&key).zip(inventory.records.get(&key)) {
                Some(((place, live), record)) if self.is_planned(record, &live) => {
                    staying.extend(
                        (fate(self.options, self.reason, &key, &live) != Fate::Delete).then(|| key.clone()),
                    );
                    stages.entry(deletion_order(&live, record.wave)).or_default().push(Target {
                        key,
                        place,
                        live,
                    });
                }
                found => {
                    staying.extend(found.map(|_| key.clone()));
                    inventory.records.remove(&key);
                }
            }
        }
        let (mut spared, mut errors, staying) = (Vec::new(), Vec::new(), &staying);
        for stage in stages.into_values() {
            let started = parallel::each(REQUESTS, stage, |target| self.start(target, staying)).await;
            for (key, result) in parallel::each(WATCHES, started, |started| self.finish(started)).await {
                match result {
                    Ok(fate) => {
                        inventory.records.remove(&key);
                        spared.extend((fate == Fate::Spare).then_some(key));
                    }
                    Err(error) => errors.push(error.diagnostic(format!("Cannot remove {key}"))),
                }
            }
            if !errors.is_empty() {
                break;
            }
        }
        warn_of_spared(self.manager.call, spared.iter());
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// Whether `live` is the object that the plan showed. Where the record has no sure uid, the label decides.
    fn is_planned(self, record: &Record, live: &Json) -> bool {
        let is_unsure = record.is_hook || record.is_in_doubt;
        record.is_of(live, &self.options.owner)
            && (record.uid.as_deref() == uid(live) || (is_unsure && Owner::of(live).is_some()))
    }

    fn fate_of(self, Target { key, live, .. }: &Target, wanted: &Wanted, staying: &[Key]) -> Fate {
        let is_container = matches!(key.group_kind(), GroupKind::NAMESPACE | GroupKind::CRD);
        match (wanted.get(key), fate(self.options, self.reason, key, live)) {
            (Some(heir), _) => Fate::Transfer(heir.clone()),
            (None, Fate::Delete)
                if is_container && wanted.keys().chain(staying).any(|other| contains(live, other)) =>
            {
                Fate::Spare
            }
            (None, fate) => fate,
        }
    }

    /// Also says whether a deletion is still going on.
    async fn start(self, target: Target, staying: &[Key]) -> (Target, Result<(Fate, bool), Error>) {
        let wanted = self.transfers.wanted().await;
        let fate = self.fate_of(&target, &wanted, staying);
        let result = match &fate {
            Fate::Delete => {
                self.manager.start_deletion(&target.place, uid(&target.live)).await.map(|left| left.is_some())
            }
            Fate::Keep | Fate::Spare => {
                self.relabel(&target, &self.options.owner.marks_after_leaving()).await.map(|()| false)
            }
            Fate::Transfer(heir) => {
                let mut marks = json!({});
                heir.mark(&mut marks);
                self.relabel(&target, &marks).await.map(|()| false)
            }
        };
        (target, result.map(|is_terminating| (fate, is_terminating)))
    }

    async fn finish(
        self,
        (target, started): (Target, Result<(Fate, bool), Error>),
    ) -> (Key, Result<Fate, Error>) {
        let result = match started {
            Ok((fate, true)) => self.manager.delete(&target.place, uid(&target.live)).await.map(|()| fate),
            other => other.map(|(fate, _)| fate),
        };
        (target.key, result)
    }

    async fn relabel(self, Target { place, live, .. }: &Target, marks: &Json) -> Result<(), Error> {
        let before = Owner::marks_of(live);
        let edit = ssa::Edit::new(&before, marks, owner::writer(&[]));
        match self.manager.update(Update { object: place, uid: uid(live), edit, types: Types::Exact }).await {
            Ok(_) | Err(Error::Gone(_) | Error::Recreated(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use k8s::core::ObjectId;

    use super::super::desired::tests::options;
    use super::*;

    #[test]
    fn a_claim_is_pruned_only_when_asked_and_destroyed_unless_kept() {
        let claim =
            Key::of(&ObjectId::parse("apiVersion=v1,kind=PersistentVolumeClaim,namespace=a,name=b").unwrap());
        let fates = |arguments, object: Json| {
            let options = options(arguments);
            [Reason::Prune, Reason::Destroy].map(|reason| fate(&options, reason, &claim, &object))
        };
        let annotated = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
        assert_eq!(fates(json!({}), json!({})), [Fate::Spare, Fate::Delete]);
        assert_eq!(fates(json!({"allow_data_loss": ["*/b"]}), json!({})), [Fate::Delete, Fate::Delete]);
        assert_eq!(fates(json!({"allow_data_loss": ["*"]}), annotated), [Fate::Keep, Fate::Keep]);
        assert_eq!(fates(json!({"keep": ["PersistentVolumeClaim"]}), json!({})), [Fate::Keep, Fate::Keep]);
    }
}
