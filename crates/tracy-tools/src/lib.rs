//! Record and read Tracy traces with one command, with tools that match your project's Tracy.

mod cargo;
mod error;
