//! Keeping two runs from writing one set at once.
//!
//! As in client-go's leader election, no clocks are compared. The holder keeps changing the lease, and one that has
//! been seen not to change for a while is a dead run's.

use std::time::Duration;

use base::Deadline;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Applier, Content, Progress, Record, Storage, StorageError, random_id};
use crate::manager::Manager;

const RENEWAL: Duration = Duration::from_secs(3);
const EXPIRY: Duration = Duration::from_secs(10);
const LOOK_AGAIN: Duration = Duration::from_millis(500);
/// For the last save, after a timeout or Ctrl-C.
const GRACE: Duration = Duration::from_secs(5);

impl Applier<'_> {
    /// Loads the record in order to write it. This waits for a dead run's lease to expire, and fails for a live one.
    pub async fn open(self, storage: &dyn Storage) -> Result<Option<Record>, StorageError> {
        let (manager, mut first_seen) = (self.manager, None);
        loop {
            let Some(progress) = storage.load_progress(manager).await? else { return Ok(None) };
            let (lease, since) = first_seen.get_or_insert_with(|| (progress.lease.clone(), Instant::now()));
            if progress.lease.is_none() || (progress.lease == *lease && since.elapsed() >= EXPIRY) {
                let progress = Progress { lease: None, ..progress };
                return Ok(Some(Record { progress, content: storage.load_content(manager).await? }));
            }
            if progress.lease != *lease {
                return Err(StorageError::Locked);
            }
            manager.pause(LOOK_AGAIN).await;
        }
    }
}

/// One run's hold on a record. Without a storage it saves nothing.
pub(super) struct Lease<'a> {
    manager: &'a Manager<'a>,
    storage: Option<&'a dyn Storage>,
    /// The progress that was last saved, and when that save began.
    saved: Mutex<Option<(Progress, Instant)>>,
}

impl<'a> Lease<'a> {
    pub fn new(manager: &'a Manager<'a>, storage: Option<&'a dyn Storage>) -> Self {
        Self { manager, storage, saved: Mutex::default() }
    }

    /// Takes the lease by saving the record. Its content is saved too if the storage has none.
    pub async fn take(&self, Record { progress, content }: &Record) -> Result<(), StorageError> {
        let is_new = match self.storage {
            Some(storage) => storage.is_empty().await,
            None => false,
        };
        *self.saved.lock().await = Some(self.write(progress.clone(), is_new.then_some(content)).await?);
        Ok(())
    }

    /// Saves the progress, if it has changed.
    pub async fn save(&self, progress: &Progress) -> Result<(), StorageError> {
        let mut saved = self.saved.lock().await;
        if saved.as_ref().is_none_or(|(last, _)| last != progress) {
            *saved = Some(self.write(progress.clone(), None).await?);
        }
        Ok(())
    }

    /// Returns once the lease is known not to have expired, as it may have in an outage.
    pub async fn confirm(&self) -> Result<(), StorageError> {
        self.renew_if_older(2 * RENEWAL).await
    }

    /// Runs `work`, and renews the lease meanwhile. The work is dropped if another run takes the lease.
    pub async fn hold<T>(&self, work: impl Future<Output = T>) -> Result<T, StorageError> {
        let renew = async {
            loop {
                tokio::time::sleep(RENEWAL / 3).await;
                // The work meets any other fault itself.
                if let Err(StorageError::Locked) = self.renew_if_older(RENEWAL).await {
                    return StorageError::Locked;
                }
            }
        };
        tokio::select! {
            biased;
            done = work => Ok(done),
            error = renew => Err(error),
        }
    }

    /// Saves the whole record without a lease, if the lease was ever taken.
    pub async fn release(&self, Record { progress, content }: &Record) -> Result<(), StorageError> {
        let saved = self.saved.lock().await;
        let Some(storage) = self.storage.filter(|_| saved.is_some()) else { return Ok(()) };
        match storage.save(self.manager, progress, Some(content)).await {
            Err(StorageError::Cluster(_)) if self.manager.deadline.check().is_err() => {
                storage.save(&self.manager.until(Deadline::grace(GRACE)), progress, Some(content)).await
            }
            released => released,
        }
    }

    async fn renew_if_older(&self, age: Duration) -> Result<(), StorageError> {
        let mut saved = self.saved.lock().await;
        if let Some((progress, _)) = saved.as_ref().filter(|(_, at)| at.elapsed() >= age) {
            *saved = Some(self.write(progress.clone(), None).await?);
        }
        Ok(())
    }

    async fn write(
        &self,
        mut progress: Progress,
        content: Option<&Content>,
    ) -> Result<(Progress, Instant), StorageError> {
        let began = Instant::now();
        if let Some(storage) = self.storage {
            progress.lease = Some(random_id());
            storage.save(self.manager, &progress, content).await?;
        }
        Ok((Progress { lease: None, ..progress }, began))
    }
}
