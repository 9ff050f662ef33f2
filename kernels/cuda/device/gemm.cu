// The product Q·L modulo 2^32. src/gemm/launcher.rs launches these, and holds the same shapes.

#include "gemm/limbs.cuh"
#include "gemm/tensor.cuh"

using namespace gemm;

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_split(const uint32_t* queries, uint32_t rows, uint32_t batch, uint32_t pitch_words,
               uint32_t* limbs) {
    split(queries, rows, batch, pitch_words, limbs);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_join(const uint32_t* sums, uint32_t padded_width, uint32_t width, uint32_t* answers) {
    join(sums, padded_width, width, answers);
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) gemm_tensor_2(Product product) {
    multiply<1, 1>(product);
}

extern "C" __global__ void __launch_bounds__(THREADS) gemm_tensor_16(Product product) {
    multiply<8, 1>(product);
}

extern "C" __global__ void __launch_bounds__(THREADS) gemm_tensor_64(Product product) {
    multiply<8, 4>(product);
}
