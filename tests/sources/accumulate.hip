// Adds to a total through a buffer descriptor, by a name that LLVM has retired.
typedef int descriptor __attribute__((ext_vector_type(4)));

__device__ float add_to_buffer(float, descriptor, int, int, bool) __asm("llvm.amdgcn.buffer.atomic.fadd.f32");

__global__ void accumulate(descriptor total, const float *terms) {
  add_to_buffer(terms[__builtin_amdgcn_workitem_id_x()], total, 0, 0, false);
}
