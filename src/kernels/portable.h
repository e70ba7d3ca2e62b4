#pragma once

// A header that includes this one is C++, CUDA and OpenCL C at once. So it holds only plain structs, constants and
// functions, which it marks with these macros.
#ifdef __OPENCL_VERSION__

#define NMT_BEGIN_NAMESPACE(name)
#define NMT_END_NAMESPACE
#define NMT_CONSTANT constant
#define NMT_PORTABLE static
#define expf exp
#define log1pf log1p
#define sqrtf sqrt
#define fabsf fabs
#define fmaxf fmax

// A driver's tanh may stop just short of 1, which would let a saturated gate pass a gradient.
static float tanhf(float x) { return fabs(x) > 9.01F ? sign(x) : tanh(x); }

#else

#include <cmath>

// clang-format off
#define NMT_BEGIN_NAMESPACE(name) namespace name {
#define NMT_END_NAMESPACE }
// clang-format on
#define NMT_CONSTANT constexpr
#define NMT_PORTABLE NMT_HOST_DEVICE inline

#ifdef __CUDACC__
#define NMT_HOST_DEVICE __host__ __device__
#else
#define NMT_HOST_DEVICE
#endif

#endif
