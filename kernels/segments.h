// Segments as the kernels get them: checked on the host as far as it can see, and clamped as they are read.
#pragma once

#include "shared.h"

typedef struct {
    int64_t count;
    int64_t length, stride;  // of rows; count * stride + length does not overflow
    const void *begin, *end; // NULL for rows
    bool wide;               // the offsets are i64, not i32
} segments_t;

// Lies inside the items. An empty one has end == begin.
typedef struct {
    int64_t begin, end;
} span_t;

SHARED_INLINE span_t clamp_span(int64_t begin, int64_t end, int64_t items) {
    span_t span;
    span.begin = begin < 0 ? 0 : begin < items ? begin : items;
    span.end = end < span.begin ? span.begin : end < items ? end : items;
    return span;
}

SHARED_INLINE span_t segment_span(const segments_t *segments, int64_t s, int64_t items) {
    if (!segments->begin) return clamp_span(s * segments->stride, s * segments->stride + segments->length, items);
    return clamp_span(load_index(segments->begin, segments->wide, s), load_index(segments->end, segments->wide, s),
                      items);
}
