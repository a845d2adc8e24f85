kernel void halve(global float *values) {
  values[__builtin_amdgcn_workitem_id_x()] *= 0.5f;
}
