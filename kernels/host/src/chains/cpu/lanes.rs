//! Keeps a fixed number of lanes busy with chains of any lengths.

use crate::chains::{Link, longest_first};

/// A link as the words that SHA-256 works on. A digest's words are the next message's.
pub(super) type Words = [u32; 8];

/// Repeats a block for each listed value, which is then a constant in it.
macro_rules! unrolled {
    (for $index:ident in [$($value:literal)*] $body:block) => {
        $({
            let $index: usize = $value;
            $body
        })*
    };
}
pub(super) use unrolled;

#[derive(Clone, Copy, Default)]
struct Lane {
    chain: usize,
    steps_left: u32,
}

/// Runs all lanes until a chain ends, and gives its lane to the longest chain that waits. `step`
/// advances from 1 to `LANES` values, each by the same number of hashes.
pub(super) fn advance<const LANES: usize>(
    links: &mut [Link],
    steps: &[u32],
    step: impl Fn(&mut [Words], u32),
) {
    let mut waiting = longest_first(steps).into_iter();
    let (mut lanes, mut values) = ([Lane::default(); LANES], [Words::default(); LANES]);
    let mut busy = 0;
    loop {
        for chain in waiting.by_ref().take(LANES - busy) {
            lanes[busy] = Lane { chain, steps_left: steps[chain] };
            values[busy] = bytemuck::cast::<_, Words>(links[chain]).map(u32::from_be);
            busy += 1;
        }
        let Some(run) = lanes[..busy].iter().map(|lane| lane.steps_left).min() else { return };
        step(&mut values[..busy], run);
        // From the last, so that the lane that fills a gap has been counted already.
        for lane in (0..busy).rev() {
            lanes[lane].steps_left -= run;
            if lanes[lane].steps_left == 0 {
                links[lanes[lane].chain] = bytemuck::cast(values[lane].map(u32::to_be));
                busy -= 1;
                (lanes[lane], values[lane]) = (lanes[busy], values[busy]);
            }
        }
    }
}
