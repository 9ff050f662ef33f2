use hushmill_protocols::pir::{
    Draft, Framing, Layout, Manifest, Object, Part, PublisherKey, Scheme,
};

use super::*;

const CHUNK: usize = 1 << 20;

const ROOMY: Limits = Limits { reply_bytes: 1 << 50, read_ahead_bytes: 1 << 40, patience: 0.9 };

/// A chunk plays for a second. The delay is 5 s, so the columns have 4, 8, 16 and 32 chunks.
fn generation() -> Arc<Generation> {
    let key = PublisherKey::generate(&mut rand::rng());
    let root = Framing::new(CHUNK, false).seal(0, &mut Vec::new(), None, None);
    let layout = Layout::doubling(60 * CHUNK as u64, CHUNK, 8 << 20, Duration::from_secs(5));
    let manifest = Manifest {
        scheme: Scheme::Xor,
        publisher: key.publisher(),
        number: 1,
        oprf_key: None,
        layout: layout.unwrap(),
    };
    let mut draft = Draft::of_folder(&manifest);
    draft.push(&Object { name: "a".into(), id: None, parts: vec![Part { bytes: 0, root }] });
    Arc::new(draft.sign(&key).unwrap())
}

struct Outcome {
    mean_batches: Vec<f64>,
    missed: usize,
    most_reply_bytes: u64,
}

/// One worker that needs `job_time` for any batch, and 300 clients that arrive two a second.
fn simulate(limits: Limits, job_time: Duration) -> Outcome {
    let (generation, start) = (generation(), Instant::now());
    let mut schedule = Schedule::new(limits);
    let mut arrivals = (0..300).map(|i| start + Duration::from_millis(500) * i).peekable();
    let (mut now, mut batches, mut taken) = (start, vec![Vec::new(); 4], [0; 300]);
    let (mut missed, mut most_reply_bytes) = (0, 0);
    loop {
        while let Some(arrival) = arrivals.next_if(|&arrival| arrival <= now) {
            schedule.admit(arrival, Arc::clone(&generation), 0..60, 0, ());
        }
        most_reply_bytes = schedule.reply_bytes().max(most_reply_bytes);
        let job = match schedule.next(now) {
            Next::Job(job) => job,
            Next::Wait(wake) => match wake.into_iter().chain(arrivals.peek().copied()).min() {
                Some(then) => {
                    now = then;
                    continue;
                }
                None => break,
            },
        };
        now += job_time;
        batches[generation.layout().column_of(job.chunk)].push(job.members.len() as f64);
        for (id, ()) in job.members {
            missed +=
                usize::from(schedule.complete(now, id, job.chunk, vec![job.chunk as u8].into()));
            while let Some(reply) = schedule.take(now, id) {
                assert_eq!(reply.bytes, vec![taken[id as usize]]);
                taken[id as usize] += 1;
            }
            if taken[id as usize] == 60 {
                schedule.remove(id);
            }
        }
    }
    assert_eq!((taken, schedule.reply_bytes()), ([60; 300], 0));
    let mean = |sizes: &Vec<f64>| sizes.iter().sum::<f64>() / sizes.len() as f64;
    Outcome { mean_batches: batches.iter().map(mean).collect(), missed, most_reply_bytes }
}

#[test]
fn a_columns_batch_is_the_arrivals_of_its_wait() {
    let outcome = simulate(ROOMY, Duration::from_millis(1));
    assert_eq!(outcome.missed, 0);
    for (batch, wait) in outcome.mean_batches.into_iter().zip([5.0, 9.0, 17.0, 33.0]) {
        assert!((batch / (2.0 * 0.9 * wait) - 1.0).abs() < 0.15, "{batch} after {wait} s");
    }
}

#[test]
fn load_alone_makes_batches_large_enough_to_keep_up() {
    // Unbatched, this is 24 times what the worker can do.
    let outcome = simulate(Limits { patience: 0.0, ..ROOMY }, Duration::from_millis(200));
    assert_eq!(outcome.missed, 0);
    assert!(outcome.mean_batches.is_sorted() && outcome.mean_batches[3] > 24.0);
}

#[test]
fn a_node_that_cannot_keep_up_counts_its_misses_and_still_finishes() {
    assert!(simulate(ROOMY, Duration::from_secs(2)).missed > 0);
}

#[test]
fn little_reply_memory_is_shared_and_never_exceeded() {
    let reply_bytes = 1200 * CHUNK as u64;
    let outcome = simulate(Limits { reply_bytes, ..ROOMY }, Duration::from_millis(1));
    assert_eq!(outcome.missed, 0);
    assert!((reply_bytes / 2..=reply_bytes).contains(&outcome.most_reply_bytes));
}

#[test]
fn players_far_into_a_row_still_share_passes() {
    const DELAY: u32 = 5;
    let (generation, start) = (generation(), Instant::now());
    let mut schedule =
        Schedule::new(Limits { read_ahead_bytes: 4 * CHUNK as u64, patience: 0.6, ..ROOMY });
    let (arrivals, mut late_batches) = ([0, 3], Vec::new());
    for second in 0..DELAY + 63 {
        let now = start + Duration::from_secs(second.into());
        for (id, arrival) in (0..).zip(arrivals) {
            if second == arrival {
                schedule.admit(now, Arc::clone(&generation), 0..60, 0, ());
            } else if (arrival + DELAY..arrival + DELAY + 60).contains(&second) {
                assert!(schedule.take(now, id).is_some(), "a stall at {second} s");
            }
        }
        while let Next::Job(job) = schedule.next(now) {
            for &(id, ()) in &job.members {
                assert!(!schedule.complete(now, id, job.chunk, Bytes::new()));
            }
            late_batches.extend((job.chunk >= 12).then_some(job.members.len()));
        }
    }
    assert_eq!(late_batches, [2; 48]);
}

#[test]
fn generations_never_share_a_batch_and_a_slow_reader_is_not_the_nodes_fault() {
    let start = Instant::now();
    let mut schedule = Schedule::new(Limits { read_ahead_bytes: 0, patience: 0.0, ..ROOMY });
    for _ in 0..2 {
        schedule.admit(start, generation(), 0..60, 0, ());
    }
    let run = |schedule: &mut Schedule<()>, now| {
        let mut jobs = 0;
        while let Next::Job(job) = schedule.next(now) {
            assert_eq!(job.members.len(), 1);
            assert!(!schedule.complete(now, job.members[0].0, job.chunk, Bytes::new()));
            jobs += 1;
        }
        jobs
    };
    assert_eq!(run(&mut schedule, start), 2 * ASSURED_CHUNKS);
    let much_later = start + Duration::from_secs(1000);
    schedule.take(much_later, 0).unwrap();
    assert_eq!(run(&mut schedule, much_later), 1);
}
