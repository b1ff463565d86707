static inline __attribute__((always_inline)) float square(float x) {
    return x * x;
}

static inline __attribute__((always_inline)) float norm(global const float *values, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += square(values[i * 7]) / square(values[i] + 1.5f);
    return __builtin_sqrtf(sum);
}
