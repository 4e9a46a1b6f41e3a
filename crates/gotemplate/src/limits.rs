//! Bounds on time, size and depth.
//!
//! Each run has a thread to itself, so its budget is local to that thread. That lets every value count its own
//! memory, and every loop check the clock, without a handle to the engine.

use std::cell::Cell;
use std::time::Duration;

use cpu_time::ThreadTime;

use crate::error::{Error, Result};

/// How deep calls of templates, the blocks of one template, and values may each nest.
pub(crate) const MAX_DEPTH: usize = 1000;

/// A step is about one action, or one item of a list.
const STEPS_BETWEEN_CHECKS: usize = 4096;
pub(crate) const BYTES_PER_STEP: usize = 64;

/// What one run may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The length of one rendered template, and of any one string.
    pub output_bytes: usize,
    /// The length of any one list.
    pub list_items: usize,
    /// The size of all the strings, lists and maps that exist at one time, roughly.
    pub memory_bytes: usize,
    /// The CPU time of the whole run. Waiting, for a `lookup` or on a busy machine, does not count.
    pub run_time: Duration,
}

impl Limits {
    const DEFAULT: Self = Self {
        output_bytes: 64 << 20,
        list_items: 2_000_000,
        memory_bytes: 1 << 30,
        run_time: Duration::from_secs(60),
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

thread_local! {
    static LIMITS: Cell<Limits> = const { Cell::new(Limits::DEFAULT) };
    static START: Cell<Option<ThreadTime>> = const { Cell::new(None) };
    static MEMORY: Cell<usize> = const { Cell::new(0) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Puts this thread under the limits, and starts its clock.
pub(crate) fn start(limits: Limits) {
    LIMITS.set(limits);
    START.set(ThreadTime::try_now().ok());
}

/// Counts work, and now and then calls [`check`].
pub(crate) fn spend(steps: usize) -> Result<()> {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() < STEPS_BETWEEN_CHECKS { Ok(()) } else { check() }
}

/// Fails if the time or the memory is used up.
pub(crate) fn check() -> Result<()> {
    STEPS.set(0);
    let Limits { memory_bytes, run_time, .. } = LIMITS.get();
    if MEMORY.get() > memory_bytes {
        return Err(Error::limit(format!("the values take more than {} of memory", size(memory_bytes))));
    }
    if START.get().and_then(|start| start.try_elapsed().ok()).is_some_and(|used| used > run_time) {
        return Err(Error::limit(format!("rendering takes more than {run_time:?} of CPU time")));
    }
    Ok(())
}

/// Fails if a string of this length is too long.
pub(crate) fn check_bytes(length: usize) -> Result<()> {
    match LIMITS.get().output_bytes {
        most if length > most => Err(Error::limit(format!("the text is longer than {}", size(most)))),
        _ => Ok(()),
    }
}

/// Fails if a list of this length is too long.
pub(crate) fn check_items(length: usize) -> Result<()> {
    match LIMITS.get().list_items {
        most if length > most => Err(Error::limit(format!("the list has more than {most} items"))),
        _ => Ok(()),
    }
}

pub(crate) fn allocate(bytes: usize) {
    MEMORY.set(MEMORY.get().saturating_add(bytes));
    STEPS.set(STEPS.get().saturating_add(bytes / BYTES_PER_STEP));
}

pub(crate) fn release(bytes: usize) {
    MEMORY.set(MEMORY.get().saturating_sub(bytes));
}

fn size(bytes: usize) -> String {
    if bytes.is_multiple_of(1 << 20) { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}

/// Memory that counts against the limit until this is dropped.
#[derive(Default)]
pub(crate) struct Allocation(usize);

impl Allocation {
    pub fn new(bytes: usize) -> Self {
        allocate(bytes);
        Self(bytes)
    }

    pub fn grow(&mut self, bytes: usize) {
        allocate(bytes);
        self.0 += bytes;
    }

    pub fn shrink(&mut self, bytes: usize) {
        release(bytes);
        self.0 = self.0.saturating_sub(bytes);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        release(self.0);
    }
}

/// How far a walk has gone into a value.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Depth(usize);

impl Depth {
    pub const TOP: Self = Self(0);

    /// One level further in. It counts as a step, since a small value may hold the same list very many times.
    pub fn inner(self) -> Result<Self> {
        if self.0 > MAX_DEPTH {
            let message = format!("a value is nested more than {MAX_DEPTH} levels deep, or holds itself");
            return Err(Error::limit(message));
        }
        spend(1).map(|()| Self(self.0 + 1))
    }
}
