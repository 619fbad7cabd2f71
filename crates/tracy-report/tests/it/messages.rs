//! The program's messages.

use serde_json::{Value, json};
use tracy_builder::{Message, Sender, Severity};

use crate::planted::*;

#[test]
fn each_message_has_its_thread_even_among_equal_times_and_obeys_threads_and_ranges() {
    let mut trace = Planted::new();
    let planted: Vec<_> =
        (0..900u32).map(|number| (i64::from(number / 7) * MS, number * number % 11 % 3)).collect();
    for &(time, thread) in &planted {
        trace.use_thread(thread + 1, &format!("worker {thread}"));
        trace.message(time, Severity::Error, &format!("from worker {thread}"));
        let clients = Message { sender: Sender::Profiler, ..Message::new(b"the client's own") };
        trace.builder.message(trace.thread, ORIGIN + time, clients);
    }
    let trace = trace.save();
    let all = json(&profile(&trace));
    assert_eq!(
        columns(&all["messages"], &["time_ns"]),
        Value::from_iter(planted.iter().map(|one| json!([one.0])))
    );
    for message in rows(&all, "messages") {
        assert_eq!(message["text"], format!("from {}", message["thread"].as_str().unwrap()));
        assert_eq!(message["severity"], "error");
    }
    let part = json(&profile_with(&trace, |options| {
        *options = range(Some(10 * MS), Some(20 * MS));
        options.threads = vec!["worker 1".into()];
    }));
    let inside =
        planted.iter().filter(|&&(time, thread)| thread == 1 && (10 * MS..20 * MS).contains(&time));
    assert_eq!(rows(&part, "messages").count(), inside.count());
}

#[test]
fn of_many_messages_the_summary_and_the_page_keep_the_severe_ones_and_say_so() {
    let mut trace = Planted::new();
    trace.message(0, Severity::Fatal, "out of \u{1b}[2J<b>disk");
    (1..=20_000)
        .for_each(|number| trace.message(number, Severity::Info, &format!("step {number}")));
    let profile = profile(&trace.save());
    let summary = text(&profile, |_| {});
    for part in ["20,001 messages", r"out of \u{1b}[2J<b>disk", "step 20000", "and 19,996 more"] {
        assert!(summary.contains(part), "`{part}` is not in {summary}");
    }
    let page = page(&profile);
    assert!(
        page.contains("&lt;b&gt;disk")
            && page.contains("of 20,001 messages")
            && page.len() < 1_200_000
    );
}
