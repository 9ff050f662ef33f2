//! A worker's real allocations against what it declares.

use hushmill_kernels::Cpu;
use hushmill_kernels::ballots::BallotKernels;
use hushmill_kernels::ballots::suite::{Campaign, Shape};
use hushmill_kernels::ed25519::Encoding;

use crate::heap::peak_heap;

#[test]
fn a_worker_stays_within_its_declared_memory() {
    const BALLOTS: usize = 3;

    for (elements, encoding) in
        [(20, Encoding::Compressed), (8000, Encoding::Uncompressed), (4000, Encoding::Compressed)]
    {
        let mut campaign = Campaign::new(Shape { elements, encoding, ..Shape::USUAL });
        let ballots: [_; BALLOTS] = std::array::from_fn(|_| campaign.ballot());
        let points = ballots.each_ref().map(|ballot| ballot.points());
        let claims = ballots.each_ref().map(|ballot| Some(ballot.claim.clone()));
        let rows: [usize; BALLOTS] = std::array::from_fn(|row| row);
        for cpu in Cpu::lane_widths() {
            let key = cpu.ballot_key(&campaign.key).unwrap();
            let peak = peak_heap(|| {
                let mut worker = key.worker().unwrap();
                let mut batch = worker.load(&points).unwrap();
                assert_eq!(batch.check_own_equations(&claims).unwrap(), [true; BALLOTS]);
                batch.key_defects(&[&rows, &rows[..1]]).unwrap();
                batch.sum_groups(&[&rows], &mut |_, _| {}).unwrap();
            });
            let declared = key.worker_bytes(BALLOTS);
            assert!(peak <= declared, "{elements}: {peak} of {declared}");
        }
    }
}
