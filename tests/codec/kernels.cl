// Kernels that make a compiler use many kinds of instruction. They compute nothing useful.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ID __builtin_amdgcn_workitem_id_x()

#define ARITHMETIC(T)                                                            \
  kernel void arithmetic_##T(global T *out, constant T *in, T scale, int count) { \
    T sum = out[ID];                                                             \
    for (int i = 0; i < count; i++)                                              \
      sum = sum > in[i] ? sum / in[i + ID] + scale : sum * (T)37 - in[3 * i];    \
    out[ID] = sum;                                                               \
  }
ARITHMETIC(uchar) ARITHMETIC(short) ARITHMETIC(int) ARITHMETIC(ulong)
ARITHMETIC(half) ARITHMETIC(float) ARITHMETIC(double)
ARITHMETIC(half4) ARITHMETIC(short2) ARITHMETIC(float4)

kernel void memories(global int *counts, global float *values, int pick) {
  local float shared[256];
  volatile int spilled[40];
  for (int i = 0; i < 40; i++) spilled[i] = counts[i];
  shared[ID] = __builtin_sqrtf(values[ID]) + __builtin_amdgcn_sinf(values[pick]);
  __builtin_amdgcn_s_barrier();
  int moved = __builtin_amdgcn_update_dpp(0, spilled[pick], 0x111, 15, 15, true);
  moved += __builtin_amdgcn_ds_swizzle(moved, 0x41f) + __builtin_amdgcn_readfirstlane(moved);
  int before = __opencl_atomic_fetch_add((global atomic_int *)counts + ID, moved, __ATOMIC_SEQ_CST, __OPENCL_MEMORY_SCOPE_DEVICE);
  values[before] = shared[ID ^ 1] * (float)((double)before * 0.1);
}

kernel void matrices(global float *out, global half *in) {
#if defined(__gfx942__) || defined(__gfx950__)
  float4 sum = __builtin_amdgcn_mfma_f32_16x16x16f16(*(global half4 *)in, ((global half4 *)in)[ID], (float4)0, 0, 0, 0);
  ((global float4 *)out)[ID] = sum;
#elif defined(__gfx1100__)
  half16 tile = ((global half16 *)in)[ID];
  ((global float8 *)out)[ID] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(tile, tile, (float8)0);
#elif defined(__gfx1200__)
  half8 tile = ((global half8 *)in)[ID];
  ((global float8 *)out)[ID] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(tile, tile, (float8)0);
#else
  half16 tile = ((global half16 *)in)[ID];
  ((global float8 *)out)[ID] = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, tile, 0, tile, 0, (float8)0, 0, 0);
#endif
}
