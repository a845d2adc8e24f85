// No kernel calls these.
__device__ float ratio(float above, float below) { return above / below; }
__device__ int32_t twice(int32_t x) { return x + x; }
