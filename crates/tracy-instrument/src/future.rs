//! What `#[profile]` makes of an `async fn`: a zone for each poll, which cannot outlast the poll.

use std::pin::Pin;
use std::task::{Context, Poll};

use crate::zone::Site;

#[cfg(any(feature = "tracy-remote", feature = "timings"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __async_body {
    (($($options:tt)*) $plain:tt $typed:tt) => {
        $crate::__private::Measured::new($crate::__site!($($options)*), async move $typed).await
    };
}

#[cfg(not(any(feature = "tracy-remote", feature = "timings")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __async_body {
    (($($options:tt)*) { $($plain:tt)* } $typed:tt) => {
        let _ = $crate::__site!($($options)*);
        $($plain)*
    };
}

/// An `async` block cannot declare its type, so it begins with a `return` of this that never runs.
pub fn of_type<T>() -> T {
    unreachable!()
}

pub struct Measured<F> {
    future: F,
    site: &'static Site,
    resumed: bool,
    #[cfg(feature = "tracy-remote")]
    first_poll: std::time::Instant,
}

impl<F> Measured<F> {
    /// The caller awaits it at once.
    pub fn new(site: &'static Site, future: F) -> Self {
        Self {
            future,
            site,
            resumed: false,
            #[cfg(feature = "tracy-remote")]
            first_poll: std::time::Instant::now(),
        }
    }
}

impl<F: Future> Future for Measured<F> {
    type Output = F::Output;

    #[allow(unsafe_code)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out, and this type has no `Drop` or `Unpin` of its own.
        let this = unsafe { self.get_unchecked_mut() };
        // SAFETY: as above.
        let future = unsafe { Pin::new_unchecked(&mut this.future) };
        let poll = {
            let _zone = if this.resumed { this.site.resume() } else { this.site.enter() };
            this.resumed = true;
            future.poll(context)
        };
        #[cfg(feature = "tracy-remote")]
        if poll.is_ready() {
            this.site.report_latency(this.first_poll.elapsed());
        }
        poll
    }
}
