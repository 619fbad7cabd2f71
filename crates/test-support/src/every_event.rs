//! A trace with every kind of record, made without a client.

use tracy_builder::*;
use tracy_trace::records::FrameImage;
use tracy_trace::{FileVersion, Record};

/// The records in the trace's file.
pub fn records_of(trace: Trace) -> Vec<Record> {
    let mut file = Vec::new();
    trace.save(&mut file).unwrap();
    let mut records = Vec::new();
    tracy_trace::for_each(&file[..], |record| records.push(record)).unwrap();
    records
}

/// A builder that has had every kind of event, with something that each older version cannot hold.
pub fn builder_with_every_event(version: FileVersion) -> Builder {
    let mut options = Options::new(b"sample", version);
    options.startup_end = 5;
    options.late_lock_releases = true;
    let mut builder = Builder::new(options);
    let thread = builder.thread(7);
    builder.set_thread_name(thread, b"main");
    builder.set_thread_group(thread, -2);
    let location = builder.location(Location {
        name: b"update",
        function: b"game::update",
        file: b"game.rs",
        line: 3,
        color: 0x0000FF,
    });
    let stack = add_code(&mut builder);
    let mut scene = Scene { builder, thread, location, stack };
    scene.add_zones();
    scene.add_frames();
    scene.add_log_and_plot();
    scene.add_lock();
    scene.add_memory();
    scene.add_gpu();
    scene.add_system();
    scene.builder
}

fn add_code(builder: &mut Builder) -> StackHandle {
    let script = builder.script_line(b"tick", b"game.lua", 9);
    let stack = builder.stack(&[script, StackEntry::at(0x30)]);
    for address in builder.take_new_addresses() {
        let instruction = builder.add_instruction(address, b"sample");
        let inner = Function {
            name: b"step",
            file: b"game.rs",
            line: 1,
            symbol: 0x2C,
            size: 2,
            inlined: true,
        };
        let outer = Function { name: b"main", line: 2, symbol: 0x28, inlined: false, ..inner };
        builder.add_function(instruction, inner);
        builder.add_function(instruction, outer);
    }
    builder.set_symbol_source(0x28, b"game.rs", 1);
    builder.add_symbol_code(0x28, &[0xC3; 2]);
    for path in builder.take_new_files() {
        builder.add_source_file(&path, b"fn main() {}");
    }
    stack
}

struct Scene {
    builder: Builder,
    thread: ThreadHandle,
    location: LocationHandle,
    stack: StackHandle,
}

impl Scene {
    fn add_zones(&mut self) {
        let Self { builder, thread, location, stack } = self;
        let late = builder.declare_location(0x500).unwrap();
        builder.zone_begin(*thread, 100, location);
        builder.zone_begin(*thread, 110, &late);
        builder.add_zone_text(*thread, b"level 1");
        builder.set_zone_name(*thread, b"load");
        builder.set_zone_color(*thread, 0xABCDEF);
        builder.set_zone_stack(*thread, *stack);
        builder.zone_end(*thread, 150);
        builder.zone_end(*thread, 200);
        let function = Some(builder.label(b"read"));
        let file = Some(builder.label(b"io.rs"));
        builder.define_location(&late, Location { name: None, function, file, line: 8, color: 0 });

        let fiber = builder.add_fiber();
        builder.set_thread_name(fiber, b"task");
        builder.enter_fiber(*thread, 210, fiber);
        builder.zone_begin(fiber, 220, location);
        builder.zone_end(fiber, 230);
        builder.leave_fiber(*thread, 240);
    }

    fn add_frames(&mut self) {
        let builder = &mut self.builder;
        builder.frame_mark(Label::DEFAULT, 300);
        builder.frame_image(2, FrameImage { width: 4, height: 4, flip: 1, pixels: vec![9; 8] });
        let audio = builder.label(b"audio");
        builder.frame_start(audio, 310);
        builder.frame_end(audio, 320);
        let name = builder.name(b"levels");
        let text = builder.text(b"menu");
        builder.set_section_category_name(2, name);
        builder.section_enter(1, 330, 2, text);
        builder.section_leave(1, 340);
    }

    fn add_log_and_plot(&mut self) {
        let Self { builder, thread, stack, .. } = self;
        let error =
            Message { severity: Severity::Error, stack: *stack, ..Message::new(b"no save") };
        builder.message(*thread, 400, error);
        let info = builder.text(b"build 42");
        builder.app_info(info);
        let signal = builder.label(b"Segmentation fault");
        builder.crash(*thread, 900, signal, *stack);
        let plot = PlotName::User(builder.label(b"entities"));
        builder.plot_point(plot, 21, 1.0);
        builder.plot_point(plot, 20, 2.0);
    }

    /// More threads use it than files before Tracy 0.15 allow.
    fn add_lock(&mut self) {
        let builder = &mut self.builder;
        let lock = builder.add_lock(1, 10, &self.location, LockKind::Mutex);
        let name = builder.text(b"queue");
        builder.set_lock_name(lock, name);
        for number in 0..65 {
            let worker = builder.thread(100 + number);
            builder.set_thread_name(worker, b"worker");
            builder.lock_event(lock, worker, 500 + i64::from(number), LockAction::Wait);
            builder.mark_lock(lock, worker, &self.location);
        }
        builder.destroy_lock(lock, 600);
    }

    fn add_memory(&mut self) {
        let Self { builder, thread, stack, .. } = self;
        let event = MemoryEvent { pool: Label::DEFAULT, thread: *thread, time: 22, stack: *stack };
        builder.allocate(event, 64, 8);
        builder.allocate(event, 128, 16);
        builder.free(MemoryEvent { time: 25, ..event }, 64);
    }

    fn add_gpu(&mut self) {
        let Self { builder, thread, location, stack } = self;
        let gpu = builder.add_gpu(GpuInfo { ns_per_tick: 1.0, api: 10, ..GpuInfo::default() });
        let name = builder.name(b"device");
        builder.set_gpu_name(gpu, name);
        builder.set_gpu_note_name(gpu, 1, name);
        builder.gpu_note(gpu, 1, 1, 2.5);
        let at = |time| GpuEvent { gpu, thread: Some(*thread), time };
        let zone = GpuZone { location, stack: *stack, note_key: 1 };
        let edges = [
            builder.gpu_zone_begin(at(16), zone),
            builder.gpu_zone_begin(at(17), zone),
            builder.gpu_zone_end(at(18)).unwrap(),
            builder.gpu_zone_end(at(19)).unwrap(),
        ];
        for (edge, time) in edges.into_iter().zip([700, 710, 730, 800]) {
            builder.set_gpu_time(edge, Some(time));
        }
    }

    fn add_system(&mut self) {
        let Self { builder, thread, stack, .. } = self;
        builder.wait_sample(*thread, 14, *stack);
        builder.sample(*thread, 15, *stack);
        builder.hardware_sample(Counter::CacheMisses, 0x30, 26);
        for id in 0..2 {
            builder.add_cpu(Cpu { package: 0, die: id, core: 0, id });
        }
        builder.wake_thread(7, 23, 3);
        let switch = ContextSwitch { cpu: 1, old_thread: 0, new_thread: 7, reason: 0, state: 0 };
        builder.context_switch(24, switch);
        builder.context_switch(28, ContextSwitch { old_thread: 7, new_thread: 8, ..switch });
        builder.set_thread_process(8, 1);
        builder.set_external_process_name(8, b"init");
        builder.set_external_thread_name(8, b"idle");
    }
}
