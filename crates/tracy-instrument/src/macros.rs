//! The public macros. Each has one definition for both states of the feature, and users'
//! expressions are behind `if ENABLED`, so the compiler checks the same code either way.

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
///
/// Constant options may follow the name: `color = 0xRRGGBB`, and `stack = FRAMES` for a call stack
/// of about that depth. A call stack has 62 frames at most, with a few of the profiler's own.
///
/// ```
/// tracy_instrument::zone!("upload", color = 0xff8800, stack = 16);
/// ```
#[macro_export]
macro_rules! zone {
    ($($arguments:tt)*) => {
        // Borrowing keeps even a guard with no destructor alive across an `.await`.
        let _zone = &$crate::__site!($($arguments)*).enter();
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
///
/// A frame of the main series can have a [`FrameImage`](crate::FrameImage).
///
/// ```
/// # use tracy_instrument::{FrameImage, frame_mark};
/// # let pixels = vec![0; 320 * 180 * 4];
/// frame_mark!(image = FrameImage::new(&pixels, 320, 180)?);
/// # Ok::<(), tracy_instrument::FrameImageError>(())
/// ```
#[macro_export]
macro_rules! frame_mark {
    () => {
        if $crate::ENABLED {
            $crate::__private::mark_frame();
        }
    };
    (image = $image:expr $(,)?) => {
        if $crate::ENABLED {
            $crate::__private::mark_frame_with_image($image);
        }
    };
    ($name:expr $(,)?) => {
        if $crate::ENABLED {
            $crate::__series!($name).mark_frame();
        }
    };
}

/// Adds a point to a graph over time. The name is a string literal, the value any number.
///
/// ```
/// # let queue = [1, 2, 3];
/// tracy_instrument::plot!("queue length", queue.len());
/// ```
///
/// Constant options set the look of the whole plot: `format` (a [`PlotFormat`](crate::PlotFormat)),
/// `step = true` for a staircase, `fill = false` for a bare line, and `color = 0xRRGGBB`.
///
/// ```
/// # use tracy_instrument::{PlotFormat, plot};
/// plot!("cache", 4096, format = PlotFormat::Bytes, step = true);
/// ```
#[macro_export]
macro_rules! plot {
    ($name:expr, $value:expr $(, $option:ident = $setting:expr)* $(,)?) => {
        if $crate::ENABLED {
            $crate::__series!($name $(, $option = $setting)*)
                .plot($crate::__private::PlotValue::to_f64($value));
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
///
/// Options come first: `severity` (a [`Severity`](crate::Severity)), `color = 0xRRGGBB`, and
/// `stack = FRAMES` for a call stack.
///
/// ```
/// # use tracy_instrument::{Severity, message};
/// message!(severity = Severity::Warning, stack = 16, "{} frames dropped", 2);
/// ```
#[macro_export]
macro_rules! message {
    (@[$($option:ident = $setting:expr,)*] $next:ident = $value:expr, $($rest:tt)+) => {
        $crate::message!(@[$($option = $setting,)* $next = $value,] $($rest)+)
    };
    (@[$($option:ident = $setting:expr,)*] $($format:tt)+) => {
        if $crate::ENABLED {
            $crate::__private::message(
                $crate::__options!(MessageOptions $(, $option = $setting)*),
                ::core::format_args!($($format)+),
            );
        }
    };
    ($($arguments:tt)+) => {
        $crate::message!(@[] $($arguments)+)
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

/// Describes the whole trace, for example by a version. It takes the arguments of [`format!`].
///
/// ```
/// # use tracy_instrument::*;
/// app_info!("version {}", "1.2");
/// ```
#[macro_export]
macro_rules! app_info {
    ($($format:tt)+) => {
        if $crate::ENABLED {
            $crate::__private::app_info(::core::format_args!($($format)+));
        }
    };
}

/// Renames this occurrence of the innermost zone. It takes the arguments of [`format!`].
///
/// The timeline shows the new name; statistics stay with the zone's fixed one.
///
/// ```
/// # use tracy_instrument::*;
/// # let path = "a.png";
/// zone!("load");
/// zone_name!("load {path}");
/// ```
#[macro_export]
macro_rules! zone_name {
    ($($format:tt)+) => {
        if $crate::ENABLED {
            $crate::__private::annotate($crate::__private::Note::Name(
                ::core::format_args!($($format)+),
            ));
        }
    };
}

/// Adds a line of text to the innermost zone. It takes the arguments of [`format!`].
///
/// ```
/// # use tracy_instrument::*;
/// zone!("query");
/// zone_text!("{} rows", 12);
/// ```
#[macro_export]
macro_rules! zone_text {
    ($($format:tt)+) => {
        if $crate::ENABLED {
            $crate::__private::annotate($crate::__private::Note::Text(
                ::core::format_args!($($format)+),
            ));
        }
    };
}

/// Adds a `u64` to the innermost zone.
///
/// ```
/// # use tracy_instrument::*;
/// zone!("read");
/// zone_value!(4096);
/// ```
#[macro_export]
macro_rules! zone_value {
    ($value:expr $(,)?) => {
        if $crate::ENABLED {
            $crate::__private::annotate($crate::__private::Note::Value($value));
        }
    };
}

/// Colours this occurrence of the innermost zone, as `0xRRGGBB`.
///
/// ```
/// # use tracy_instrument::*;
/// # let hit = true;
/// zone!("look up");
/// zone_color!(if hit { 0x00aa00 } else { 0xaa0000 });
/// ```
#[macro_export]
macro_rules! zone_color {
    ($color:expr $(,)?) => {
        if $crate::ENABLED {
            $crate::__private::annotate($crate::__private::Note::Color($color));
        }
    };
}

/// Makes a frame of the time from here to the end of the block, in a series with gaps.
///
/// The name is a string literal that no [`frame_mark!`] uses. Blocks that overlap make one frame.
///
/// ```
/// fn fill_audio_buffer() {
///     tracy_instrument::frame!("audio");
/// }
/// ```
#[macro_export]
macro_rules! frame {
    ($name:expr $(,)?) => {
        let _frame = &if $crate::ENABLED {
            ::core::option::Option::Some($crate::__series!($name).begin_frame())
        } else {
            ::core::option::Option::None
        };
    };
}

/// Marks a phase of the whole program, from here to the end of the block.
///
/// It takes the arguments of [`format!`], after an optional `category = "literal"`.
///
/// ```
/// # let level = 3;
/// tracy_instrument::section!(category = "levels", "level {level}");
/// ```
#[macro_export]
macro_rules! section {
    (@$category:expr, $($format:tt)+) => {
        let _section = &if $crate::ENABLED {
            let section = $crate::__private::Section::enter($category, ::core::format_args!($($format)+));
            ::core::option::Option::Some(section)
        } else {
            ::core::option::Option::None
        };
    };
    (category = $category:expr, $($format:tt)+) => {
        $crate::section!(@::core::option::Option::Some(::core::concat!($category)), $($format)+);
    };
    ($($format:tt)+) => {
        $crate::section!(@::core::option::Option::None, $($format)+);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __options {
    ($kind:ident) => {
        $crate::__private::$kind::DEFAULT
    };
    ($kind:ident $(, $option:ident = $setting:expr)+) => {{
        let mut options = $crate::__private::$kind::DEFAULT;
        $(options.$option = $setting;)+
        options
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    (@$name:expr $(, $option:ident = $setting:expr)*) => {{
        enum __Here {}
        static __SITE: $crate::__private::Site =
            $crate::__private::Site::new($crate::__private::Source {
                name: $name,
                function: $crate::__private::function_name::<__Here>,
                file: ::core::file!(),
                line: ::core::line!(),
                options: $crate::__options!(ZoneOptions $(, $option = $setting)*),
            });
        &__SITE
    }};
    ($($option:ident = $setting:expr),* $(,)?) => {
        $crate::__site!(@::core::option::Option::None $(, $option = $setting)*)
    };
    ($name:expr $(, $option:ident = $setting:expr)* $(,)?) => {
        $crate::__site!(
            @::core::option::Option::Some($crate::__private::checked_name(::core::concat!($name)))
            $(, $option = $setting)*
        )
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __series {
    ($name:expr $(, $option:ident = $setting:expr)*) => {{
        static __SERIES: $crate::__private::Series = $crate::__private::Series::new(
            $crate::__private::checked_name(::core::concat!($name)),
            $crate::__options!(PlotOptions $(, $option = $setting)*),
        );
        &__SERIES
    }};
}
