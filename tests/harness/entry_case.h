// A case for any entry point. What it wants is the answer of the CPU back end on one thread, to a plain call on
// arrays that lie apart. The primitives' own suites hold that answer against independent references.
#pragma once

#include "data.h"
#include "entry_points.h"

// A call of a chosen size, where it matters which kernels run.
typedef struct {
    const entry_point_t *entry;
    plan_options_t options;
    int64_t count;
    int64_t enough;         // if not 0, a device_count that still keeps the call's kernels busy
    int64_t segment_length; // about; 0: 20
    int64_t other;          // 0: half the count
    bool in_place;
    bool rows; // and not offsets
} call_shape_t;

typedef struct {
    const entry_point_t *entry;
    plan_options_t options; // completed by the case's counts
    arguments_t arguments;  // all but the plan and the call
    const void *wanted[MAX_ARRAYS];
    const call_shape_t *shape; // or NULL
} entry_case_t;

// From 0 to `most`; each order of magnitude is as likely as another.
int64_t up_to(int64_t most);

// Items, keys and values of 8 bytes each, and no flags.
plan_options_t plain_options(const entry_point_t *entry);

// Any that the entry point takes, and for which all back ends must give the same bits.
plan_options_t random_options(const entry_point_t *entry);

// Of `count` items, n exist. A plain case has all its arrays, none in place, and can be run any number of times.
entry_case_t varied_entry_case(const entry_point_t *entry, plan_options_t options, int64_t count, int64_t n);
entry_case_t plain_entry_case(const entry_point_t *entry, int64_t count);

// A plain case but for its shape. Integer keys of a sort are a mix of spreads.
entry_case_t shaped_entry_case(const call_shape_t *shape);

// In static memory, until the next call.
const char *shape_name(const call_shape_t *shape);

enum { MAX_SHAPES = 256 };

// Shapes that between them reach each of the sort's kernels, and each algorithm of the other primitives.
const call_shape_t *sort_shapes(int *count);
const call_shape_t *other_shapes(int *count);

// Neither fails the test, so any thread may call them.
hipc_status_t create_entry_plan(const entry_case_t *c, hipc_plan *out, hipc_context_t context, uint32_t plan_flags);
hipc_status_t run_entry(const entry_case_t *c, hipc_plan plan, const hipc_call_t *call);

// A call on that stream, with scratch full of POISON for a plan that has none of its own.
hipc_call_t lending_call(const entry_case_t *c, hipc_plan plan, void *stream);

void expect_entry_results(const entry_case_t *c);
void expect_entry_untouched(const entry_case_t *c);
