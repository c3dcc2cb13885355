// The arithmetic of sampling, on every back end. Probabilities are integers, so that no sum depends on its order.
#pragma once

#include "convert.h"
#include "jobs.h"

// The best item weighs 2^40, or less in a row so long that the sum could overflow.
enum { WEIGHT_BITS = 40 };

// One row's settings, clamped.
typedef struct {
    float halvings; // of the weight, for each unit that a logit is below the best
    float top_p, uniform;
    int32_t shift; // of the weights
    int64_t top_k; // 0: all
} sampling_t;

// A NaN gives `least`.
SHARED_INLINE float clamp_float(float value, float least, float most) {
    return value > least ? value < most ? value : most : least;
}

SHARED_INLINE sampling_t row_sampling(const sample_job_t *job, bool wide, int64_t row, int64_t length) {
    const float temperature =
        clamp_float(job->temperatures ? job->temperatures[row] : job->temperature, 0, 0x1p127F);
    const int64_t top_k = job->top_ks ? load_index(job->top_ks, wide, row) : job->top_k;
    sampling_t sampling = {(float)(1.4426950408889634 / (temperature > 0x1p-126F ? temperature : 0x1p-126F)),
                           clamp_float(job->top_ps ? job->top_ps[row] : job->top_p, 0, 1),
                           clamp_float(job->uniforms[row], 0, 0x1.fffffep-1F), 0,
                           top_k > 0 && top_k < length ? top_k : 0};
    while (length >> (63 - WEIGHT_BITS + sampling.shift)) sampling.shift++;
    if (temperature == 0 || sampling.top_p == 0) sampling.top_k = 1;
    return sampling;
}

// As unfused_multiply_add().
SHARED_INLINE float unfused_float_step(float a, float b, float c) {
#if defined(__CUDA_ARCH__)
    return __fadd_rn(__fmul_rn(a, b), c);
#else
#if defined(__clang__)
#pragma clang fp contract(off)
#endif
    return a * b + c;
#endif
}

// The polynomial is within 3e-7 of 2^-x on [0, 1). Logits of +inf share all the weight.
SHARED_INLINE uint64_t logit_weight(const sampling_t *sampling, float best, float logit) {
    const float distance = float_from_bits(choose_bits(logit == best, 0, float_to_bits(best - logit)));
    const uint32_t far = float_to_bits(WEIGHT_BITS + 1), scaled = float_to_bits(distance * sampling->halvings);
    const float halvings = float_from_bits(scaled < far ? scaled : far);
    const int32_t whole = (int32_t)halvings;
    const float x = halvings - (float)whole;
    const float one = 0x1p24F;
    float power = unfused_float_step(-0.000944903411F * one, x, 0.00920579769F * one);
    power = unfused_float_step(power, x, -0.0552973561F * one);
    power = unfused_float_step(power, x, 0.24018015F * one);
    power = unfused_float_step(power, x, -0.693143725F * one);
    power = unfused_float_step(power, x, one);
    return (uint64_t)(uint32_t)(int32_t)power << (WEIGHT_BITS - 24) >> (sampling->shift + whole);
}

// The weight that top-p must keep, at least 1. An f32 may be a rounding above the p that was meant, and 0.3 of ten
// equal items should be three.
SHARED_INLINE uint64_t nucleus_weight(const sampling_t *sampling, uint64_t total) {
    return (uint64_t)((double)sampling->top_p * (1 - 0x1p-23) * (double)total) + 1;
}

// The drawn item is the first at which the running sum of the kept weights is above this.
SHARED_INLINE uint64_t drawn_weight(const sampling_t *sampling, uint64_t total) {
    return (uint64_t)((double)sampling->uniform * (double)total);
}
