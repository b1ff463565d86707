#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "helpers.h"

#define ID __builtin_amdgcn_workitem_id_x()

__attribute__((noinline)) double halve(double x, long n) {
    return x / (double)(n % 1000003) + 0.3;
}

__attribute__((reqd_work_group_size(64, 2, 1))) kernel void reduce(global float *out, global const float *in, int n) {
    local float shared[128];
    shared[ID] = norm(in + ID, n);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    int moved = __builtin_amdgcn_update_dpp(0, as_int(shared[ID ^ 5]), 0x111, 15, 15, true);
    out[ID] = as_float(moved + __builtin_amdgcn_ds_swizzle(moved, 0x41f)) + norm(in, 3);
}

kernel void mixed(global half4 *h, global uchar4 *bytes, global double *d, global int *counter, global long *longs) {
    local long near[64];
    long *any = counter[3] ? (long *)near : (long *)longs;
    volatile private int spill[40];
    spill[counter[1]] = __atomic_fetch_add(counter, 3, __ATOMIC_ACQ_REL);
    h[ID] = h[ID + 1] * h[ID + 2].wzyx + (half)0.7f;
    h[ID + 64].x /= h[ID + 3].y;
    bytes[ID] = bytes[ID + 9].yxwz * bytes[ID + 1] >> (uchar)2;
    d[ID] = d[ID] > 2 ? halve(d[ID + 1], any[ID]) : spill[counter[2]];
    any[ID] = any[ID + 1] / any[2] + __builtin_amdgcn_s_getreg(0xf801);
}
