// The shape of the chain kernel. src/chains/launch.rs reads these.
#pragma once

#include <cstdint>

constexpr uint32_t CHAIN_THREADS = 256;

// This leaves a thread 64 registers, and gives each scheduler eight warps to choose from.
constexpr uint32_t CHAIN_BLOCKS_PER_SM = 4;
