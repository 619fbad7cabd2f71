//! Plots and frames: the series that Tracy knows by name.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fmt;
use std::sync::{Mutex, OnceLock};

use crate::client::{PlotConfig, RowOrder};
use crate::{ENABLED, client, lock_ignoring_poison};

/// How the viewer prints the values of a [`plot!`](crate::plot).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlotFormat {
    /// As they are.
    Number = 0,
    /// As an amount of memory.
    Bytes = 1,
    /// As a percentage, from 0 to 100.
    Percent = 2,
    /// As power.
    Watts = 3,
}

/// The options of `plot!`.
#[derive(Clone, Copy, PartialEq)]
pub struct PlotOptions {
    pub format: PlotFormat,
    pub step: bool,
    pub fill: bool,
    pub color: u32,
}

impl PlotOptions {
    pub const DEFAULT: Self =
        Self { format: PlotFormat::Number, step: false, fill: true, color: 0 };
}

/// What all call sites with one name share.
pub(crate) struct SharedSeries {
    pub name: &'static CStr,
    frames: Mutex<OpenFrames>,
}

/// The `frame!` blocks of one series that are running.
#[derive(Default)]
struct OpenFrames {
    count: usize,
    /// The recording that saw the first of them begin.
    recording: Option<u64>,
}

/// Tracy tells series apart by the address of the name, and equal literals need not share one.
pub(crate) fn interned(name: &str) -> &'static SharedSeries {
    static ALL: Mutex<BTreeMap<String, &SharedSeries>> = Mutex::new(BTreeMap::new());
    let _unreported = crate::overhead::Unreported::begin();
    lock_ignoring_poison(&ALL).entry(name.into()).or_insert_with(|| {
        Box::leak(Box::new(SharedSeries {
            name: client::leak_c_string(name),
            frames: Mutex::default(),
        }))
    })
}

/// One call site's handle on a plot or a series of frames.
pub struct Series {
    name: &'static str,
    options: PlotOptions,
    shared: OnceLock<&'static SharedSeries>,
}

impl Series {
    pub const fn new(name: &'static str, options: PlotOptions) -> Self {
        Self { name, options, shared: OnceLock::new() }
    }

    #[inline]
    fn shared(&self) -> &'static SharedSeries {
        self.shared.get_or_init(|| {
            let shared = interned(self.name);
            if self.options != PlotOptions::DEFAULT {
                let PlotOptions { format, step, fill, color } = self.options;
                client::configure_plot(
                    shared.name,
                    PlotConfig { format: format as i32, step, fill, color },
                );
            }
            shared
        })
    }

    #[inline]
    pub fn plot(&self, value: f64) {
        client::plot(self.shared().name, value);
    }

    #[inline]
    pub fn mark_frame(&self) {
        client::frame_mark(Some(self.shared().name));
    }

    /// Frames of one series cannot overlap, so overlapping blocks make one frame.
    pub fn begin_frame(&self) -> Frame {
        let shared = self.shared();
        let OpenFrames { count, recording } = &mut *lock_ignoring_poison(&shared.frames);
        *count += 1;
        if *count == 1 {
            *recording = client::recording_id();
            if recording.is_some() {
                client::frame_start(shared.name);
            }
        }
        Frame(shared)
    }
}

pub struct Frame(&'static SharedSeries);

impl Drop for Frame {
    #[inline]
    fn drop(&mut self) {
        if ENABLED {
            let OpenFrames { count, recording } = &mut *lock_ignoring_poison(&self.0.frames);
            *count -= 1;
            if *count == 0 && recording.is_some() && *recording == client::recording_id() {
                client::frame_end(self.0.name);
            }
        }
    }
}

#[inline]
pub fn mark_frame() {
    client::frame_mark(None);
}

/// A small picture of a frame, for [`frame_mark!`](crate::frame_mark). 320 by 180 is a good size.
#[derive(Clone, Copy, Debug)]
pub struct FrameImage<'a> {
    rgba: &'a [u8],
    width: u16,
    height: u16,
    bottom_up: bool,
}

/// Why pixels do not make a [`FrameImage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameImageError {
    /// A side is 0 or not a multiple of 4.
    Sides,
    /// There are more than 500,000 pixels.
    TooLarge,
    /// The data is not 4 bytes for each pixel.
    Length,
}

impl<'a> FrameImage<'a> {
    /// Takes rows from the top down, with 4 bytes for each pixel: red, green, blue and one ignored.
    pub fn new(rgba: &'a [u8], width: u16, height: u16) -> Result<Self, FrameImageError> {
        let pixels = usize::from(width) * usize::from(height);
        if pixels == 0 || !width.is_multiple_of(4) || !height.is_multiple_of(4) {
            Err(FrameImageError::Sides)
        } else if pixels > 500_000 {
            // At half a byte each, they must fit in one of the client's 256 KiB packets.
            Err(FrameImageError::TooLarge)
        } else if rgba.len() != pixels * 4 {
            Err(FrameImageError::Length)
        } else {
            Ok(Self { rgba, width, height, bottom_up: false })
        }
    }

    /// Says that the rows run from the bottom up, as OpenGL gives them.
    #[must_use]
    pub fn bottom_up(self) -> Self {
        Self { bottom_up: true, ..self }
    }
}

/// The two go together, since Tracy refuses a second image for one frame.
pub fn mark_frame_with_image(image: FrameImage<'_>) {
    static IMAGE_LOCK: Mutex<()> = Mutex::new(());
    let _guard = lock_ignoring_poison(&IMAGE_LOCK);
    let rows = if image.bottom_up { RowOrder::BottomUp } else { RowOrder::TopDown };
    client::frame_image(image.rgba, image.width, image.height, rows);
    mark_frame();
}

impl fmt::Display for FrameImageError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Sides => "a frame image's width and height must be multiples of 4, and not 0",
            Self::TooLarge => "a frame image can have 500,000 pixels at most; scale it down",
            Self::Length => "a frame image needs 4 bytes for each pixel, with no row padding",
        })
    }
}

impl std::error::Error for FrameImageError {}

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
