use std::io::Write;

/// Where a finished trace's records go.
pub type Sink<'a> = tracy_trace::Writer<&'a mut dyn Write>;
