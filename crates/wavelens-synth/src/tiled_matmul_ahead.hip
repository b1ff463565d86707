// Invented for the wavelens demo. The trace beside it is simulated; this file was never compiled.
#include "tiles.hpp"

__global__ void tiled_matmul(const _Float16* A, const _Float16* B, float* C, int n) {
    __shared__ Tile tile_a, tile_b;
    const int row = blockIdx.x * 64 + threadIdx.x / 8;
    const int column = threadIdx.x % 8 * 8;
    float4 sum[4] = {};

    half8 a0 = load(A, row, column, n), a1 = load(A, row + 32, column, n);
    half8 b0 = load(B, column, row, n), b1 = load(B, column, row + 32, n);
    for (int k = 0; k < n; k += 64) {
        tile_a.upper(threadIdx.x) = a0, tile_a.lower(threadIdx.x) = a1;
        tile_b.upper(threadIdx.x) = b0, tile_b.lower(threadIdx.x) = b1;
        __syncthreads(); // tiles are whole

        const int next = min(k + 64, n - 64) + column;
        a0 = load(A, row, next, n), a1 = load(A, row + 32, next, n);
        b0 = load(B, next, row, n), b1 = load(B, next, row + 32, n);
        for (int step = 0; step < 4; ++step) {
            half8 a = tile_a.fragment(step);
            half8 b = tile_b.fragment(step), next_b = tile_b.fragment(step + 4);
            mfma(sum, a, b, next_b);
        }
        __syncthreads(); // tiles are free
    }

    for (int part = 0; part < 4; ++part)
        element(C, row, column + 4 * part, n) = sum[part];
} // tiled_matmul
