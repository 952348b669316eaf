#pragma once

/// Marks per-element mathematics that both back ends share.
#ifdef __CUDACC__
#define WAKELINE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define WAKELINE_HOST_DEVICE [[gnu::always_inline]] inline
#endif

/// Compiles a CPU loop once for each vector width. The loader picks the widest that the processor has.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WAKELINE_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define WAKELINE_VECTORISED
#endif
