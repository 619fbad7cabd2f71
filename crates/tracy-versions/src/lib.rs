//! The catalog of Tracy releases, and which of them a Cargo project uses.
