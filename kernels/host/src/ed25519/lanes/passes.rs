//! How an MSM's windows are dealt to the lanes.
//!
//! A *pass* takes every point through one window in each lane. The best number of windows is seldom
//! a multiple of the lanes, so one pass may have fewer, and share each among several lanes.

use crate::ed25519::windows::Window;

/// What the steps take, in field products, with their loads and transposes.
const ADDITION: usize = 10;
const GATHERED_ADDITION: usize = 11;
const BUCKET: usize = 21;

/// Highest window first.
pub(super) struct Pass<const N: usize> {
    /// Neighbouring lanes have the same window if there are several `parts`.
    pub(super) windows: [Window; N],
    /// The lanes that share a window, each with a part of the points. It is a power of two.
    pub(super) parts: usize,
}

/// `whole` passes have a window for each lane, and cover `bits` with widths that differ by at most
/// one. Below them is a pass of `shared` windows, if there are any.
#[derive(Clone, Copy)]
struct Plan {
    bits: u32,
    whole: u32,
    shared: u32,
    shared_width: u32,
}

impl Plan {
    fn cost(self, lanes: u32, points: usize) -> usize {
        let (width, wider) = (self.bits / (self.whole * lanes), self.bits % (self.whole * lanes));
        // A pass weighs as many buckets as its widest window has.
        let buckets = ((self.whole + wider.div_ceil(lanes)) as usize) << (width - 1);
        let whole = self.whole as usize * points * ADDITION + buckets * BUCKET;
        if self.shared == 0 {
            return whole;
        }
        let steps = points.div_ceil((lanes / self.shared) as usize);
        whole + steps * GATHERED_ADDITION + (BUCKET << (self.shared_width - 1))
    }
}

/// The cheapest passes over at least `N` bits, highest first.
pub(super) fn cheapest<const N: usize>(points: usize, bits: u32, max_width: u32) -> Vec<Pass<N>> {
    let lanes = N as u32;
    let counts = (0..N.ilog2()).map(|power| 1 << power);
    let shared = counts.flat_map(|count| (1..=max_width).map(move |width| (count, width)));
    let plans = [(0, 0)].into_iter().chain(shared).flat_map(|(shared, shared_width)| {
        let bits = bits.saturating_sub(shared * shared_width);
        let wholes = bits.div_ceil(lanes * max_width).max(1)..=bits / lanes;
        wholes.map(move |whole| Plan { bits, whole, shared, shared_width })
    });
    let plan = plans.min_by_key(|plan| plan.cost(lanes, points)).expect("one pass fits");

    let (count, mut end) = (plan.whole * lanes, bits);
    let mut next_window = |width| {
        end -= width;
        Window::new(end, width)
    };
    let mut passes = Vec::with_capacity(plan.whole as usize + 1);
    for first in (0..count).step_by(N) {
        let width = |lane| plan.bits / count + u32::from(first + lane < plan.bits % count);
        let windows = std::array::from_fn(|lane| next_window(width(lane as u32)));
        passes.push(Pass { windows, parts: 1 });
    }
    if let Some(parts) = N.checked_div(plan.shared as usize) {
        let distinct: Vec<_> = (0..plan.shared).map(|_| next_window(plan.shared_width)).collect();
        passes.push(Pass { windows: std::array::from_fn(|lane| distinct[lane / parts]), parts });
    }
    passes
}
