//! The CPU back end: one blocking scheme, over each instruction set's dot products.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod blocking;
mod portable;

use bytemuck::{Pod, Zeroable};

use super::{GemmKernels, GemmWorker, Matrix, Operand, ResidentMatrix};
use crate::{Cpu, KernelError};

/// The rows in a step, which is a cache line of a column.
const STEP_ROWS: usize = 64;

/// The most queries in a pass. More are no faster, and their digits would leave the caches.
const MAX_BATCH: usize = 128;

/// One step of one column.
type Step = [i8; STEP_ROWS];

/// One step of one query, in the form that an instruction set multiplies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Digits([u32; STEP_ROWS]);

/// An instruction set. Holding one shows that the processor has it.
trait Dots: Copy {
    fn split(self, words: [u32; STEP_ROWS]) -> Digits;

    /// Each query times each column, over runs of one length. Sums wrap, which is exact modulo
    /// 2^32. The bytes that lie `ahead` of the columns are wanted next.
    fn dots<const QUERIES: usize, const COLUMNS: usize>(
        self,
        queries: [&[Digits]; QUERIES],
        columns: [&[Step]; COLUMNS],
        ahead: usize,
    ) -> [[u32; COLUMNS]; QUERIES];
}

impl GemmKernels for Cpu {
    fn gemm_matrix(&self, matrix: Matrix) -> Result<Box<dyn ResidentMatrix>, KernelError> {
        Ok(Box::new(matrix))
    }

    fn gemm_worker(&self) -> Result<Box<dyn GemmWorker>, KernelError> {
        Ok(Box::new(Worker { cpu: *self, digits: Vec::new() }))
    }
}

struct Worker {
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "there is no choice"))]
    cpu: Cpu,
    digits: Vec<Digits>,
}

impl GemmWorker for Worker {
    fn multiply(
        &mut self,
        matrix: Operand<'_>,
        queries: &[&[u8]],
        answers: &mut [&mut [u8]],
    ) -> Result<(), KernelError> {
        matrix.shape_for(queries, answers);
        answers.iter_mut().for_each(|answer| answer.fill(0));
        for (queries, answers) in queries.chunks(MAX_BATCH).zip(answers.chunks_mut(MAX_BATCH)) {
            self.pass(matrix.on_host(), queries, answers);
        }
        Ok(())
    }
}

impl Worker {
    fn pass(&mut self, matrix: &Matrix, queries: &[&[u8]], answers: &mut [&mut [u8]]) {
        let digits = &mut self.digits;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = avx2::Avx2::of(self.cpu) {
            return blocking::add_product(avx2, matrix, queries, answers, digits);
        }
        blocking::add_product(portable::Portable, matrix, queries, answers, digits);
    }
}

/// The length of all these runs.
#[inline(always)]
fn common_length(queries: &[&[Digits]], columns: &[&[Step]]) -> usize {
    let steps = columns[0].len();
    assert!(queries.iter().all(|query| query.len() == steps));
    assert!(columns.iter().all(|column| column.len() == steps));
    steps
}
