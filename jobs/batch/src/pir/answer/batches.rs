//! Answers a stream of requests on the engine, in order.
//!
//! A large batch is what makes the product fast, so threads share a batch and divide the tiles.

use std::iter::{self, Peekable};
use std::sync::Arc;

use hushmill_engine::{Crew, Engine, Fault, Work};
use hushmill_kernels::{Backend, KernelError};

use super::MAX_ANSWER_BYTES;
use super::table::{Asked, Request};
use crate::pir::{Answerer, Library, PirError, Shelf, Warehouse};

/// Takes an eighth of the memory each for the tiles in passing, the pieces of answers and the batch
/// that they join, and two to keep tiles. The other three are for the caller's reader and writer.
pub(super) struct Batches<'a> {
    engine: &'a Engine,
    crew: Crew,
    shelf: Shelf,
    /// The most requests in a batch.
    pub(super) most_rows: usize,
}

impl<'a> Batches<'a> {
    pub(super) fn new(engine: &'a Engine, library: Library, most_rows: usize) -> Self {
        let (eighth, crew) = (engine.memory() / 8, engine.crew(usize::MAX));
        let warehouse = Arc::new(Warehouse::new(engine, crew.workers(), 2 * eighth));
        let shelf = Shelf::new(library, &warehouse);
        let in_flight = shelf.shape(0).answer_bytes() + shelf.shape(0).query_bytes();
        let most_rows = (eighth as usize / crew.units() / in_flight).clamp(1, most_rows);
        Self { engine, crew, shelf, most_rows }
    }

    pub(super) fn library(&self) -> &Library {
        self.shelf.library()
    }

    /// Gives `deliver` each batch, with its answers end to end. Returns the bytes of answers that
    /// each device made.
    pub(super) fn run(
        &self,
        step: &str,
        requests: impl Iterator<Item = Result<Request, PirError>> + Send,
        mut deliver: impl FnMut(&[Request], Vec<u8>) -> Result<(), PirError>,
    ) -> Result<Vec<u64>, PirError> {
        let Self { engine, ref shelf, most_rows, .. } = *self;
        let (mut requests, eighth) = (requests.peekable(), engine.memory() / 8);
        let batches = iter::from_fn(|| next_batch(&mut requests, most_rows, eighth).transpose());
        let units =
            batches.flat_map(|batch| flatten(batch.map(|batch| tasks(shelf, batch).map(Ok))));

        let (mut answers, mut work) = (Vec::new(), vec![0; engine.devices().len()]);
        let progress = engine.progress(step, "tiles", None);
        engine.run_in_order(&Job { engine, shelf }, &self.crew, units, &progress, |pieces| {
            for piece in pieces {
                work[piece.device] += piece.bytes.len() as u64;
                match piece.task.tile {
                    Some(tile) => place(shelf, tile, &piece, &mut answers),
                    None => deliver(&piece.task.batch, std::mem::take(&mut answers))?,
                }
            }
            Ok(())
        })?;
        Ok(work)
    }
}

/// Copies a piece into its batch's answers.
fn place(shelf: &Shelf, tile: u64, piece: &Piece, answers: &mut Vec<u8>) {
    let (batch, shape) = (&piece.task.batch, shelf.shape(tile));
    answers.resize(batch.iter().map(Request::answer_bytes).sum::<u64>() as usize, 0);
    let tile_start = tile * shelf.tile_width() * shape.scheme.expansion() as u64;
    let mut pieces = piece.bytes.chunks(shape.answer_bytes());
    let mut start = 0;
    for request in batch.iter() {
        if let Some(asked) = asks_for(request, shelf, tile) {
            let piece = pieces.next().expect("there is a piece for each that asks");
            let at = start + tile_start - asked.bytes.start;
            answers[at as usize..][..piece.len()].copy_from_slice(piece);
        }
        start += request.answer_bytes();
    }
}

