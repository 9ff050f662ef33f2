//! The schedule between its two sides: the threads that compute, and the responses that send.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bytes::Bytes;
use hushmill_engine::{Buffers, Device, Engine};
use tokio::sync::Notify;

use super::metrics::Metrics;
use super::passes::{Lookups, Pass, Passes};
use super::schedule::{Job, Limits, Next, Reply, Schedule};
use crate::PirError;
use crate::answerer::Answerer;
use crate::library::Query;
use crate::shelf::{Shelf, Tile};

/// What a job needs of a download. It keeps the download's generation in memory.
struct Member {
    shelf: Arc<Shelf>,
    query: Query,
    news: Notify,
    failed: AtomicBool,
}

/// All that waits for a thread.
struct Queues {
    schedule: Schedule<Arc<Member>>,
    passes: Passes,
    /// The two take turns, so that neither starves the other.
    passes_first: bool,
}

enum Task {
    Chunk(Job<Arc<Member>>),
    Tile(Arc<Pass>, Tile),
}

impl Queues {
    /// A task, or else when to look again.
    fn next(&mut self, now: Instant) -> Result<Task, Option<Instant>> {
        let tile = |(pass, tile)| Task::Tile(pass, tile);
        self.passes_first = !self.passes_first;
        if self.passes_first
            && let Some(task) = self.passes.next()
        {
            return Ok(tile(task));
        }
        match self.schedule.next(now) {
            Next::Job(job) => Ok(Task::Chunk(job)),
            Next::Wait(wake) => self.passes.next().map(tile).ok_or(wake),
        }
    }
}

pub(super) struct Batcher {
    queues: Mutex<Queues>,
    work: Condvar,
    no_gpu: Condvar,
    stopped: AtomicBool,
    pub(super) metrics: Metrics,
}

impl Batcher {
    pub(super) fn new(limits: Limits) -> Arc<Self> {
        let (schedule, passes) = (Schedule::new(limits), Passes::default());
        Arc::new(Self {
            queues: Mutex::new(Queues { schedule, passes, passes_first: false }),
            work: Condvar::new(),
            no_gpu: Condvar::new(),
            stopped: false.into(),
            metrics: Metrics::default(),
        })
    }

    /// Queues a download of `chunks`, whose player starts at chunk `origin`.
    pub(super) fn admit(
        self: &Arc<Self>,
        shelf: Arc<Shelf>,
        query: Query,
        chunks: Range<u64>,
        origin: u64,
    ) -> Download {
        let generation = Arc::clone(shelf.library().generation());
        let member = Arc::new(Member { shelf, query, news: Notify::new(), failed: false.into() });
        let id = self.change(|schedule| {
            schedule.admit(Instant::now(), generation, chunks, origin, Arc::clone(&member))
        });
        self.metrics.downloads(member.shelf.library().generation()).inc();
        Download { batcher: Arc::clone(self), member, id }
    }

    /// Queues one request's look-ups for the next pass.
    pub(super) fn look_up(&self, lookups: Lookups) {
        self.lock().passes.admit(lookups);
        self.work.notify_one();
    }

    /// Computes batches on this thread until [`Self::stop`].
    pub(super) fn work(&self, engine: &Engine, device: &Device, buffers: &Buffers) {
        if !device.is_gpu() {
            self.stand_by(engine);
        }
        self.metrics.threads.inc();
        let mut answerer = Answerer::new(engine, device);
        while let Some(task) = self.next_task() {
            let began = Instant::now();
            let outcome = match task {
                Task::Chunk(job) => self.answer_chunk(&mut answerer, job, buffers),
                Task::Tile(pass, tile) => self.answer_tile(&mut answerer, pass, &tile),
            };
            match outcome {
                Ok(device) => self.metrics.count_time(device, began.elapsed()),
                Err(error) => tracing::error!("cannot answer: {error}"),
            }
            if device.is_gpu() && engine.gpus() == 0 {
                let _queues = self.lock();
                self.no_gpu.notify_all();
            }
        }
    }

