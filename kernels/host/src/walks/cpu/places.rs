//! Where a herd's legs stand, in the form that suits the instruction set.

use super::adder::Adder;
use crate::ed25519::field::Field;
#[cfg(target_arch = "x86_64")]
use crate::ed25519::lanes::{Chords, Lanes};
use crate::walks::{Origin, Stride};

pub(super) trait Places {
    /// Adds to each place the stride that its choice names.
    fn add(&mut self, strides: &[Stride], choices: &[u8]);

    /// The low limbs of the canonical x that the last addition left at this index.
    fn x_limbs(&self, index: usize) -> [u64; 3];

    /// Puts the last place where this one was.
    fn swap_remove(&mut self, index: usize);
}

/// One place at a time.
pub(super) struct Serial<F> {
    adder: Adder<F>,
    places: Vec<Origin>,
}

impl<F: Field> Serial<F> {
    pub(super) fn new(f: F, places: Vec<Origin>) -> Self {
        Self { adder: Adder::new(f), places }
    }
}

impl<F: Field> Places for Serial<F> {
    fn add(&mut self, strides: &[Stride], choices: &[u8]) {
        self.adder.add(&mut self.places, strides, choices);
    }

    fn x_limbs(&self, index: usize) -> [u64; 3] {
        let [low @ .., _] = self.places[index].x.0;
        low
    }

    fn swap_remove(&mut self, index: usize) {
        self.places.swap_remove(index);
    }
}

/// A place in each lane.
#[cfg(target_arch = "x86_64")]
pub(super) struct Vector<const N: usize, L: Lanes<N>, F> {
    f: F,
    chords: Chords<N, L>,
}

#[cfg(target_arch = "x86_64")]
impl<const N: usize, L: Lanes<N>, F: Field> Vector<N, L, F> {
    pub(super) fn new(l: L, f: F, places: &[Origin]) -> Self {
        Self { f, chords: Chords::new(l, bytemuck::cast_slice(places)) }
    }
}

#[cfg(target_arch = "x86_64")]
impl<const N: usize, L: Lanes<N>, F: Field> Places for Vector<N, L, F> {
    fn add(&mut self, strides: &[Stride], choices: &[u8]) {
        self.chords.add(self.f, bytemuck::cast_slice(strides), choices);
    }

    fn x_limbs(&self, index: usize) -> [u64; 3] {
        self.chords.x_limbs(index)
    }

    fn swap_remove(&mut self, index: usize) {
        self.chords.swap_remove(index);
    }
}
