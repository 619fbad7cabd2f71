//! No crate has an import circle, and `tracy-tools` keeps its layers.
//!
//! `parse` lists what each module defines, imports and mentions. `resolve` follows each mention
//! through imports and re-exports to the file that defines it. `rules` judges those dependencies.
//! There is no type checker here, so methods are matched by name. Test code is left out.

mod cases;
mod parse;
mod resolve;
mod rules;
mod workspace;
