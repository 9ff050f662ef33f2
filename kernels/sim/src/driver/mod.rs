//! The driver's state: devices, contexts, modules, memory and streams.
//!
//! It all sits behind one lock, and work runs on the host thread that waits for it.

mod context;
mod cublas;
mod launch;
mod module;
mod stream;
mod transfer;

use std::collections::{BTreeMap, HashMap};

use rand::SeedableRng;

pub(crate) use context::{current_handle, with_context_stack};
pub(crate) use cublas::{Gemm, Operand};
pub(crate) use launch::Arguments;
pub(crate) use stream::{Event, Work};
pub(crate) use transfer::Blocking;

use crate::config::{Config, FaultKind};
use crate::error::{Result, fail};
use crate::grid::{Rng, Scheduler, Stacks};
use crate::memory::Memory;

/// Names a context, module, function, stream or event. Never reused, so a stale one is noticed.
pub(crate) type Handle = usize;

/// The handles below this are left to the null stream and its aliases.
const FIRST_HANDLE: Handle = 0x100;

pub(crate) struct Driver {
    pub config: Config,
    pub memory: Memory,
    devices: Vec<Device>,
    contexts: HashMap<Handle, context::Context>,
    modules: HashMap<Handle, module::Module>,
    functions: HashMap<Handle, module::Function>,
    streams: BTreeMap<Handle, stream::Stream>,
    events: HashMap<Handle, Event>,
    cublas: HashMap<Handle, cublas::Cublas>,
    scheduler: Scheduler,
    next_handle: Handle,
    /// Counts the work submitted to all streams.
    next_ticket: u64,
}

#[derive(Default)]
struct Device {
    primary: Option<Handle>,
    /// How many of each thing that can be made to fail there have been.
    calls: HashMap<FaultKind, u64>,
}

impl Driver {
    pub(crate) fn new(config: Config) -> Self {
        Driver {
            memory: Memory::new(),
            devices: (0..config.devices).map(|_| Device::default()).collect(),
            contexts: HashMap::new(),
            modules: HashMap::new(),
            functions: HashMap::new(),
            streams: BTreeMap::new(),
            events: HashMap::new(),
            cublas: HashMap::new(),
            scheduler: Scheduler {
                rng: Rng::seed_from_u64(config.seed),
                stacks: Stacks::default(),
            },
            next_handle: FIRST_HANDLE,
            next_ticket: 1,
            config,
        }
    }

    pub(crate) fn device(&self, ordinal: i32) -> Result<u32> {
        match u32::try_from(ordinal) {
            Ok(device) if device < self.config.devices => Ok(device),
            _ => fail!(InvalidDevice, "there is no device {ordinal}"),
        }
    }

    fn new_handle(&mut self) -> Handle {
        self.next_handle += 1;
        self.next_handle
    }

    /// Counts a call, and says whether `HUSHMILL_SIM_FAULT` wants it to fail.
    fn is_sabotaged(&mut self, device: u32, kind: FaultKind) -> bool {
        let calls = self.devices[device as usize].calls.entry(kind).or_default();
        *calls += 1;
        let lasting = matches!(kind, FaultKind::Corrupt | FaultKind::OldDriver);
        let mut planned =
            self.config.faults.iter().filter(|each| each.device == device && each.kind == kind);
        planned.any(|fault| *calls == fault.nth || lasting && *calls > fault.nth)
    }
}