    fn answer_chunk<'a>(
        &self,
        answerer: &mut Answerer<'a>,
        Job { chunk, members }: Job<Arc<Member>>,
        buffers: &Buffers,
    ) -> Result<&'a Device, PirError> {
        let shelf = &members[0].1.shelf;
        let queries: Vec<_> = members.iter().map(|(_, member)| &member.query).collect();
        let outcome =
            answerer.answer_chunk(shelf, chunk, &queries, buffers).map(|(answers, device)| {
                let (mut queues, now, mut late) = (self.lock(), Instant::now(), 0);
                for ((id, _), answer) in members.iter().zip(answers) {
                    late += u64::from(queues.schedule.complete(
                        now,
                        *id,
                        chunk,
                        Bytes::from_owner(answer),
                    ));
                }
                let column = shelf.library().generation().layout().column_of(chunk);
                self.metrics.count_batch(column, members.len(), late);
                device
            });
        if outcome.is_err() {
            self.metrics.failed_batches.inc();
            members.iter().for_each(|(_, member)| member.failed.store(true, Ordering::Relaxed));
        }
        members.iter().for_each(|(_, member)| member.news.notify_one());
        outcome
    }

    fn answer_tile<'a>(
        &self,
        answerer: &mut Answerer<'a>,
        pass: Arc<Pass>,
        tile: &Tile,
    ) -> Result<&'a Device, PirError> {
        let outcome = pass.add(answerer, tile);
        // Each tile holds the pass, so the last thread to let go has the sums.
        match Arc::into_inner(pass).map(Pass::finish) {
            Some(Some(queries)) => self.metrics.count_batch(0, queries, 0),
            Some(None) => {
                self.metrics.failed_batches.inc();
            }
            None => {}
        }
        outcome
    }

    /// The CPU computes only once every GPU has failed: a GPU is faster even across the bus.
    fn stand_by(&self, engine: &Engine) {
        let waits = |_: &mut _| engine.gpus() > 0 && !self.stopped.load(Ordering::Relaxed);
        drop(self.no_gpu.wait_while(self.lock(), waits));
    }

    pub(super) fn stop(&self) {
        // Under the lock, so that no thread is between its check and its wait.
        let _queues = self.lock();
        self.stopped.store(true, Ordering::Relaxed);
        self.work.notify_all();
        self.no_gpu.notify_all();
    }

    fn next_task(&self) -> Option<Task> {
        let mut queues = self.lock();
        while !self.stopped.load(Ordering::Relaxed) {
            let now = Instant::now();
            queues = match queues.next(now) {
                Ok(task) => {
                    // There may be more, and each thread that finds some wakes the next.
                    self.work.notify_one();
                    return Some(task);
                }
                Err(None) => self.work.wait(queues).unwrap_or_else(PoisonError::into_inner),
                Err(Some(then)) => {
                    let woken = self.work.wait_timeout(queues, then - now);
                    woken.unwrap_or_else(PoisonError::into_inner).0
                }
            };
        }
        None
    }

    /// Makes a change after which there may be new work.
    fn change<R>(&self, change: impl FnOnce(&mut Schedule<Arc<Member>>) -> R) -> R {
        let schedule = &mut self.lock().schedule;
        let outcome = change(schedule);
        self.metrics.reply_bytes.set(schedule.reply_bytes() as i64);
        self.work.notify_one();
        outcome
    }

    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A download's place in the schedule, which it gives up when dropped.
pub(super) struct Download {
    batcher: Arc<Batcher>,
    member: Arc<Member>,
    id: u64,
}

impl Download {
    /// Waits for the next chunk, of which there must be one.
    pub(super) async fn next(&self) -> io::Result<Reply> {
        loop {
            if let Some(reply) = self.batcher.change(|it| it.take(Instant::now(), self.id)) {
                return Ok(reply);
            }
            if self.member.failed.load(Ordering::Relaxed) {
                return Err(io::Error::other("the node cannot answer"));
            }
            self.member.news.notified().await;
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        self.batcher.change(|schedule| schedule.remove(self.id));
        self.batcher.metrics.downloads(self.member.shelf.library().generation()).dec();
    }
}
