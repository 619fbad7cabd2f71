//! Planted runs of a game, a Bevy app and a service, each with slow occurrences of a known cause.

use tracy_builder::{PlotName, Severity, StackHandle};

use crate::planted::{MS, ORIGIN, Planted};

pub const US: i64 = 1_000;
/// When the game's frame 137 starts.
pub const SPIKE_START: i64 = 136 * 2 * MS;

/// 300 frames of 2 ms, but every 137th takes 80: 78 in `load texture`, of which it runs for 3 and waits for 75.
pub fn game() -> Vec<u8> {
    let mut trace = Planted::new();
    let source = "void update() {\n    ZoneScoped;\n    { ZoneScoped; step(); }\n    if (miss) {\n        ZoneScoped;\n        decode();\n    }\n}\n";
    trace
        .builder
        .add_source_file(b"game.cpp", (source.to_owned() + &"// more\n".repeat(300)).as_bytes());
    let decoding = trace.stack(&[("update", "game.cpp:6", "game")]);
    let queue = PlotName::User(trace.builder.label(b"queue"));
    trace.builder.plot_point(queue, ORIGIN, 1000.0);
    let mut start = 0;
    let mut running_since = 0;
    for frame in 1..=300 {
        let end = start + if frame % 137 == 0 { 80 * MS } else { 2 * MS };
        trace.nest(("update", ""), "game.cpp:2", start + 100 * US, end - 100 * US, |trace| {
            trace.zone("physics", "game.cpp:3", start + 200 * US, start + 1_700 * US);
            if frame % 137 != 0 {
                return;
            }
            let from = start + 1_800 * US;
            trace.nest(("load texture", "rock.png"), "game.cpp:5", from, from + 78 * MS, |_| {});
            trace.message(from + US, Severity::Warning, "texture cache miss");
            trace.block(50_000_000, from + 2 * US, Some(from + 3 * US), StackHandle::default());
            trace.builder.plot_point(queue, ORIGIN + from, 1010.0);
            trace.builder.plot_point(queue, ORIGIN + from + US, 1000.0);
            (0..3).for_each(|sample| trace.sample(from + sample * MS + 5, decoding));
            trace.ran(running_since, from + 3 * MS);
            running_since = from + 78 * MS;
        });
        trace.message(end - 50 * US, Severity::Debug, &format!("drew frame {frame}"));
        trace.frame_mark(end);
        start = end;
    }
    trace.ran(running_since, start);
    trace.save()
}

const BEVY_MAIN: &str = "\
// fn rebuild_navmesh() is below
mod other {
    fn rebuild_navmesh() {}
}
fn rebuild_navmesh(points: Query<&Pos>) {
    count_edges(points);
}
fn time_system() {}
impl Ship {
    pub fn steer<T>() {}
}
";

/// 200 turns with no frame marks. In every 50th, the main thread waits while a worker runs `rebuild_navmesh`.
pub fn bevy() -> Vec<u8> {
    let bevys =
        |name: &str| format!("/home/u/.cargo/registry/src/index/{name}-0.19.1/src/lib.rs:52");
    let [app, ecs] = ["bevy_app", "bevy_ecs"].map(bevys);
    let system = |path: &str| format!("system{{name=\"{path}\"}}");
    let mut trace = Planted::new();
    trace.builder.add_source_file(b"src/main.rs", BEVY_MAIN.as_bytes());
    trace.builder.add_source_file(b"src/ai/mod.rs", b"\npub fn think() {}\n");
    for turn in 1..=200 {
        let start = turn * 50 * MS;
        let navmesh_ns = if turn % 50 == 0 { 30 * MS } else { 10 * US };
        let end = start + 3 * MS + navmesh_ns;
        trace.use_thread(1, "main");
        trace.span("update", &app, start, end, |trace| {
            trace.span("multithreaded executor", &ecs, start + US, end - US, |_| {});
        });
        trace.use_thread(2, "worker");
        let others = [
            "game::Ship::steer<game::ai::Bot>",
            "game::ai::think::{{closure}}",
            "bevy_time::time_system",
        ];
        for (number, path) in (0..).zip(others) {
            let start = start + 2 * US + number * 900 * US;
            trace.span(&system(path), &ecs, start, start + 800 * US, |_| {});
        }
        trace.span(
            &system("game::rebuild_navmesh"),
            &ecs,
            end - 5 * US - navmesh_ns,
            end - 5 * US,
            |_| {},
        );
    }
    trace.save()
}

const SERVER: &str = "\
#[instrument(skip_all)]
async fn db_query() {}
#[instrument(skip_all)]
fn render() {}
#[instrument(name = \"request\")]
/// Not a fn of much interest.
pub async fn handle(id: u32) {}
";

/// 4,000 requests of two polls, on two threads. Number 1234 renders for 40 ms, and 3137 waits 250 ms for its database.
pub fn service() -> Vec<u8> {
    let mut trace = Planted::new();
    trace.builder.add_source_file(b"src/server.rs", SERVER.as_bytes());
    let mut time = 0;
    for id in 0..4_000 {
        let name = format!("request{{id={id} path=\"/a b\"}}");
        trace.use_thread(1, "worker 1");
        trace.span(&name, "src/server.rs:5", time, time + 10 * US, |trace| {
            trace.span("db_query", "src/server.rs:1", time + US, time + 9 * US, |_| {});
        });
        if id == 3137 {
            trace.message(time + 2 * US, Severity::Warning, "pool exhausted, retrying");
        }
        time += if id == 3137 { 250 * MS } else { 30 * US };
        let render_ns = if id == 1234 { 40 * MS } else { 20 * US };
        trace.use_thread(2, "worker 2");
        trace.span(&name, "src/server.rs:5", time, time + render_ns + 5 * US, |trace| {
            trace.span("render", "src/server.rs:3", time + US, time + US + render_ns, |_| {});
        });
        time += render_ns + 100 * US;
    }
    trace.save()
}
