// On Hopper, hipc's kernels are placed while the kernel before them still runs. Here that kernel admits them at
// once, and writes their inputs only later.
#include "harness/graph.h"
#include "harness/kernels.h"

enum { LATE_BYTES = 1 << 16, COPYING_THREADS = 256 };

typedef struct {
    void *to;
    const void *from;
    uint64_t bytes;
} copy_t;

// Block b makes copy b, after 300 microseconds.
static const char late_writer_ptx[] =
    ".version 7.8\n.target sm_90\n.address_size 64\n"
    ".entry kernel(.param .u64 copies) {\n"
    "  .reg .u64 own, to, from, bytes, at, address, now, deadline; .reg .u32 word; .reg .pred p;\n"
    "  griddepcontrol.launch_dependents;\n"
    "  mov.u64 deadline, %globaltimer; add.u64 deadline, deadline, 300000;\n"
    "dawdle:\n"
    "  mov.u64 now, %globaltimer; setp.lt.u64 p, now, deadline; @p bra dawdle;\n"
    "  ld.param.u64 own, [copies]; mov.u32 word, %ctaid.x; mad.wide.u32 own, word, 24, own;\n"
    "  ld.u64 to, [own]; ld.u64 from, [own + 8]; ld.u64 bytes, [own + 16];\n"
    "  mov.u32 word, %tid.x; cvt.u64.u32 at, word;\n"
    "next:\n"
    "  setp.ge.u64 p, at, bytes; @p ret;\n"
    "  add.u64 address, from, at; ld.u8 word, [address];\n"
    "  add.u64 address, to, at; st.u8 [address], word;\n"
    "  add.u64 at, at, 256; bra next;\n"
    "}";

// It does not wait for the kernel before it, so it ends first.
static const char bystander_ptx[] = ".version 7.8\n.target sm_90\n.address_size 64\n"
                                    ".entry kernel() { griddepcontrol.launch_dependents; }";

static void *load_late_writer(void) {
    enum { CAPABILITY_MAJOR = 75 };
    require_cuda("an early launch");
    int device = 0, major = 0;
    cuda_call("cuCtxGetDevice", &device, 0, 0);
    cuda_call("cuDeviceGetAttribute", &major, CAPABILITY_MAJOR, (uintptr_t)device);
    if (major < 9 || !(target->features & FEATURE_HOPPER)) skip_because("only Hopper and later launch early");
    return cuda_compile(late_writer_ptx);
}

// Zeroes the start of an array, and returns the copy that mends it.
static copy_t withhold(void *array, size_t bytes) {
    bytes = bytes < LATE_BYTES ? bytes : LATE_BYTES;
    void *const saved = device_raw(bytes + 1);
    expect_ok(hipc_copy(target->context, saved, array, bytes));
    expect_ok(hipc_copy(target->context, array, host_array((int64_t)bytes, 1), bytes));
    return (copy_t){array, saved, bytes};
}

// With a bystander between the writer and the call, the call also lends its scratch.
static void run_behind(void *writer, void *bystander, void *stream, const call_shape_t *shape) {
    case_begin_plain("%s", shape_name(shape));
    const entry_case_t c = shaped_entry_case(shape);
    hipc_plan plan = case_keep_plan(
        create_entry_plan(&c, case_new_plan(), target->context, bystander ? HIPC_PLAN_CALLER_SCRATCH : 0));
    const hipc_call_t call =
        bystander ? lending_call(&c, plan, stream) : (hipc_call_t){sizeof call, stream, .flags = HIPC_CALL_STREAM};
    copy_t copies[MAX_ARRAYS] = {0};
    for (int i = 0; c.entry->arrays[i].name; i++) {
        if (c.entry->arrays[i].use & USE_OUT || !c.arguments.arrays[i]) continue;
        const int64_t length = array_length(c.entry, i, &c.options, &c.arguments);
        copies[i] = withhold(c.arguments.arrays[i], (size_t)length * array_item_bytes(c.entry, i, &c.options));
    }
    const void *table = device_input(copies, MAX_ARRAYS, sizeof *copies);
    expect_ok(hipc_context_synchronize(target->context));

    cuda_launch(writer, MAX_ARRAYS, COPYING_THREADS, 0, stream, &table);
    if (bystander) cuda_launch_early(bystander, stream);
    expect_ok(run_entry(&c, plan, &call));
    cuda_stream_wait(stream);
    expect_entry_results(&c);
    case_end();
}

static void calls_wait_for_their_inputs(void **state) {
    (void)state;
    void *const writer = load_late_writer(), *const stream = cuda_stream_create();
    int sorts = 0, others = 0;
    const call_shape_t *const sort = sort_shapes(&sorts), *const other = other_shapes(&others);
    for (int i = 0; i < sorts; i++)
        if (!sort[i].enough && !sort[i].in_place) run_behind(writer, NULL, stream, &sort[i]);
    for (int i = 0; i < others; i++) run_behind(writer, NULL, stream, &other[i]);
    cuda_stream_destroy(stream);
}

// Calls that share a plan or a stream's state rely on this: a kernel waits for all before it, not only the last.
static void calls_wait_past_a_kernel_that_does_not(void **state) {
    (void)state;
    void *const writer = load_late_writer(), *const stream = cuda_stream_create();
    void *const bystander = cuda_compile(bystander_ptx);
    int count = 0;
    const call_shape_t *const shapes = other_shapes(&count);
    for (int i = 0; i < count; i++) run_behind(writer, bystander, stream, &shapes[i]);
    cuda_stream_destroy(stream);
}

SUITE(early_launch, cmocka_unit_test(calls_wait_for_their_inputs),
      cmocka_unit_test(calls_wait_past_a_kernel_that_does_not))
