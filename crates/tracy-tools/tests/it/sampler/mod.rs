//! The built-in sampler, on programs with planted answers. Every command runs without root's privileges.

mod attach;
mod cargo;
mod client;
mod code;
mod files;
mod methods;
mod place;
mod undisturbed;
