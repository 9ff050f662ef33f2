// Checks points, and turns them into addends.
#pragma once

#include "ballots/batch.cuh"
#include "ballots/tuning.cuh"
#include "ed25519/encoding.cuh"

namespace ballots {

template <typename Encoded>
__device__ __forceinline__ void decode_into(const Batch& batch, uint32_t row, uint32_t slot,
                                            const Encoded& point) {
    ed25519::Addend addend;
    if (!ed25519::decode(point, addend)) {
        atomicOr(&batch.headers[row].has_bad_point, 1);
    }
    *batch.addend(row, slot) = addend;
}

// A thread for each of the first `slots` slots of each row.
template <typename Encoded>
__device__ __forceinline__ void decode_slot(const Batch& batch, uint32_t slots,
                                            const ed25519::Addend* bases) {
    const auto [row, slot] = Cell(thread_index(), slots);
    if (row >= batch.rows) {
        return;
    }
    if (slot < SLOT_PROOF) {
        *batch.addend(row, slot) = bases[slot];
        return;
    }
    const Encoded point =
        *reinterpret_cast<const Encoded*>(batch.encoded_point(row, slot - SLOT_PROOF));
    decode_into(batch, row, slot, point);
}

} // namespace ballots

extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    decode_uncompressed(const ballots::Batch batch, uint32_t slots, const ed25519::Addend* bases) {
    ballots::decode_slot<ed25519::Uncompressed>(batch, slots, bases);
}

extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    decode_compressed(const ballots::Batch batch, uint32_t slots, const ed25519::Addend* bases) {
    ballots::decode_slot<ed25519::Compressed>(batch, slots, bases);
}

// A thread for each point of a key, which the host has checked.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    decode_key(const ed25519::Uncompressed* points, uint32_t count, ed25519::Addend* addends) {
    if (thread_index() < count) {
        const ed25519::Uncompressed point = points[thread_index()];
        ed25519::decode(point, addends[thread_index()]);
    }
}
