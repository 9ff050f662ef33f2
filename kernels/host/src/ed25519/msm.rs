//! Multi-scalar multiplication by Pippenger's method, with signed digits.

use super::field::Field;
use super::formulas::Addend;
use super::windows::{self, ScalarBytes, Window};
use super::{Affine, Point};

/// Wider windows need more buckets than a core's cache holds.
const MAX_WIDTH: u32 = 15;

/// The scratch space of one MSM after another.
#[derive(Default)]
pub(super) struct Scratch {
    addends: Vec<Addend>,
    buckets: Buckets,
}

impl Scratch {
    /// The most memory that MSMs of up to this many points hold.
    pub(super) fn bytes(points: usize) -> usize {
        let buckets = windows::most_buckets(points, MAX_WIDTH);
        points * size_of::<Addend>() + buckets * size_of::<(Point, bool)>()
    }

    /// Σ scalars\[i\]·point(i).
    pub(super) fn msm(
        &mut self,
        f: impl Field,
        scalars: &[ScalarBytes],
        point: impl Fn(usize) -> Affine,
    ) -> Point {
        self.addends.clear();
        self.addends.reserve_exact(scalars.len());
        self.addends.extend((0..scalars.len()).map(|i| Addend::new(f, &point(i))));
        let bits = windows::signed_bits(scalars);
        let products = |buckets| 7 * scalars.len() + 12 * buckets;
        let mut total = Point::IDENTITY;
        for window in Window::cheapest(bits, MAX_WIDTH, products) {
            total.double_times(f, window.width());
            self.buckets.fill(f, window, &self.addends, scalars);
            self.buckets.add_weighted(f, &mut total);
        }
        total
    }
}

#[derive(Default)]
struct Buckets {
    sums: Vec<Point>,
    /// A bucket's first point is copied, which saves six products.
    filled: Vec<bool>,
}

impl Buckets {
    /// Sums into bucket k the points whose digit is ±(k + 1).
    #[inline(never)]
    fn fill(&mut self, f: impl Field, window: Window, points: &[Addend], scalars: &[ScalarBytes]) {
        self.sums.reserve_exact(window.max_digit().saturating_sub(self.sums.len()));
        self.sums.resize(window.max_digit(), Point::IDENTITY);
        self.filled.clear();
        self.filled.resize(window.max_digit(), false);
        for (point, scalar) in points.iter().zip(scalars) {
            let digit = window.digit(scalar);
            let Some(bucket) = (digit.unsigned_abs() as usize).checked_sub(1) else { continue };
            if std::mem::replace(&mut self.filled[bucket], true) {
                self.sums[bucket].add_signed(f, point, digit < 0);
            } else {
                self.sums[bucket] = point.to_point(f, digit < 0);
            }
        }
    }

    /// Adds k + 1 times bucket k, for every k, as a sum of running sums.
    fn add_weighted(&self, f: impl Field, total: &mut Point) {
        let mut running: Option<Point> = None;
        for (sum, &filled) in self.sums.iter().zip(&self.filled).rev() {
            match &mut running {
                Some(running) if filled => running.add_point(f, sum),
                None if filled => running = Some(*sum),
                _ => {}
            }
            if let Some(running) = &running {
                total.add_point(f, running);
            }
        }
    }
}
