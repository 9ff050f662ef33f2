// Each ciphertext's keyed BLAKE3 digest, and the challenges that it expands to.
#pragma once

#include "ballots/batch.cuh"
#include "ballots/decode.cuh"
#include "ballots/tuning.cuh"

namespace ballots {

__device__ __forceinline__ ed25519::Uncompressed as_point(const blake3::Block& block) {
    ed25519::Uncompressed point;
#pragma unroll
    for (int i = 0; i < ed25519::LIMBS; i++) {
        point.x.limb[i] = block.half[0].word[i];
        point.y.limb[i] = block.half[1].word[i];
    }
    return point;
}

} // namespace ballots

// A thread for each of the `chunks` chunks of each ciphertext, whose length is a multiple of 32.
//
// An uncompressed point is exactly a block, so it is decoded here too: the ciphertext is read once,
// and the check's multiplies overlap the hash's additions.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    hash_chunks(const ballots::Batch batch, uint32_t chunks, blake3::Words* chains) {
    using namespace blake3;
    const auto [row, chunk] = Cell(thread_index(), chunks);
    if (row >= batch.rows) {
        return;
    }
    const uint32_t offset = chunk * CHUNK_BYTES;
    const uint32_t length = min(CHUNK_BYTES, (batch.elements + 1) * batch.point_bytes - offset);
    const uint8_t* const bytes = batch.encoded_point(row, batch.proof_points) + offset;
    const uint32_t last_flags = chunks == 1 ? CHUNK_END | ROOT : CHUNK_END;

    Words chain = batch.headers[row].context;
#pragma unroll 1
    for (uint32_t done = 0; done < length; done += BLOCK_BYTES) {
        const uint32_t block_length = min(BLOCK_BYTES, length - done);
        const Words* const halves = reinterpret_cast<const Words*>(bytes + done);
        Block block = {halves[0], {}};
        if (block_length == BLOCK_BYTES) {
            block.half[1] = halves[1];
        }
        const uint32_t flags = KEYED_HASH | (done == 0 ? CHUNK_START : 0) |
                               (done + block_length == length ? last_flags : 0);
        chain = compress(chain, block, chunk, block_length, flags).half[0];

        if (batch.point_bytes == BLOCK_BYTES) {
            const uint32_t index = batch.proof_points + (offset + done) / BLOCK_BYTES;
            ballots::decode_into(batch, row, ballots::SLOT_PROOF + index, ballots::as_point(block));
        }
    }
    chains[thread_index()] = chain;
}

// A block for each row joins its chunks in place. Pairing neighbours level by level, and passing
// an odd one up as it is, gives BLAKE3's tree, whose left subtrees are full.
extern "C" __global__ void __launch_bounds__(TREE_THREADS)
    hash_tree(const ballots::Batch batch, uint32_t chunks, blake3::Words* chains) {
    using namespace blake3;
    ballots::RowHeader& header = batch.headers[blockIdx.x];
    const Words key = header.context;
    Words* const nodes = chains + size_t{blockIdx.x} * chunks;

#pragma unroll 1
    for (uint32_t span = 1; span < chunks; span *= 2) {
        const uint32_t flags = KEYED_HASH | PARENT | (2 * span >= chunks ? ROOT : 0);
#pragma unroll 1
        for (uint32_t left = 2 * span * threadIdx.x; left + span < chunks;
             left += 2 * span * blockDim.x) {
            const Block children = {nodes[left], nodes[left + span]};
            nodes[left] = compress(key, children, 0, BLOCK_BYTES, flags).half[0];
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        header.digest = nodes[0];
    }
}

// A thread for each of the `blocks` output blocks of each row. The label is padded with zeros.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    expand_challenges(const ballots::Batch batch, uint32_t blocks, const blake3::Block label,
                      uint32_t label_bytes) {
    using namespace blake3;
    const auto [row, block] = Cell(thread_index(), blocks);
    if (row >= batch.rows) {
        return;
    }
    const Block output = compress(batch.headers[row].digest, label, block, label_bytes,
                                  KEYED_HASH | CHUNK_START | CHUNK_END | ROOT);

    const uint32_t per_block = 16 / batch.challenge_words;
    const uint32_t top_mask = 0xffffffff >> (32 * batch.challenge_words - batch.challenge_bits);
    const uint32_t end = min((block + 1) * per_block, batch.elements);
    uint32_t* const planes = batch.challenges_of(row);

    // Walking the output in order keeps it in registers.
    uint32_t element = block * per_block;
    uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 16; i++) {
        const bool is_top = word + 1 == batch.challenge_words;
        if (element < end) {
            planes[word * batch.elements + element] = is_top ? output[i] & top_mask : output[i];
        }
        element += is_top;
        word = is_top ? 0 : word + 1;
    }
}
