//! Records a Tracy client into a trace file, in bounded memory.
