// Loops, a call, a table and a switch: branches, relocations, padding and data.
__constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

__attribute__((noinline)) float scaled(float x) { return x * 2.5f + primes[(int)x & 7]; }

kernel void gather(global float *values, int count) {
  int lane = __builtin_amdgcn_workitem_id_x();
  for (int at = 0; at < count; at++)
    if (values[at] > 1) values[lane] += scaled(values[at]);
}

kernel void classify(global double *values, global int *kinds) {
  int lane = __builtin_amdgcn_workitem_id_x();
  switch (kinds[lane]) {
    case 1: values[lane] /= 3; break;
    case 4: values[lane] *= values[0]; break;
    default: kinds[lane] %= kinds[0];
  }
}
