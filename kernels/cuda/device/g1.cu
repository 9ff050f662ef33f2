// BLS12-381's G1: checking points, and sppark's MSM. src/g1 drives these kernels.

// A fatbin has no host code, and sppark's would need blst's headers.
#ifdef __CUDA_ARCH__
#include "g1/decode.cuh"
#include "g1/msm.cuh"
#endif
