//! Lets a successor under `create_before_destroy` take the object of a create that got no reply.
//!
//! That successor comes before the delete that would [offer](super::handover) the object, and the CLI shows it nothing
//! of the old state. A plan must not write to the cluster, so its refresh leaves a note: an empty file that is named
//! after the object's uid and the configuration's fingerprint.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use k8s::core::handover::Offer;
use k8s::core::json::uid;
use k8s::manager::{Create, Created, Error, Manager};
use k8s_terraform::{notes, outcome};
use serde_json::Value as Json;
use tfplugin::Value;

const FOLDER: &str = "windlass-unconfirmed";

/// The fingerprints for which this process, and so this apply, has claimed an object.
static CLAIMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Whether a create with this fingerprint has claimed an object in this apply.
pub fn has_claimed(fingerprint: &str) -> bool {
    CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).contains(fingerprint)
}

/// The name has text from state and from the server, and must not lead out of the folder.
fn note_of(live: &Json, fingerprint: &str) -> Option<PathBuf> {
    let name = format!("{}-{fingerprint}", uid(live)?);
    name.chars()
        .all(|each| each.is_ascii_alphanumeric() || each == '-')
        .then(|| notes::folder(FOLDER).join(name))
}

/// For a refresh: notes that `live` is the object of the create in `state`, if that create was never confirmed.
pub fn note(state: &Value, live: &Json) {
    if let Some(path) = outcome::unconfirmed(state).and_then(|fingerprint| note_of(live, fingerprint))
        && let Err(error) = fs::create_dir_all(notes::folder(FOLDER)).and_then(|()| fs::write(&path, ""))
    {
        // The successor then fails on the name, which loses nothing.
        log::info!("Cannot write {}: {error}", path.display());
    }
}

/// [`Manager::create_or_claim`], which also takes an object that the plan has noted for this `fingerprint`.
pub async fn create_or_claim(
    manager: &Manager<'_>,
    create: Create<'_>,
    fingerprint: &str,
) -> Result<Created, Error> {
    let mut outcome = manager.create_or_claim(create, fingerprint).await;
    if matches!(outcome, Err(Error::AlreadyExists { may_be_ours: true, .. }))
        && let Ok(Some(live)) = manager.get(create.object).await
        && note_of(&live, fingerprint).is_some_and(|path| path.exists())
        && manager.offer(create.object, &live, Offer::new(fingerprint), create.manager).await.is_ok()
    {
        outcome = manager.create_or_claim(create, fingerprint).await;
    }
    if let Ok(Created { live, is_claimed: true }) = &outcome {
        CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).insert(fingerprint.into());
        // An object that a delete has offered may have no note.
        let _ = note_of(live, fingerprint).map(fs::remove_file);
    }
    outcome
}