/// The items, or the error in their place.
pub(super) fn flatten<T>(
    items: Result<impl Iterator<Item = Result<T, PirError>>, PirError>,
) -> impl Iterator<Item = Result<T, PirError>> {
    let (items, error) = match items {
        Ok(items) => (Some(items), None),
        Err(error) => (None, Some(Err(error))),
    };
    items.into_iter().flatten().chain(error)
}

fn next_batch(
    requests: &mut Peekable<impl Iterator<Item = Result<Request, PirError>>>,
    most_rows: usize,
    most_bytes: u64,
) -> Result<Option<Arc<[Request]>>, PirError> {
    let (mut batch, mut room) = (Vec::new(), most_bytes.min(MAX_ANSWER_BYTES));
    while batch.len() < most_rows {
        let fits = |next: &Result<Request, _>| {
            batch.is_empty() || next.as_ref().is_ok_and(|next| next.answer_bytes() <= room)
        };
        let Some(request) = requests.next_if(fits).transpose()? else { break };
        room = room.saturating_sub(request.answer_bytes());
        batch.push(request);
    }
    Ok((!batch.is_empty()).then(|| batch.into()))
}

/// One tile of a batch's answers or, with no tile, the mark that the batch is complete.
#[derive(Clone)]
struct Task {
    batch: Arc<[Request]>,
    tile: Option<u64>,
}

fn asks_for<'a>(request: &'a Request, shelf: &Shelf, tile: u64) -> Option<&'a Asked> {
    request.asked.as_ref().ok().filter(|asked| shelf.tiles_of(asked.chunks.clone()).contains(&tile))
}

fn tasks(shelf: &Shelf, batch: Arc<[Request]>) -> impl Iterator<Item = Vec<Task>> {
    let layout = shelf.library().generation().layout();
    let columns = (0..layout.columns()).map(|column| layout.chunks_of(column..column + 1));
    let wanted: Vec<_> = columns
        .map(|chunks| shelf.tiles_of(chunks))
        .filter(|tiles| batch.iter().any(|request| asks_for(request, shelf, tiles.start).is_some()))
        .collect();
    let tiles = wanted.into_iter().flatten().map(Some).chain([None]);
    tiles.map(move |tile| vec![Task { batch: Arc::clone(&batch), tile }])
}

/// A finished task: its tile of each answer that has one, end to end.
struct Piece {
    task: Task,
    bytes: Vec<u8>,
    device: usize,
}

struct Job<'a> {
    engine: &'a Engine,
    shelf: &'a Shelf,
}

impl<'a> Work for Job<'a> {
    type Unit = Vec<Task>;
    /// The device's index. Tiles become resident as they are used.
    type Resident = usize;
    type Worker = Answerer<'a>;
    type Output = Vec<Piece>;
    type Error = PirError;

    fn prepare(&self, backend: &dyn Backend) -> Result<usize, KernelError> {
        let mut backends = self.engine.devices().iter().map(|device| device.backend());
        Ok(backends
            .position(|own| own.is_some_and(|own| std::ptr::addr_eq(own, backend)))
            .unwrap_or(0))
    }

    fn worker(&self, &device: &usize) -> Result<Answerer<'a>, KernelError> {
        Ok(Answerer::new(self.engine, device))
    }

    fn process(
        &self,
        answerer: &mut Answerer,
        unit: &Vec<Task>,
    ) -> Result<Vec<Piece>, Fault<PirError>> {
        let piece = |task: &Task| {
            let mut piece = Piece { task: task.clone(), bytes: Vec::new(), device: 0 };
            if let Some(tile) = task.tile {
                let asked = task.batch.iter().filter_map(|row| asks_for(row, self.shelf, tile));
                let queries: Vec<_> = asked.map(|asked| &asked.query).collect();
                let width = self.shelf.shape(tile).answer_bytes();
                piece.bytes = vec![0; queries.len() * width];
                let mut answers: Vec<_> = piece.bytes.chunks_mut(width).collect();
                piece.device = answerer.answer_tile(self.shelf, tile, &queries, &mut answers)?;
            }
            Ok(piece)
        };
        unit.iter().map(piece).collect::<Result<_, _>>().map_err(Fault::Run)
    }
}
