//! The events that answer a query. They are still taken after the recording has stopped.

use super::Model;
use crate::wire::Fields;
use crate::wire::events::Kind::{self, *};

impl Model {
    pub(super) fn take_answer(&mut self, kind: Kind, mut fields: Fields, tail: &[u8]) {
        let (context, staged) = (&mut self.context, &mut self.staged);
        // The arms that return are parts of an answer, or none at all.
        match kind {
            Terminate => return self.said_goodbye = true,
            SingleStringData | SingleStringData8 => return tail.clone_into(&mut staged.text),
            SecondStringData | SecondStringData8 => {
                return tail.clone_into(&mut staged.second_text);
            }
            ThreadGroupHint => return context.threads.set_group(fields.u32(), fields.i32()),
            ExternalThreadName => return self.scheduling.name_arrived(fields.u64(), tail, false),
            CallstackFrameSize => {
                if self.stacks.frame_arrived(context, fields, &staged.text) {
                    return;
                }
            }
            CallstackFrame => {
                if !self.stacks.function_arrived(context, fields, &staged.text, &staged.second_text)
                {
                    return;
                }
            }

            StringData | PlotName | FrameName => context.string_arrived(fields.u64(), tail),
            ThreadName => context.threads.name_arrived(fields.u64(), tail),
            FiberName => context.threads.fiber_name_arrived(fields.u64(), tail),
            ExternalName => self.scheduling.name_arrived(fields.u64(), tail, true),
            SourceLocation => context.fixed_location_arrived(fields),
            SymbolInformation => self.stacks.symbol_arrived(context, fields, &staged.text),
            SymbolCode => self.stacks.code_arrived(fields.u64(), tail),
            SourceCode => context.sources.arrived(fields.u64() as usize, tail),
            AckServerQueryNoop | AckSourceCodeNotAvailable | AckSymbolCodeNotAvailable => {}
            _ => return,
        }
        context.queries.answered();
    }
}
