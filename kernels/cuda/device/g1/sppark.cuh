// sppark's MSM kernels, as device functions.
//
// Its own driver runs one MSM at a time on a card, from points on the host. Ours calls the same
// code from kernels that run many MSMs in a launch, on each worker's stream and resident points.
#pragma once

#include <cooperative_groups.h>

#include <util/exception.cuh>
#include <util/gpu_t.cuh>
#include <util/rusterror.h>

#include "g1/curve.cuh"
#include "g1/tuning.cuh"

#define SPPARK_DONT_INSTANTIATE_TEMPLATES
#define MSM_NSTREAMS 1024
#define DIGIT_BITS 10
// Additions loop over one product, which makes a tenth of the code.
#define LARGE_L1_CODE_CACHE 0

#pragma push_macro("__global__")
#pragma push_macro("__launch_bounds__")
#undef __global__
#undef __launch_bounds__
#define __global__ __device__ __forceinline__
#define __launch_bounds__(...)
#include <msm/pippenger.cuh>
#pragma pop_macro("__launch_bounds__")
#pragma pop_macro("__global__")

static_assert(MSM_NSTREAMS == g1::MOST_WORKERS);
static_assert(SORT_BLOCKDIM == g1::SORT_THREADS);
