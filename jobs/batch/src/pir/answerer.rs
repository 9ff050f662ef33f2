//! One thread's way of answering a batch, on whichever device holds each tile.

use hushmill_engine::{Device, Engine, EngineError};

use super::shelf::{Place, retire};
use super::tile::{HostTile, Workers};
use super::{PirError, Query, Shelf};

/// Answers batches of queries. Make it on the thread that uses it.
pub struct Answerer<'a> {
    engine: &'a Engine,
    /// The device for tiles that no GPU holds.
    own_device: usize,
    /// By device.
    workers: Vec<Workers>,
    streamed: HostTile,
}

impl<'a> Answerer<'a> {
    /// `own_device` is an index into the engine's devices.
    pub fn new(engine: &'a Engine, own_device: usize) -> Self {
        let workers = engine.devices().iter().map(|_| Workers::default()).collect();
        Self { engine, own_device, workers, streamed: HostTile::default() }
    }

    /// Gives each query's answer for one chunk, and the device that did the last of the work.
    pub fn answer_chunk(
        &mut self,
        shelf: &Shelf,
        chunk: u64,
        queries: &[&Query],
    ) -> Result<(Vec<Vec<u8>>, &'a Device), PirError> {
        let generation = shelf.library().generation();
        let len = generation.answer_bytes(chunk..chunk + 1) as usize;
        let mut answers: Vec<_> = queries.iter().map(|_| vec![0; len]).collect();
        let width = shelf.tile_width() as usize * generation.manifest().scheme.expansion();
        let mut pieces: Vec<_> =
            answers.iter_mut().map(|answer| answer.chunks_mut(width)).collect();
        let mut device = self.own_device;
        for tile in shelf.tiles_of(chunk..chunk + 1) {
            let mut pieces: Vec<_> = pieces.iter_mut().filter_map(Iterator::next).collect();
            device = self.answer_tile(shelf, tile, queries, &mut pieces)?;
        }
        Ok((answers, &self.engine.devices()[device]))
    }

    /// Returns the index of the device that did it. One that fails is retired, and another tried.
    pub(super) fn answer_tile(
        &mut self,
        shelf: &Shelf,
        tile: u64,
        queries: &[&Query],
        answers: &mut [&mut [u8]],
    ) -> Result<usize, PirError> {
        let query_bytes = shelf.shape(tile).query_bytes();
        let queries: Vec<&[u8]> = queries.iter().map(|query| &query.0[..query_bytes]).collect();
        loop {
            let fallback = self.working_device()?;
            let home = shelf.home(self.engine, tile)?;
            let (index, matrix) = match home.as_ref().map(|home| &home.place) {
                Some(Place::Gpu(gpu, matrix)) => (*gpu, matrix.operand()),
                Some(Place::Host(matrix)) => (fallback, matrix.operand()),
                None => {
                    shelf.read(self.engine, tile, &mut self.streamed)?;
                    (fallback, self.streamed.operand())
                }
            };
            let device = &self.engine.devices()[index];
            let Some(backend) = device.backend() else { continue };
            match self.workers[index].multiply(backend, matrix, &queries, answers) {
                Ok(()) => return Ok(index),
                Err(fault) => retire(self.engine, device, &fault),
            }
        }
    }

    fn working_device(&self) -> Result<usize, EngineError> {
        let devices = self.engine.devices();
        let mut choices = [self.own_device].into_iter().chain(0..devices.len());
        choices.find(|&index| devices[index].backend().is_some()).ok_or_else(|| {
            let faults = self.engine.take_usage().into_iter().flat_map(|usage| usage.faults);
            EngineError::AllDevicesFailed { faults: faults.collect::<Vec<_>>().join("; ") }
        })
    }
}
