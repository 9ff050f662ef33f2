//! The stand-in for cuBLAS computes what the manual says, and refuses what it forbids.

use hushmill_sim::Code;
use hushmill_sim::api::*;

use crate::device::*;

/// The arguments of `cublasGemmEx` that a test changes.
#[derive(Clone, Copy)]
struct Call {
    handle: usize,
    transposed: [i32; 2],
    mnk: [i32; 3],
    addresses: [u64; 3],
    leading: [i32; 3],
    types: [i32; 4],
}

impl Call {
    /// Four columns of `a` by two of `b`, each `depth` long and padded to `leading`.
    fn new(a: &[i8], b: &[i8], depth: i32, leading: i32) -> Self {
        let mut handle = 0;
        assert_eq!(cublasCreate_v2(Some(&mut handle)), CublasStatus::Success);
        Self {
            handle,
            transposed: [1, 0],
            mnk: [4, 2, depth],
            addresses: [upload(a), upload(b), allocate(256)],
            leading: [leading, leading, 4],
            types: [3, 3, 10, 72],
        }
    }

    fn run(self) -> CublasStatus {
        let Self { handle, transposed: [ta, tb], mnk: [m, n, k], .. } = self;
        let ([a, b, c], [lda, ldb, ldc]) = (self.addresses, self.leading);
        let ([at, bt, ct, compute], one, zero) = (self.types, Some(&1), Some(&0));
        cublasGemmEx(
            handle, ta, tb, m, n, k, one, a, at, lda, b, bt, ldb, zero, c, ct, ldc, compute, -1,
        )
    }
}

#[test]
fn a_product_is_column_major_and_runs_late_on_its_stream() {
    open(0);
    let padded = |column: [i8; 4]| [column, [99; 4]].concat();
    let a = [[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 1, 1], [-128, 0, 0, 127]].map(padded).concat();
    let b = [[1, 2, 3, 4], [-128, -2, 0, 127]].map(padded).concat();
    let (call, queue) = (Call::new(&a, &b, 4, 8), stream(NON_BLOCKING));
    assert_eq!(cublasSetStream_v2(call.handle, queue), CublasStatus::Success);
    assert_eq!(call.run(), CublasStatus::Success);
    assert_eq!(download::<u32>(call.addresses[2], 1), [PATTERN]);
    ok(cuStreamSynchronize(queue));
    assert_eq!(download::<i32>(call.addresses[2], 8), [1, 2, 10, 380, -128, -2, -3, 32_513]);
}

#[test]
fn each_rule_for_int8_is_enforced() {
    use CublasStatus::{InvalidValue, NotInitialized, NotSupported};
    type Mistake = fn(&mut Call);
    let mistakes: [(Mistake, CublasStatus); 16] = [
        (|call| call.transposed[0] = 0, NotSupported),
        (|call| call.transposed[1] = 1, NotSupported),
        (|call| call.addresses[0] += 2, NotSupported),
        (|call| call.addresses[1] += 1, NotSupported),
        (|call| call.addresses[2] += 2, NotSupported),
        (|call| call.leading[0] = 9, NotSupported),
        (|call| call.leading[1] = 10, NotSupported),
        (|call| call.leading[2] = 5, NotSupported),
        (|call| call.mnk[0] = 3, NotSupported),
        (|call| call.mnk[2] = 7, NotSupported),
        (|call| call.types[1] = 8, NotSupported),
        (|call| call.types[3] = 68, NotSupported),
        (|call| call.leading[0] = 4, InvalidValue),
        (|call| call.mnk[1] = -1, InvalidValue),
        (|call| call.mnk[1] = 9, InvalidValue),
        (|call| call.handle += 1_000_000, NotInitialized),
    ];
    open(0);
    let good = Call::new(&[1; 64], &[1; 64], 8, 8);
    assert_eq!(good.run(), CublasStatus::Success);
    for (index, (mistake, status)) in mistakes.into_iter().enumerate() {
        let mut call = good;
        mistake(&mut call);
        assert_eq!(call.run(), status, "mistake {index}");
    }
    open(0);
    assert_eq!(good.run(), NotInitialized, "another context is current");
}

#[test]
fn a_sum_beyond_32_bits_is_a_fault() {
    const DEPTH: i32 = 1 << 17;
    assert_explains(&["2147483648, beyond 32 bits"], || {
        open(0);
        let worst = vec![-128; 4 * DEPTH as usize];
        assert_eq!(Call::new(&worst, &worst, DEPTH - 4, DEPTH).run(), CublasStatus::Success);
        ok(cuCtxSynchronize());
        assert_eq!(Call::new(&worst, &worst, DEPTH, DEPTH).run(), CublasStatus::Success);
        assert_eq!(cuCtxSynchronize(), Code::LaunchFailed);
    });
}
