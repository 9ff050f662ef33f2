//! Who counts as one client, and how many connections each has open.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard};

/// An IPv6 address counts with its whole /64, which one subscriber usually holds.
pub(super) fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// Only open connections are counted, so their own limit bounds the table.
pub(super) struct Census {
    limit: NonZeroUsize,
    open: Mutex<HashMap<IpAddr, usize>>,
}

/// One connection, which counts until this is dropped.
pub(super) struct Entry {
    census: Arc<Census>,
    client: IpAddr,
}

impl Census {
    pub(super) fn new(limit: NonZeroUsize) -> Arc<Self> {
        Arc::new(Self { limit, open: Mutex::default() })
    }

    /// `None` if the address is at its limit.
    pub(super) fn enter(self: &Arc<Self>, address: IpAddr) -> Option<Entry> {
        let (client, mut open) = (subscriber(address), self.open());
        let count = open.entry(client).or_default();
        if *count == self.limit.get() {
            return None;
        }
        *count += 1;
        Some(Entry { census: Arc::clone(self), client })
    }

    fn open(&self) -> MutexGuard<'_, HashMap<IpAddr, usize>> {
        self.open.lock().expect("never held across a panic")
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut open = self.census.open();
        let count = open.get_mut(&self.client).expect("an entry is counted");
        *count -= 1;
        if *count == 0 {
            open.remove(&self.client);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_address_spares_the_others_and_is_forgotten_when_it_leaves() {
        let census = Census::new(NonZeroUsize::new(2).unwrap());
        let enter = |address: &str| census.enter(address.parse().unwrap());
        let entries = ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1", "192.0.2.1"].map(enter);
        assert!(entries.iter().all(Option::is_some));
        assert!(enter("2001:db8::3").is_none());
        drop(entries);
        assert!(census.open().is_empty());
    }
}
