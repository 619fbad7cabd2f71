//! Synthetic streams, for what no client on a test machine sends: other systems' events, other processes'
//! context switches, and damage.

mod damage;
mod events;
mod feeds;
mod headers;
mod journal;
mod progress;
mod samples;
mod script;
mod warnings;
mod window;
