//! Frames, their images, and sections.

use rustc_hash::FxHashMap;
use tracy_builder::Label;
use tracy_trace::Record;
use tracy_trace::part::FramesBefore;
use tracy_trace::records::FrameSet;

use super::context::Context;

#[derive(Default)]
pub struct Frames {
    /// Absent for a main set that has only the client's own marks.
    set: Option<Label>,
    set_count: usize,
    /// How many marks of the set have come.
    marks: usize,
    /// The builder's number for the frame of each image, by the image's position.
    image_frames: FxHashMap<i32, u64>,
    images: i32,
    category: u16,
    /// The trace's categories of sections, by the input's.
    categories: FxHashMap<u16, u16>,
}

impl Frames {
    pub fn take(&mut self, context: &mut Context, record: &Record) {
        match record {
            Record::FrameSet(set) => self.begin_set(context, set),
            Record::Frame(frame) => self.mark(context, frame.start, frame.image),
            Record::FrameSpan(frame) => {
                let Some(set) = self.set else { return };
                context.builder.frame_start(set, context.time(frame.start));
                if let Some(end) = context.end_time(frame.end) {
                    context.builder.frame_end(set, end);
                }
            }
            Record::FrameImage(image) => {
                match self.image_frames.get(&self.images) {
                    _ if !context.role.has_main_frames => {
                        _ = context.shared.lost.insert("frame images")
                    }
                    Some(&frame) => context.builder.frame_image(frame, image.clone()),
                    None => {}
                }
                self.images += 1;
            }
            Record::SectionCategory(one) => {
                self.category = self.category_for(context, one.category)
            }
            Record::Section(section) => {
                let text =
                    context.builder.text(context.text(section.text).unwrap_or_default().as_bytes());
                context.shared.section_ids += 1;
                let id = context.shared.section_ids;
                context.builder.section_enter(id, context.time(section.start), self.category, text);
                if let Some(end) = context.end_time(section.end) {
                    context.builder.section_leave(id, end);
                }
            }
            Record::SectionName(one) => {
                let category = self.category_for(context, one.category);
                let unnamed = context.role.owner.as_ref().map(|_| "Sections".into());
                if let Some(name) = context.text(one.name).or(unnamed) {
                    let name = context.builder.name(context.role.qualify(&name).as_bytes());
                    context.builder.set_section_category_name(category, name);
                }
            }
            _ => {}
        }
    }

    fn begin_set(&mut self, context: &mut Context, set: &FrameSet) {
        let input = context.input;
        self.set_count += 1;
        self.marks = 0;
        self.set = match self.set_count {
            1 if context.role.has_main_frames => Some(Label::DEFAULT),
            1 => input.survey.has_main_frames.then(|| context.label("Frame")),
            _ => Some(context.label(&input.survey.names.at_address(set.name))),
        };
        let before = input.infos(FramesBefore::from_app_info).find(|before| before.set == set.name);
        if let Some((set, before)) = self.set.zip(before) {
            context.builder.skip_frames(set, before.count);
        }
    }

    fn mark(&mut self, context: &mut Context, time: i64, image: i32) {
        self.marks += 1;
        let initial_count = context.input.survey.initial_mark_count();
        // The builder makes the main set's first marks itself. A named set begins with the last of them.
        let own_from = match self.set {
            Some(Label::DEFAULT) => initial_count + 1,
            _ if self.set_count == 1 => initial_count,
            _ => 1,
        };
        if let Some(set) = self.set.filter(|_| self.marks >= own_from) {
            context.builder.frame_mark(set, context.time(time));
        }
        if image >= 0 && self.set == Some(Label::DEFAULT) {
            // A merged trace opens with two.
            let fewer = if context.role.owner.is_some() { initial_count - 2 } else { 0 };
            self.image_frames.insert(image, self.marks.saturating_sub(1 + fewer) as u64);
        }
    }

    fn category_for(&mut self, context: &mut Context, category: u16) -> u16 {
        if context.role.owner.is_none() {
            return category;
        }
        *self.categories.entry(category).or_insert_with(|| {
            let used = &mut context.shared.section_categories;
            std::mem::replace(used, used.saturating_add(1))
        })
    }
}
