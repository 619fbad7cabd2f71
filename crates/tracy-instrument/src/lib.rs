//! Instrumentation for the [Tracy](https://github.com/wolfpld/tracy) profiler.
//!
//! ```
//! use tracy_instrument::{frame_mark, message, plot, profile, zone};
//!
//! #[profile]
//! fn simulate(bodies: &mut [f32]) {
//!     {
//!         zone!("integrate");
//!         bodies.iter_mut().for_each(|height| *height -= 0.1);
//!     }
//!     plot!("bodies", bodies.len());
//! }
//!
//! for step in 0..3 {
//!     simulate(&mut [1.0, 2.0]);
//!     message!("step {step} is done");
//!     frame_mark!();
//! }
//! ```
//!
//! The `tracy` feature links the Tracy client, which starts by itself and listens on loopback
//! only. Without the feature the macros leave no code and evaluate no arguments. The compiler
//! still checks them, so a program builds with the feature exactly when it builds without it.

mod macros;

// Both back ends have the same items, with the same signatures and auto traits.
#[cfg_attr(feature = "tracy", path = "enabled.rs")]
#[cfg_attr(not(feature = "tracy"), path = "disabled.rs")]
#[allow(missing_docs, reason = "only reachable through `__private`")]
mod backend;

/// ```
/// use tracy_instrument::profile;
///
/// #[profile]
/// fn parse(text: &str) -> Option<u32> {
///     text.parse().ok()
/// }
///
/// #[profile("sum of lines")]
/// fn sum(text: &str) -> u32 {
///     text.lines().filter_map(parse).sum()
/// }
/// # assert_eq!(sum("1\n2"), 3);
/// ```
pub use tracy_instrument_macros::profile;

/// Whether the `tracy` feature is on. Use it to skip work that only feeds the profiler.
pub const ENABLED: bool = cfg!(feature = "tracy");

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::backend::*;

    /// Tracy's names are C strings, so a NUL would cut one short.
    pub const fn checked_name(name: &'static str) -> &'static str {
        let mut index = 0;
        while index < name.len() {
            assert!(name.as_bytes()[index] != 0, "a name cannot hold a NUL character");
            index += 1;
        }
        name
    }

    #[diagnostic::on_unimplemented(message = "`plot!` takes a number, not `{Self}`")]
    pub trait PlotValue {
        fn to_f64(self) -> f64;
    }

    macro_rules! plot_values {
        ($($number:ty)*) => {$(
            impl PlotValue for $number {
                #[inline]
                fn to_f64(self) -> f64 {
                    self as f64
                }
            }
        )*};
    }
    plot_values!(f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

    impl<T: PlotValue + Copy> PlotValue for &T {
        #[inline]
        fn to_f64(self) -> f64 {
            (*self).to_f64()
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/instrumenting.md")]
struct Guide;
