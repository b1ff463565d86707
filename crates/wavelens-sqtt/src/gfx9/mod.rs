//! gfx9: MI200, MI300 and MI350.

mod counters;
mod lane;
mod lanes;
mod model;
pub mod quick;
mod realtime;
mod scan;
#[cfg(target_arch = "x86_64")]
mod scan_avx2;
pub mod split;
mod token;
mod wave;

pub use model::{Model, granules};
pub use scan::Scanner;
