//! Servers and their clients, in one process and on loopback.

mod common;
mod pass;
mod pir;
mod server;
