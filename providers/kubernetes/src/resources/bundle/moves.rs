//! Carrying the moves between bundles from a plan to its apply.
//!
//! Only the plan sees every bundle before any is written. The apply is another process, in which the bundle that gives
//! an object up may finish before the one that wants it begins, and the protocol hands it nothing from the plan. So the
//! plan leaves a note in the CLI's own data folder, for each bundle that gives objects to others.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use k8s::applier::{Key, Transfers};
use serde_json::{Value as Json, json};

fn folder() -> PathBuf {
    k8s_terraform::notes::folder("windlass-moves")
}

/// An id comes from state, and must not lead out of the folder.
fn note(id: &str) -> Option<PathBuf> {
    (!id.is_empty() && id.chars().all(|character| character.is_ascii_alphanumeric()))
        .then(|| folder().join(id))
}

/// Saves the moves that this process has seen both sides of.
pub(super) fn save(transfers: &Transfers) -> std::io::Result<()> {
    for (path, moves) in transfers.moves().into_iter().filter_map(|(id, moves)| Some((note(&id)?, moves))) {
        fs::create_dir_all(folder())?;
        fs::write(path, json!(moves).to_string())?;
    }
    Ok(())
}

/// Tells this process of the moves that the plan saw. `id` is the bundle that is about to be written.
pub(super) async fn load(transfers: &Transfers, id: &str) {
    for file in fs::read_dir(folder()).into_iter().flatten().flatten() {
        let moves = fs::read(file.path())
            .ok()
            .and_then(|bytes| serde_json::from_slice::<BTreeMap<Key, Json>>(&bytes).ok());
        let giver = file.file_name().to_string_lossy().into_owned();
        for (key, marks) in moves.unwrap_or_default() {
            transfers.give_up(&giver, [key.clone()]);
            if giver == id {
                transfers.want(vec![key], &marks).await;
            }
        }
    }
}

/// Removes a bundle's note, once it has been applied or is about to be planned anew.
pub(super) fn forget(id: &str) {
    // There seldom is one.
    let _ = note(id).map(fs::remove_file);
}
