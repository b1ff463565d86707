//! The one parallel loop.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// What `work` makes of each item, in their order. It runs on the current rayon pool.
///
/// Rayon's own iterators are compiled anew for each use, at a second or so apiece. This one is compiled once, and takes
/// a lock for each item, so it suits work that is longer than a microsecond.
pub fn side_by_side<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let jobs: Vec<Mutex<Job<T, R>>> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each_below(jobs.len(), &|position| {
        let (item, result) = &mut *jobs[position].lock().unwrap_or_else(PoisonError::into_inner);
        *result = item.take().map(&work);
    });
    jobs.into_iter().filter_map(|job| job.into_inner().ok()?.1).collect()
}

/// An item, and then its result.
type Job<T, R> = (Option<T>, Option<R>);

fn for_each_below(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn items_are_at_work_together_and_their_results_keep_the_order() {
        let both = Barrier::new(2);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let leaders = pool.install(|| side_by_side(0..2, |_| both.wait().is_leader()));
        assert_ne!(leaders[0], leaders[1]);
        assert!(pool.install(|| side_by_side(0..1000, |number| 2 * number)).into_iter().eq((0..2000).step_by(2)));
    }
}
