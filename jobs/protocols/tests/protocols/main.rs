//! Each protocol, through its public interface.

mod auctions;
mod ballots;
mod dlog;
mod feldman;
mod oprf;
mod pir;
mod star;
