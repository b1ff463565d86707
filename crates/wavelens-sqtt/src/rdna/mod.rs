//! gfx10, gfx11, gfx12 and gfx1250. They share one scanner and one model, and differ by tables.

mod fields;
mod model;
mod ops;
mod order;
pub mod quick;
mod recency;
mod scan;
mod strides;
#[cfg(target_arch = "x86_64")]
mod strides_avx2;
mod token;
mod wave;

pub use fields::Settings;
pub use model::Model;
pub use scan::Scanner;
pub use strides::BLOCK;
