// SHA-256 chains, one to a thread. src/chains/launch.rs launches this.

#include "chains/sha256.cuh"
#include "chains/tuning.cuh"
#include "common/grid.cuh"

// The chains come by falling length. So the threads of a warp end together, and the blocks that
// start last are the shortest.
extern "C" __global__ void __launch_bounds__(CHAIN_THREADS, CHAIN_BLOCKS_PER_SM)
    advance_chains(sha256::Words* links, const uint32_t* steps, uint32_t count) {
    const uint32_t chain = thread_index();
    if (chain >= count) {
        return;
    }
    sha256::Words link = sha256::swap_bytes(links[chain]);
#pragma unroll 1
    for (uint32_t left = steps[chain]; left > 0; left--) {
        link = sha256::hash(link);
    }
    links[chain] = sha256::swap_bytes(link);
}
