//! Doing the same for many objects, a few at a time.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

/// How many requests one set has under way.
pub const REQUESTS: usize = 16;
/// How many objects it watches at once.
pub const WATCHES: usize = 48;

/// The result of `work` for each item, in the order in which they end.
pub async fn each<T, F: Future>(limit: usize, items: Vec<T>, work: impl Fn(T) -> F) -> Vec<F::Output> {
    let (mut running, mut results) = (FuturesUnordered::new(), Vec::with_capacity(items.len()));
    for item in items {
        if running.len() == limit {
            results.extend(running.next().await);
        }
        running.push(work(item));
    }
    while let Some(result) = running.next().await {
        results.push(result);
    }
    results
}
