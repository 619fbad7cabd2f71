//! Frame marks and frame images.

use rustc_hash::FxHashMap;
use tracy_builder::{Builder, Label};
use tracy_trace::records::FrameImage;

use super::context::Context;
use crate::wire::event::{FrameEvent, Time};
use crate::wire::queries::Query;

/// No name lies in kernel space, so Tracy numbers the displays' frame sets from here.
const FIRST_VSYNC_NAME: u64 = 1 << 63;

#[derive(Default)]
pub struct Frames {
    displays: FxHashMap<u32, Label>,
    staged_pixels: Vec<u8>,
}

impl Frames {
    pub fn take(&mut self, context: &mut Context, event: FrameEvent) {
        match event {
            FrameEvent::Mark { time, name } => add_edge(context, time, name, Builder::frame_mark),
            FrameEvent::Start { time, name } => add_edge(context, time, name, Builder::frame_start),
            FrameEvent::End { time, name } => add_edge(context, time, name, Builder::frame_end),
            FrameEvent::Vsync { time, display } => {
                let set = self.display_name(&mut context.builder, display);
                context.builder.frame_mark(set, context.clock.advance(time));
            }
            FrameEvent::Pixels(pixels) => self.staged_pixels = pixels.to_vec(),
            FrameEvent::Image { frame, width, height, flip } => {
                let pixels = std::mem::take(&mut self.staged_pixels);
                add_image(context, frame, FrameImage { width, height, flip, pixels });
            }
        }
    }

    fn display_name(&mut self, builder: &mut Builder, display: u32) -> Label {
        let number = self.displays.len() as u64;
        *self.displays.entry(display).or_insert_with(|| {
            let label = builder.declare_label(FIRST_VSYNC_NAME | number);
            builder.define_label(label, format!("Vsync {number}").as_bytes());
            label
        })
    }
}

fn add_edge(context: &mut Context, time: Time, name: u64, add: fn(&mut Builder, Label, i64)) {
    let set = context.label(Query::FrameName, name);
    add(&mut context.builder, set, context.clock.advance(time));
}

fn add_image(context: &mut Context, client_frame: u32, mut image: FrameImage) {
    let frame = (u64::from(client_frame) + 1).saturating_sub(context.welcome.frames_before);
    // It shows a frame from before the connection.
    if context.welcome.on_demand && frame <= 1 {
        return;
    }
    convert_to_dxt1(&mut image.pixels);
    context.builder.frame_image(frame, image);
}

/// The client orders a block's four colours by brightness. DXT1 puts the two extremes first.
fn convert_to_dxt1(pixels: &mut [u8]) {
    const DXT1_CODES: [u8; 4] = [1, 3, 2, 0];
    for row in pixels.chunks_exact_mut(8).flat_map(|block| &mut block[4..]) {
        let recode = |shift: u8| DXT1_CODES[usize::from(*row >> shift & 3)] << shift;
        *row = [0, 2, 4, 6].into_iter().map(recode).sum();
    }
}
