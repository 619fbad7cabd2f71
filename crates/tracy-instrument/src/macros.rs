//! The public macros. Each has one definition for both states of the feature, and users'
//! expressions stand behind `if ENABLED`, so the compiler checks the same code either way.

/// Measures from here to the end of the enclosing block.
///
/// The name is a string literal. Without one, the zone is named by the enclosing function.
///
/// ```
/// # use tracy_instrument::zone;
/// fn load(text: &str) -> Vec<&str> {
///     zone!();
///     let mut words: Vec<_> = {
///         zone!("split");
///         text.split(' ').collect()
///     };
///     zone!("sort");
///     words.sort();
///     words
/// }
/// # assert_eq!(load("b a"), ["a", "b"]);
/// ```
///
/// It is a statement and gives no guard, so a zone cannot be leaked, ended out of order or sent to
/// another thread. A future that holds a zone across `.await` is not `Send`; end the block first.
#[macro_export]
macro_rules! zone {
    ($($name:expr $(,)?)?) => {
        // Borrowing keeps even a guard with no destructor alive across an `.await`.
        let _zone = &$crate::__private::Zone::begin({
            $(const _: &str = $crate::__private::checked_name(::core::concat!($name));)?
            $crate::__zone_site!($($name)?)
        });
    };
}

/// Marks the end of a frame: one turn of the program's main loop.
///
/// With a name, a string literal, it marks a frame of a separate series.
///
/// ```
/// tracy_instrument::frame_mark!();
/// tracy_instrument::frame_mark!("physics");
/// ```
#[macro_export]
macro_rules! frame_mark {
    () => {
        if $crate::ENABLED {
            $crate::__private::frame_mark();
        }
    };
    ($name:expr $(,)?) => {
        if $crate::ENABLED {
            const NAME: &str = $crate::__private::checked_name(::core::concat!($name));
            $crate::__private::named_frame_mark($crate::__series!(NAME));
        }
    };
}

/// Adds a point to a graph over time. The name is a string literal, the value any number.
///
/// ```
/// # let queue = [1, 2, 3];
/// tracy_instrument::plot!("queue length", queue.len());
/// ```
#[macro_export]
macro_rules! plot {
    ($name:expr, $value:expr $(,)?) => {
        if $crate::ENABLED {
            $crate::__private::plot(
                {
                    const NAME: &str = $crate::__private::checked_name(::core::concat!($name));
                    $crate::__series!(NAME)
                },
                $crate::__private::PlotValue::to_f64($value),
            );
        }
    };
}

/// Puts a line of text on this thread's timeline. It takes the arguments of [`format!`].
///
/// Text beyond 65,534 bytes is cut off.
///
/// ```
/// # let level = 3;
/// tracy_instrument::message!("loaded level {level}");
/// ```
#[macro_export]
macro_rules! message {
    ($($format:tt)+) => {
        if $crate::ENABLED {
            $crate::__private::message(::core::format_args!($($format)+));
        }
    };
}

/// Names this thread in the trace. It takes the arguments of [`format!`].
///
/// Tracy calls the first thread `Main thread`, whatever name it is given.
///
/// ```
/// # let index = 0;
/// tracy_instrument::set_thread_name!("worker {index}");
/// ```
#[macro_export]
macro_rules! set_thread_name {
    ($($format:tt)+) => {
        if $crate::ENABLED {
            $crate::__private::set_thread_name(::core::format_args!($($format)+));
        }
    };
}
