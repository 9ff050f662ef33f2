use hushmill_kernels::g1::{G1Kernels, suite};
use hushmill_kernels::{Cpu, Reference};

#[test]
fn the_reference_passes_the_suite() {
    let worker = &mut *Reference.g1().unwrap().worker().unwrap();
    suite::encodings(worker);
    suite::edge_values(worker, 1);
    suite::sizes(worker, &[(3, 255)]);
}

#[test]
fn the_cpu_passes_the_suite() {
    let worker = &mut *Cpu::detect().g1().unwrap().worker().unwrap();
    suite::encodings(worker);
    for padding in [0, 40] {
        suite::edge_values(worker, padding);
    }
    for bits in [127, 128, 256] {
        suite::sizes(worker, &[0, 1, 2, 31, 32, 33, 700].map(|terms| (terms, bits)));
    }
}

#[test]
fn parts_of_small_order_cannot_hide_each_other_in_a_batch() {
    let worker = &mut *Cpu::detect().g1().unwrap().worker().unwrap();
    // With hundreds of bad points, many share a bucket and cancel there.
    for (seed, (count, bad)) in
        [(383, 2), (384, 1), (900, 0), (900, 2), (1500, 400), (500, 500)].into_iter().enumerate()
    {
        suite::hidden_torsion(worker, count, bad, seed as u64);
    }
}
