/* Small kernels that are both HIP and OpenCL C. */
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define KERNEL(name, type) extern "C" __global__ void name(type *p)
#define pown(x, n) pow(x, n)
#else
#define KERNEL(name, type) kernel void name(global type *p)
#endif

KERNEL(pow_square, float) { p[0] = pow(p[0], 2.0f); }
KERNEL(pow_reciprocal, float) { p[0] = pow(p[0], -1.0f); }
KERNEL(pow_half, float) { p[0] = pow(p[0], 0.5f); }
KERNEL(pow_gamma, float) { p[0] = pow(p[0], 2.2f); }
KERNEL(pow_cube_by_integer, float) { p[0] = pown(p[0], 3); }
KERNEL(pow_fifth_double, double) { p[0] = pow(p[0], 5.0); }
KERNEL(constant_tanh, float) { p[0] = tanh(0.5f); }

KERNEL(sin_and_cos, float) {
    float x = p[0];
    p[0] = sin(x);
    p[1] = cos(x);
}

KERNEL(sin_and_cos_double, double) {
    double x = p[0];
    p[0] = sin(x);
    p[1] = cos(x);
}
