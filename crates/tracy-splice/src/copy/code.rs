//! What lies behind call stacks, and source files. These do not grow with the length of a run, so all are kept.

use tracy_builder::{Function, Symbol};
use tracy_trace::records::{self, CallStack, StackFrame};
use tracy_trace::{Record, StringId};

use super::context::Context;

pub fn take(context: &mut Context, record: &Record) {
    match record {
        Record::StackFrame(frame) if frame.frame & CallStack::SCRIPTED == 0 => {
            add_frame(context, frame)
        }
        Record::Symbol(symbol) => add_symbol(context, symbol),
        Record::SymbolCode(one) => {
            context.builder.add_symbol_code(context.role.code_address(one.address), &one.code)
        }
        Record::SourceFile(file) => context.builder.add_source_file(&file.path, &file.content),
        _ => {}
    }
}

fn texts<const N: usize>(context: &Context, ids: [StringId; N]) -> [String; N] {
    ids.map(|id| context.text(id).unwrap_or_default().into())
}

fn add_frame(context: &mut Context, frame: &StackFrame) {
    let [image] = texts(context, [frame.image]);
    let instruction =
        context.builder.add_instruction(context.frame_address(frame.frame), image.as_bytes());
    for (depth, function) in frame.functions.iter().enumerate() {
        let [name, file] = texts(context, [function.name, function.file]);
        let function = Function {
            name: name.as_bytes(),
            file: file.as_bytes(),
            line: function.line,
            symbol: context.role.code_address(function.symbol),
            size: 0,
            inlined: depth + 1 < frame.functions.len(),
        };
        context.builder.add_function(instruction, function);
    }
}

fn add_symbol(context: &mut Context, symbol: &records::Symbol) {
    let texts = texts(context, [symbol.name, symbol.file, symbol.image, symbol.call_file]);
    let [name, file, image, call_file] = texts.each_ref().map(String::as_bytes);
    let records::Symbol { line, call_line, inlined, size, .. } = *symbol;
    let function = Function {
        name,
        file,
        line,
        symbol: context.role.code_address(symbol.address),
        size,
        inlined,
    };
    context.builder.set_symbol(Symbol { function, image, call_file, call_line });
}
