//! Messages, and what else the program says about itself.

use tracy_builder::{Fault, Message, MessageText, Sender};
use tracy_trace::conventions::WAITED_INFO;

use super::context::Context;
use super::stacks::StagedStack;
use crate::wire::event::{self, LogEvent, StackSource};
use crate::wire::queries::Query;

/// `tracing-tracy` reports misnested spans only in messages that begin like this.
const MISNESTED_SPAN_MESSAGES: [&[u8]; 2] =
    [b"Tracing spans exited out of order", b"Exiting a tracing span, but got nothing"];

pub fn take(context: &mut Context, last_stack: &StagedStack, event: LogEvent) {
    match event {
        LogEvent::Message(message) => add_message(context, message),
        LogEvent::AppInfo if context.staged.text == WAITED_INFO.as_bytes() => {
            context.has_waited = true
        }
        LogEvent::AppInfo => {
            let text = context.builder.text(&context.staged.text);
            context.builder.app_info(text);
        }
        LogEvent::Parameter => context.builder.note_fault(Fault::Parameter),
        LogEvent::Crash { time, text } => {
            let time = context.clock.advance(time);
            let thread = context.current_thread();
            let text = context.label(Query::String, text);
            let stack = context.take_stack(StackSource::Thread);
            if !stack.is_none() && context.builder.stack(last_stack.entries()) == stack {
                context.builder.note_crash_stack(last_stack.entries());
            }
            context.builder.crash(thread, time, text, stack);
        }
    }
}

fn add_message(context: &mut Context, message: event::Message) {
    let event::Message { time, literal, color, stack, sender, severity } = message;
    let time = context.clock.advance(time);
    let thread = context.current_thread();
    let stack = context.take_stack(stack);
    let text = match literal {
        Some(address) => MessageText::Label(context.label(Query::String, address)),
        None => {
            let text = &context.staged.text;
            if sender == Sender::Profiler {
                context.sampler_log.read(text);
            }
            if MISNESTED_SPAN_MESSAGES.iter().any(|start| text.starts_with(start)) {
                context.builder.note_fault(Fault::MisnestedSpan);
            }
            MessageText::Bytes(text)
        }
    };
    context.builder.message(thread, time, Message { text, color, stack, sender, severity });
}
