//! What a cached result cost, and what the cache saved. It works with no feature at all.
//!
//! ```
//! use std::collections::HashMap;
//! use tracy_instrument::cost::{self, Cost};
//!
//! fn fibonacci(n: u64, cache: &mut HashMap<u64, (u64, Cost)>) -> u64 {
//!     if let Some(&(value, cost)) = cache.get(&n) {
//!         cost::hit(cost);
//!         return value;
//!     }
//!     let (value, cost) = cost::measure(|| match n {
//!         0 | 1 => n,
//!         _ => fibonacci(n - 1, cache) + fibonacci(n - 2, cache),
//!     });
//!     cache.insert(n, (value, cost));
//!     value
//! }
//!
//! let mut cache = HashMap::new();
//! assert_eq!(fibonacci(40, &mut cache), 102_334_155);
//! let (_, cost) = cache[&40];
//! assert!(cost.saved_seconds() > cost.total_seconds());
//! ```

mod binary16;
mod cell;
mod measurement;
#[cfg(feature = "tracy-remote")]
mod plot;
mod value;

pub use cell::CostCell;
pub use measurement::{hit, measure};
pub use value::Cost;
