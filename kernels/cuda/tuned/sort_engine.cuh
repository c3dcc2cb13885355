// One way to sort. radix_sort.cu gives each call to the first engine that takes it, and the rest to a general sort.
#pragma once

#include "launch.cuh"

namespace hipc {

struct SortEngine {
    // Whether it is the fastest for this plan's types and options on this device, at this count. The counts that it
    // wins for one plan and form must be one unbroken range.
    bool (*wins)(const spec_t &spec, form_t form, i64 count);
    // Whether it can work on these arrays; nullptr if it can on any.
    bool (*takes)(const spec_t &spec, const radix_sort_job_t &job);
    // prepare and scratch_bytes are called for every plan: they do nothing, and give 0, where it never wins.
    // scratch_bytes covers the counts that it wins up to the one given. There is no state.
    primitive_t primitive;
};

extern const SortEngine counting_sort, small_sort, segmented_sort, large_sort;

} // namespace hipc
