// kernel.ll is this file after:
//   clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -gline-tables-only \
//     -fdebug-compilation-dir=. -fno-ident -Xclang -disable-llvm-passes -S -emit-llvm kernel.cl
kernel void swirl(global float2 *points, float twist) {
    float2 p = points[get_global_id(0)];
    float radius = pow(pow(p.x, 2.0f) + pow(p.y, 2.0f), 0.5f);
    float angle = twist * radius * exp2(-3.0f);
    points[get_global_id(0)] = pow(radius, 3.0f) * (float2)(cos(angle), sin(angle));
}
