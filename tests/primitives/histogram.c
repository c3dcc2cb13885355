#include "mask.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef __int128 int128_t;

enum { CHANNELS = 4, SEEN = 16381 };

// Bounds and edges are long doubles, which hold those of every bound type exactly.
typedef struct {
    int64_t bins; // 0: skipped
    long double lower, upper;
    const long double *edges; // NULL: even bins
} channel_t;

typedef struct {
    hipc_dtype_t type, bounds;
    bool closed;
    int32_t channels;
    int64_t row_length, row_stride;
    channel_t channel[CHANNELS];
} setup_t;

// ---- The reference ----

static double even_edge(const channel_t *channel, int64_t i) {
    const double upper = (double)channel->upper, bins = (double)channel->bins;
    const double scale = isinf(upper - (double)channel->lower) ? 2 : 1;
    const double lower = (double)channel->lower / scale, width = upper / scale - lower;
    const volatile double distance = width / bins == 0 ? (double)i / bins * width : (double)i * (width / bins);
    return i == channel->bins ? upper : fmin((lower + distance) * scale, upper);
}

static long double edge_of(const channel_t *channel, int64_t i) {
    return channel->edges ? channel->edges[i] : even_edge(channel, i);
}

// -1 for none.
static int64_t reference_bin(const setup_t *setup, const channel_t *channel, long double sample) {
    if (setup->bounds == HIPC_F64) sample = (double)sample;
    if (setup->closed && sample == channel->upper) return channel->bins - 1;
    if (!(sample >= channel->lower && sample < channel->upper)) return -1;
    if (setup->bounds != HIPC_F64 && !channel->edges) {
        const int128_t lower = (int128_t)channel->lower;
        return (int64_t)(((int128_t)sample - lower) * channel->bins / ((int128_t)channel->upper - lower));
    }
    int64_t low = 0, high = channel->bins;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(edge_of(channel, middle) <= sample ? &low : &high) = middle;
    }
    return low;
}

static int64_t sample_index(const setup_t *setup, int64_t pixel, int c) {
    if (!setup->row_length) return pixel * setup->channels + c;
    return pixel / setup->row_length * setup->row_stride + pixel % setup->row_length * setup->channels + c;
}

static int64_t extent(const setup_t *setup, int64_t pixels) {
    return pixels ? sample_index(setup, pixels - 1, setup->channels) : 0;
}

static void expect_channel(const setup_t *setup, int c, const void *samples, int64_t n, const uint8_t *keeps,
                           const void *counts, size_t counter_bytes) {
    const channel_t *const channel = &setup->channel[c];
    void *const wanted = host_array(channel->bins, counter_bytes);
    // Long inputs repeat their samples, and the reference is slow.
    struct {
        uint64_t bits;
        int64_t bin;
        bool known;
    } *const seen = host_array(SEEN, sizeof *seen);
    const size_t bytes = hipc_dtype_bytes(setup->type);
    for (int64_t i = 0; i < n; i++) {
        const int64_t at = sample_index(setup, i, c);
        const uint64_t bits = get_bits(samples, bytes, at), slot = bits % SEEN;
        if (!seen[slot].known || seen[slot].bits != bits)
            seen[slot].bin = reference_bin(setup, channel, get_value(setup->type, samples, at));
        seen[slot].bits = bits;
        seen[slot].known = true;
        const int64_t bin = seen[slot].bin;
        if (bin >= 0 && (!keeps || keeps[i]))
            set_bits(wanted, counter_bytes, bin, get_bits(wanted, counter_bytes, bin) + 1);
    }
    expect_items(counts, wanted, channel->bins, "counts");
}

// ---- Running a case ----

static const void *edges_on_device(hipc_dtype_t bounds, const channel_t *channel) {
    uint64_t *const edges = host_array(channel->bins + 1, sizeof *edges);
    for (int64_t i = 0; i <= channel->bins; i++) set_value(bounds, edges, i, channel->edges[i]);
    return device_input(edges, channel->bins + 1, sizeof *edges);
}

static void run_and_check(const setup_t *setup, const void *samples, int64_t n, int64_t count) {
    const hipc_dtype_t counter_type = HIPC_I32 + (hipc_dtype_t)random_below(4);
    const size_t counter_bytes = hipc_dtype_bytes(counter_type);
    void *counts[CHANNELS] = {NULL};
    const void *edges[CHANNELS] = {NULL};
    uint64_t lower[CHANNELS] = {0}, upper[CHANNELS] = {0};
    int64_t bins[CHANNELS] = {0}, max_bins = 1;
    bool given = false;
    for (int c = 0; c < setup->channels; c++) {
        const channel_t *const channel = &setup->channel[c];
        bins[c] = channel->bins;
        if (!bins[c]) continue;
        if (bins[c] > max_bins) max_bins = bins[c];
        counts[c] = device_output(bins[c], counter_bytes);
        set_value(setup->bounds, lower, c, channel->lower);
        set_value(setup->bounds, upper, c, channel->upper);
        given = channel->edges;
        if (given) edges[c] = edges_on_device(setup->bounds, channel);
    }
    const void *const in = device_input(samples, extent(setup, count), hipc_dtype_bytes(setup->type));
    hipc_plan plan = CASE_PLAN(histogram, .max_items = count, .max_bins = random_below(2) ? max_bins : INT32_MAX,
                               .type = setup->type, .bound_type = setup->bounds, .counter_type = counter_type,
                               .channels = setup->channels, .flags = setup->closed ? HIPC_HISTOGRAM_CLOSED : 0);
    const int64_t length = setup->row_length, stride = setup->row_stride;
    if (setup->channels == 1 && !length && bins[0])
        CASE_RUN(plan, count,
                 given ? hipc_histogram_edges(plan, in, counts[0], count, bins[0], edges[0], call)
                       : hipc_histogram_even(plan, in, counts[0], count, bins[0], lower, upper, call));
    else if (given)
        CASE_RUN(plan, count,
                 hipc_histogram_edges_channels(plan, in, counts, count, length, stride, bins, edges, call));
    else
        CASE_RUN(plan, count,
                 hipc_histogram_even_channels(plan, in, counts, count, length, stride, bins, lower, upper, call));
    for (int c = 0; c < setup->channels; c++)
        if (bins[c]) expect_channel(setup, c, samples, n, NULL, counts[c], counter_bytes);
    if (setup->channels > 1 || length || !bins[0] || random_below(3)) return;

    const test_mask_t mask = random_mask(random_below(2) ? MASK_BYTES : MASK_BITS, count);
    CASE_RUN(
        plan, count,
        given ? hipc_histogram_edges(plan, in, counts[0], count, bins[0], edges[0], masked_call(call, &mask, NULL))
              : hipc_histogram_even(plan, in, counts[0], count, bins[0], lower, upper,
                                    masked_call(call, &mask, NULL)));
    expect_channel(setup, 0, samples, n, mask.keeps, counts[0], counter_bytes);
}

// ---- Inputs ----

static long double random_fraction(void) { return (long double)random_bits() * 0x1p-64L; }

static long double least_of(hipc_dtype_t type) {
    return is_signed_integer(type) ? -ldexpl(1, 8 * (int)hipc_dtype_bytes(type) - 1) : 0;
}

static long double greatest_of(hipc_dtype_t type) {
    return type == HIPC_BOOL ? 1 : least_of(type) + (ldexpl(1, 8 * (int)hipc_dtype_bytes(type)) - 1);
}

// The nearest that a type's integers come to a value; floats round by themselves.
static long double within(hipc_dtype_t type, long double value) {
    return is_float(type) ? value : fminl(fmaxl(floorl(value), least_of(type)), greatest_of(type));
}

// Samples on the edges and one step of their type to each side, among ones between the edges and the type's
// corners.
static void *samples_for(const setup_t *setup, int64_t pixels) {
    enum { DISTINCT = 2003 };
    const size_t bytes = hipc_dtype_bytes(setup->type);
    void *const samples =
        random_items(setup->type, extent(setup, pixels), pixels > 100000 ? SHAPE_EQUAL : SHAPE_SPECIAL);
    for (int c = 0; c < setup->channels; c++) {
        const channel_t *const channel = &setup->channel[c];
        for (int64_t i = 0; i < pixels && channel->bins; i++) {
            const int64_t at = sample_index(setup, i, c);
            if (i >= DISTINCT) {
                const int64_t from = sample_index(setup, (int64_t)((random_bits() >> 32) * DISTINCT >> 32), c);
                set_bits(samples, bytes, at, get_bits(samples, bytes, from));
            } else if (i % 8 != 7) {
                const int64_t edge = i % 16 == 1   ? channel->bins
                                     : i % 16 == 2 ? 0
                                                   : random_below(channel->bins + 1);
                const long double part = i % 4 == 0 ? random_fraction() : (long double)edge / channel->bins;
                const bool listed = i % 4 && (channel->edges || setup->bounds == HIPC_F64);
                const long double between = channel->lower * (1 - part) + channel->upper * part;
                const long double value = listed || isnan(between) ? edge_of(channel, edge) : between;
                set_value(setup->type, samples, at, within(setup->type, value));
                set_bits(samples, bytes, at, get_bits(samples, bytes, at) + random_below(3) - 1);
            }
        }
    }
    return samples;
}

static hipc_dtype_t integer_bounds(hipc_dtype_t type) {
    return type == HIPC_U64 || (!is_signed_integer(type) && random_below(2)) ? HIPC_U64 : HIPC_I64;
}

static setup_t random_setup(hipc_dtype_t type) {
    return (setup_t){.type = type,
                     .bounds = is_float(type) || random_below(3) == 0 ? HIPC_F64 : integer_bounds(type),
                     .closed = random_below(2),
                     .channels = 1};
}

// Bounds of any width, which mostly meet the type's range and at times reach beyond it.
static channel_t random_even(const setup_t *setup, int64_t bins) {
    const int bits = is_float(setup->type)      ? 16
                     : setup->type == HIPC_BOOL ? 2
                                                : 8 * (int)hipc_dtype_bytes(setup->type);
    const long double width = ldexpl(1 + random_fraction(), (int)random_below(random_below(4) ? bits + 1 : 64));
    const long double point = ldexpl(random_fraction() - 0.4L, (int)random_below(bits + 1));
    channel_t channel = {bins, within(setup->bounds, point - width * random_fraction()), 0, NULL};
    channel.upper = within(setup->bounds, channel.lower + width);
    if (setup->bounds == HIPC_F64) {
        channel.lower = (double)channel.lower;
        channel.upper = fmax((double)channel.upper, nextafter((double)channel.lower, INFINITY));
    } else if (channel.upper <= channel.lower) {
        channel.lower = channel.upper - 1;
    }
    return channel;
}

// Bins of uneven widths, some of them empty.
static channel_t random_edges(const setup_t *setup, int64_t bins) {
    channel_t channel = random_even(setup, bins);
    long double *const edges = host_array(bins + 1, sizeof *edges);
    long double sum = 0;
    for (int64_t i = 1; i <= bins; i++) edges[i] = sum += random_below(8) || i == 1 ? 0.01L + random_fraction() : 0;
    for (int64_t i = 0; i <= bins; i++) {
        const long double edge = channel.lower + (channel.upper - channel.lower) * (edges[i] / sum);
        edges[i] = setup->bounds == HIPC_F64 ? (double)edge : within(setup->bounds, edge);
    }
    if (setup->bounds == HIPC_F64 && random_below(4) == 0) edges[0] = -INFINITY;
    if (setup->bounds == HIPC_F64 && random_below(4) == 0) edges[bins] = INFINITY;
    return (channel_t){bins, edges[0], edges[bins], edges};
}

// Draws the bounds of each channel; with several, some have fewer bins or are skipped.
static void check_random(setup_t setup, int64_t n, int64_t bins, bool given) {
    const int64_t count =
        case_begin(n, "%s in %" PRId64 " %s bins, %s bounds, closed %d, %d channels, rows of %" PRId64,
                   hipc_dtype_name(setup.type), bins, given ? "given" : "even", hipc_dtype_name(setup.bounds),
                   setup.closed, setup.channels, setup.row_length);
    for (int c = 0; c < setup.channels; c++) {
        if (setup.channels > 1 && random_below(5) == 0) continue;
        setup.channel[c] = (given ? random_edges : random_even)(&setup, c % 2 ? 1 + random_below(bins) : bins);
    }
    run_and_check(&setup, samples_for(&setup, count), n, count);
    case_end();
}

static void check_bounds(hipc_dtype_t type, hipc_dtype_t bounds, int64_t bins, long double lower,
                         long double upper) {
    const setup_t setup = {type, bounds, random_below(2), 1, 0, 0, {{bins, lower, upper, NULL}}};
    const int64_t n = 1500, count = case_begin(n, "%s in %" PRId64 " bins from %La to %La, closed %d",
                                               hipc_dtype_name(type), bins, lower, upper, setup.closed);
    run_and_check(&setup, samples_for(&setup, count), n, count);
    case_end();
}

static hipc_dtype_t random_type(hipc_dtype_t first) {
    return first + (hipc_dtype_t)random_below(HIPC_F64 + 1 - first);
}

// Enough samples for a GPU to count many bins part by part.
static int64_t many_samples(void) { return target->emulated ? 20000 : target->gpu ? 4500000 : 300000; }

// ---- Tests ----

static void every_type_and_rule(void **state) {
    (void)state;
    static const int64_t bins[] = {1, 2, 7, 256, 1000, 1025, 5000, 70000};
    FOR_EACH_DTYPE_AND_FP8(type)
    for (size_t b = 0; b < COUNT_OF(bins); b++) {
        check_random(random_setup(type), 3000, bins[b], false);
        check_random(random_setup(type), 1000, bins[b], true);
    }
}

static void sizes_around_tiles(void **state) {
    (void)state;
    static const int64_t sizes[] = {0,    1,     15,    17,    4096,  4097,  8191,
                                    8193, 16384, 32767, 32768, 32769, 65553, 1000003};
    static const hipc_dtype_t types[] = {HIPC_U8, HIPC_I16, HIPC_F32, HIPC_I64};
    for (size_t s = 0; s < COUNT_OF(sizes) && sizes[s] <= target->most_items; s++)
        for (size_t t = 0; t < COUNT_OF(types); t++)
            check_random(random_setup(types[t]), sizes[s], (s + t) % 3 ? 100 : 100000, (s + t) % 4 == 3);
}

// More tiles of 64 KB than a GPU has multiprocessors.
static void long_arrays_of_bytes(void **state) {
    (void)state;
    for (int32_t channels = 1; channels <= CHANNELS; channels++) {
        const setup_t setup = {HIPC_U8,
                               HIPC_I64,
                               false,
                               channels,
                               0,
                               0,
                               {{256, 0, 256, NULL}, {0}, {9, 3, 99, NULL}, {64, 0, 256, NULL}}};
        const int64_t n = (target->gpu && !target->emulated ? 9000011 : 150011) / channels;
        const int64_t count = case_begin(n, "%d channels", channels);
        run_and_check(&setup, random_bytes(count, (size_t)channels), n, count);
        case_end();
    }
}

static void channels_and_rows(void **state) {
    (void)state;
    static const int64_t lengths[] = {0, 1, 5, 16, 341, 1920, 100000}, bins[] = {3, 256, 300, 30000};
    for (int32_t channels = 1; channels <= CHANNELS; channels++)
        for (size_t l = 0; l < COUNT_OF(lengths); l++)
            for (int round = 0; round < 3; round++) {
                setup_t setup =
                    random_setup(round ? random_type(HIPC_I16) : HIPC_BOOL + (hipc_dtype_t)random_below(3));
                setup.channels = channels;
                setup.row_length = lengths[l];
                setup.row_stride = lengths[l] ? lengths[l] * channels + random_below(20) : 0;
                check_random(setup, random_below(l % 2 ? 3000 : 40000 / channels), bins[random_below(4)],
                             round == (int)l % 3);
            }
}

static void bins_around_each_method(void **state) {
    (void)state;
    // What shared memory of 64, 99 and 227 KB holds, with given and with even edges; and 32 parts in each.
    static const int64_t direct[] = {14332, 16380, 23292, 25340, 56060, 58108},
                         split[] = {1 << 18, 1 << 19, 1 << 20};
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        for (int64_t bins = direct[i] - 1; bins <= direct[i] + 1; bins++)
            check_random(random_setup(HIPC_I32), 5000, bins, i % 2 == 0);
    for (size_t i = 0; i < 9; i++) {
        setup_t setup = random_setup((hipc_dtype_t[]){HIPC_I32, HIPC_F32, HIPC_U64, HIPC_U16}[i % 4]);
        setup.channels = i < 6 ? 1 : (int32_t)i - 4;
        setup.row_length = i == 7 ? 1001 : 0;
        setup.row_stride = i == 7 ? 3010 : 0;
        if (target->emulated || i % 2 == !target->tuned)
            check_random(setup, many_samples() / setup.channels, i < 6 ? split[i / 2] + (i == 5) : 60000, false);
    }
}

static void integer_bounds_are_exact(void **state) {
    (void)state;
    for (hipc_dtype_t type = HIPC_BOOL; type <= HIPC_U64; type++) {
        const hipc_dtype_t bounds = integer_bounds(type);
        const long double least = least_of(type), greatest = greatest_of(type);
        check_bounds(type, bounds, 100, least, greatest);
        check_bounds(type, bounds, 65521, least, within(bounds, greatest + 1));
        check_bounds(type, bounds, 3, least_of(bounds), greatest_of(bounds));
        check_bounds(type, bounds, 1000, greatest - 1, greatest);
        check_bounds(type, bounds, 999, within(bounds, least - 5), least + 250);
        check_bounds(type, bounds, 7, greatest_of(bounds) - 9, greatest_of(bounds));
        check_bounds(type, bounds, 4097, within(bounds, -7), within(bounds, -7) + 0x1p32L);
    }
}

static void real_bounds_at_the_limits(void **state) {
    (void)state;
    static const double bounds[][2] = {
        {-DBL_MAX, DBL_MAX},  {-1e308, 1.5e308}, {0, DBL_MAX},     {0, 0x5p-1074},
        {-0x1p-1070, 0},      {1e-310, 3e-308},  {1, 1 + 0x9p-52}, {1e15, 1e15 + 900},
        {0x1p53, 0x1p53 + 8}, {-0.0, 0.1},       {-1, 0},          {0.1, 0.7}};
    static const int64_t bins[] = {1, 10, 3001};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        for (size_t b = 0; b < COUNT_OF(bins); b++)
            check_bounds(HIPC_F64, HIPC_F64, bins[b], bounds[i][0], bounds[i][1]);
        check_bounds(HIPC_F32, HIPC_F64, 10, bounds[i][0], bounds[i][1]);
        check_bounds(random_type(HIPC_BOOL), HIPC_F64, 70000, bounds[i][0], bounds[i][1]);
    }
}

static void expect_known(hipc_dtype_t type, const void *samples, int64_t count, int64_t lower, int64_t upper,
                         const int64_t *wanted, int64_t bins) {
    case_begin_plain("known %s samples", hipc_dtype_name(type));
    const void *const in = device_input(samples, count, hipc_dtype_bytes(type));
    void *const counts = device_output(bins, sizeof *wanted);
    hipc_plan plan = CASE_PLAN(histogram, .max_items = count, .max_bins = bins, .type = type);
    CASE_RUN(plan, count, hipc_histogram_even(plan, in, counts, count, bins, &lower, &upper, call));
    expect_items(counts, wanted, bins, "counts");
    case_end();
}

static void known_answers(void **state) {
    (void)state;
    expect_known(HIPC_I16, (int16_t[]){-32768, 0, 32766}, 3, -32768, 32767, (int64_t[100]){1, [50] = 1, [99] = 1},
                 100);
    expect_known(HIPC_I32, (int32_t[]){2, 6, 7, 2, 3, 0, 2, 2, 6, 999}, 10, 0, 12, (int64_t[]){1, 5, 0, 2, 1, 0, 0},
                 7);
    expect_known(HIPC_I8, (int8_t[]){-128, -1, -1, 0, 127}, 5, -128, 128, (int64_t[]){1, 2, 1, 1}, 4);
    expect_known(HIPC_BOOL, (uint8_t[]){0, 1, 2, 255}, 4, 0, 2, (int64_t[]){1, 3}, 2);
}

static void crowded_and_sorted_samples(void **state) {
    (void)state;
    static const int64_t all_bins[] = {256, 200000, 3000000};
    for (size_t i = 0; i < 2 * COUNT_OF(all_bins); i++) {
        const int64_t bins = all_bins[i / 2], n = i / 2 == 1 ? many_samples() : many_samples() / 8;
        const setup_t setup = {HIPC_I32, HIPC_I64, false, 1, 0, 0, {{bins, 0, bins, NULL}}};
        const int64_t count = case_begin(n, "%s, %" PRId64 " bins", i % 2 ? "sorted" : "one value", bins);
        int32_t *const samples = host_array(count, sizeof *samples);
        for (int64_t j = 0; j < count; j++) samples[j] = (int32_t)(i % 2 ? j * bins / count : bins - 1);
        run_and_check(&setup, samples, n, count);
        case_end();
    }
}

static void many_bins_need_little_scratch(void **state) {
    (void)state;
    const int64_t bins = 14000000, n = target->emulated ? 8000 : 800000;
    const setup_t setup = {HIPC_I64, HIPC_I64, false, 1, 0, 0, {{bins, -5, 3 * bins, NULL}}};
    case_begin_plain("14 million bins");
    hipc_plan plan = CASE_PLAN(histogram, .max_items = n, .max_bins = bins, .type = HIPC_I64);
    assert_true(hipc_plan_scratch_bytes(plan, n) <= (size_t)n * 8 + (1 << 20));
    int64_t *const samples = host_array(n, sizeof *samples);
    for (int64_t i = 0; i < n; i++) samples[i] = random_below(3 * bins);
    run_and_check(&setup, samples, n, n);
    case_end();
}

static void wild_edges_stay_in_bounds(void **state) {
    (void)state;
    FOR_EACH_DTYPE_AND_FP8(type) {
        const int64_t bins = type % 3 ? 1500 : 100000, count = case_begin(3000, "%s", hipc_dtype_name(type));
        const hipc_dtype_t bounds = random_setup(type).bounds;
        void *const edges = random_items(bounds, bins + 1, type % 2 ? SHAPE_RANDOM : SHAPE_SPECIAL);
        set_value(bounds, edges, 0, is_float(bounds) ? -INFINITY : least_of(bounds));
        set_value(bounds, edges, bins, is_float(bounds) ? INFINITY : greatest_of(bounds));
        const void *const in = device_input(random_items(type, count, SHAPE_RANDOM), count, hipc_dtype_bytes(type));
        const void *const wild = device_input(edges, bins + 1, 8);
        void *const counts = device_output(bins, 8);
        hipc_plan plan =
            CASE_PLAN(histogram, .max_items = count, .max_bins = bins, .type = type, .bound_type = bounds);
        CASE_RUN(plan, count, hipc_histogram_edges(plan, in, counts, count, bins, wild, call));
        const int64_t *const got = download(counts, bins, 8);
        for (int64_t i = 0; i < bins; i++) EXPECT_BETWEEN(got[i], 0, 3000);
        case_end();
    }
}

static void more_than_2_to_the_32_samples(void **state) {
    (void)state;
    const int64_t count = (INT64_C(1) << 32) + 40005, lower = 0, upper = 200;
    require_huge((size_t)count * 2 + ((size_t)1 << 30));
    static const int64_t all_bins[] = {200, 200, 200000, 4000000};
    for (size_t i = 0; i < COUNT_OF(all_bins); i++) {
        const hipc_dtype_t type = i ? HIPC_U16 : HIPC_U8;
        const int64_t bins = all_bins[i];
        const size_t bytes = hipc_dtype_bytes(type);
        case_begin_plain("%s in %" PRId64 " bins", hipc_dtype_name(type), bins);
        char *const in = device_raw((size_t)count * bytes);
        device_tile(in, (size_t)count * bytes, &(uint16_t){7}, bytes);
        expect_ok(hipc_copy(target->context, in + (count - 1) * bytes, &(uint16_t){199}, bytes));
        int64_t *const wanted = host_array(bins, sizeof *wanted);
        wanted[7 * bins / upper] = count - 1;
        wanted[199 * bins / upper] = 1;
        void *const counts = device_output(bins, sizeof *wanted);
        hipc_plan plan = CASE_PLAN(histogram, .max_items = count, .max_bins = bins, .type = type);
        CASE_RUN(plan, count, hipc_histogram_even(plan, in, counts, count, bins, &lower, &upper, call));
        expect_items(counts, wanted, bins, "counts");
        case_end();
    }
}

static long double rounded(hipc_dtype_t type, long double value) {
    uint64_t item = 0;
    set_value(type, &item, 0, value);
    return get_value(type, &item, 0);
}

typedef struct {
    int64_t bins;
    double lower, upper;
} even_bins_t;

// The counts in rounded even bins are those between the same edges, or the call is refused if two are equal.
static void check_rounded(hipc_dtype_t type, hipc_dtype_t edge_type, bool steps, even_bins_t even) {
    const bool closed = random_below(2);
    const double lower = even.lower, upper = even.upper;
    const int64_t n = 1500, bins = even.bins;
    const int64_t count = case_begin(n, "%s in %" PRId64 " bins from %a to %a, %s edges, steps %d",
                                     hipc_dtype_name(type), bins, lower, upper, hipc_dtype_name(edge_type), steps);
    const hipc_dtype_t work = steps ? edge_type : HIPC_F64;
    const double first = (double)rounded(work, lower), last = (double)rounded(work, upper);
    const double step = (double)rounded(work, (double)rounded(work, last - first) / (double)rounded(work, bins));
    long double *const edges = host_array(bins + 1, sizeof *edges);
    bool rising = true;
    for (int64_t i = 0; i <= bins; i++) {
        edges[i] = rounded(edge_type, i == bins ? last : (double)rounded(work, (double)i * step) + first);
        rising &= i == 0 || edges[i - 1] < edges[i];
    }
    const setup_t setup = {type, HIPC_F64, closed, 1, 0, 0, {{bins, edges[0], edges[bins], edges}}};
    const void *const samples = samples_for(&setup, count);
    const void *const in = device_input(samples, count, hipc_dtype_bytes(type));
    void *const counts = device_output(bins, sizeof(int64_t));
    const uint32_t flags = (closed ? HIPC_HISTOGRAM_CLOSED : 0) | (steps ? HIPC_HISTOGRAM_ROUND_STEPS : 0);
    hipc_plan plan = CASE_PLAN(histogram, .max_items = count, .max_bins = bins, .type = type,
                               .bound_type = HIPC_F64, .edge_type = edge_type, .flags = flags);
    if (rising) {
        CASE_RUN(plan, count, hipc_histogram_even(plan, in, counts, count, bins, &lower, &upper, call));
        expect_channel(&setup, 0, samples, n, NULL, counts, sizeof(int64_t));
    } else {
        case_forbid_graph();
        EXPECT_REFUSED(hipc_histogram_even(plan, in, counts, count, bins, &lower, &upper, case_call(plan, count)),
                       "too narrow");
        expect_untouched(counts, "counts");
    }
    case_end();
}

static void rounded_edges(void **state) {
    (void)state;
    static const hipc_dtype_t types[][2] = {{HIPC_F16, HIPC_F16}, {HIPC_F32, HIPC_F32},  {HIPC_F64, HIPC_F64},
                                            {HIPC_F64, HIPC_F32}, {HIPC_BF16, HIPC_F32}, {HIPC_I8, HIPC_F16}};
    static const even_bins_t channels[] = {
        {10, 0, 1},       {1, 0.1, 0.7},      {100, -3.3, 2.9},       {250, -77.7, 101},   {1000, 0.1, 0.9},
        {7, -1e-6, 3e-6}, {9, -1e-44, 2e-44}, {30, 1000.1, 1000.104}, {8, 1, 1 + 0x1p-52}, {70000, -0.7, 0.0},
    };
    for (size_t t = 0; t < COUNT_OF(types); t++)
        for (size_t c = 0; c < 2 * COUNT_OF(channels); c++)
            check_rounded(types[t][0], types[t][1], c % 2, channels[c / 2]);
}

static void refuses_bad_plans(void **state) {
    (void)state;
    const hipc_status_t invalid = HIPC_ERROR_INVALID_ARGUMENT, unsupported = HIPC_ERROR_UNSUPPORTED;
    case_begin_plain("plans");
    EXPECT_PLAN_ERROR(invalid, "max_bins", histogram, .type = HIPC_U8);
    EXPECT_PLAN_ERROR(invalid, "max_bins", histogram, .type = HIPC_U8, .max_bins = INT64_C(1) << 31);
    EXPECT_PLAN_ERROR(invalid, "type", histogram, .max_bins = 4);
    EXPECT_PLAN_ERROR(invalid, "bound_type", histogram, .max_bins = 4, .type = HIPC_F32, .bound_type = HIPC_F32);
    EXPECT_PLAN_ERROR(unsupported, "bound_type", histogram, .max_bins = 4, .type = HIPC_F32,
                      .bound_type = HIPC_I64);
    EXPECT_PLAN_ERROR(unsupported, "bound_type", histogram, .max_bins = 4, .type = HIPC_U64,
                      .bound_type = HIPC_I64);
    EXPECT_PLAN_ERROR(unsupported, "bound_type", histogram, .max_bins = 4, .type = HIPC_I8, .bound_type = HIPC_U64);
    EXPECT_PLAN_ERROR(invalid, "counter_type", histogram, .max_bins = 4, .type = HIPC_U8, .counter_type = HIPC_U16);
    EXPECT_PLAN_ERROR(invalid, "counter_type", histogram, .max_items = INT64_C(1) << 31, .max_bins = 4,
                      .type = HIPC_U8, .counter_type = HIPC_I32);
    EXPECT_PLAN_ERROR(invalid, "channels", histogram, .max_bins = 4, .type = HIPC_U8, .channels = 5);
    EXPECT_PLAN_ERROR(invalid, "flags", histogram, .max_bins = 4, .type = HIPC_U8, .flags = 4);
    EXPECT_PLAN_ERROR(invalid, "edge_type", histogram, .max_bins = 4, .type = HIPC_F32, .edge_type = HIPC_BF16);
    EXPECT_PLAN_ERROR(invalid, "bound_type", histogram, .max_bins = 4, .type = HIPC_U8, .edge_type = HIPC_F32);
    EXPECT_PLAN_ERROR(invalid, "edge_type", histogram, .max_bins = 4, .type = HIPC_F32,
                      .flags = HIPC_HISTOGRAM_ROUND_STEPS);
    case_end();
}

static void refuses_bad_calls(void **state) {
    (void)state;
    case_begin_plain("calls");
    void *const in = device_output(16, 8), *const out = device_output(4, 8), *const outs[] = {out, NULL};
    const int64_t low[] = {0, 0}, high[] = {9, 9}, bins[] = {4, 4};
    hipc_plan plan = CASE_PLAN(histogram, .max_items = 8, .max_bins = 4, .type = HIPC_I64);
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 9, 4, low, high, NULL), "count");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 0, low, high, NULL), "bins");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 5, low, high, NULL), "max_bins");
    EXPECT_REFUSED(hipc_histogram_even(plan, NULL, out, 8, 4, low, high, NULL), "samples");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, NULL, 8, 4, low, high, NULL), "counts");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, in, 8, 4, low, high, NULL), "overlap");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 4, NULL, high, NULL), "lower");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 4, low, NULL, NULL), "upper");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 4, high, high, NULL), "lower must be less");
    EXPECT_REFUSED(hipc_histogram_edges(plan, in, out, 8, 4, NULL, NULL), "edges");

    plan = CASE_PLAN(histogram, .max_items = 8, .max_bins = 4, .type = HIPC_F64);
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 4, &(double){NAN}, &(double){1}, NULL), "finite");
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 4, &(double){0}, &(double){INFINITY}, NULL), "finite");

    plan = CASE_PLAN(histogram, .max_items = 8, .max_bins = 4, .type = HIPC_U64, .channels = 2);
    EXPECT_REFUSED(hipc_histogram_even(plan, in, out, 8, 4, low, high, NULL), "channels");
    EXPECT_REFUSED(hipc_histogram_even_channels(plan, in, NULL, 8, 0, 0, bins, low, high, NULL), "counts");
    EXPECT_REFUSED(hipc_histogram_even_channels(plan, in, outs, 8, 0, 0, NULL, low, high, NULL), "bins");
    EXPECT_REFUSED(hipc_histogram_even_channels(plan, in, outs, 8, 0, 0, bins, high, low, NULL),
                   "lower must be less");
    EXPECT_REFUSED(hipc_histogram_even_channels(plan, in, outs, 8, 0, 4, bins, low, high, NULL), "row_length");
    EXPECT_REFUSED(hipc_histogram_even_channels(plan, in, outs, 8, 2, 3, bins, low, high, NULL), "row_stride");
    EXPECT_REFUSED(hipc_histogram_edges_channels(plan, in, outs, 8, 0, 0, bins, NULL, NULL), "edges");
    expect_untouched(in, "samples");
    expect_untouched(out, "counts");
    case_end();
}

SUITE(histogram, cmocka_unit_test(known_answers), cmocka_unit_test(every_type_and_rule),
      cmocka_unit_test(sizes_around_tiles), cmocka_unit_test(long_arrays_of_bytes),
      cmocka_unit_test(channels_and_rows), cmocka_unit_test(bins_around_each_method),
      cmocka_unit_test(integer_bounds_are_exact), cmocka_unit_test(real_bounds_at_the_limits),
      cmocka_unit_test(rounded_edges), cmocka_unit_test(crowded_and_sorted_samples),
      cmocka_unit_test(many_bins_need_little_scratch), cmocka_unit_test(wild_edges_stay_in_bounds),
      cmocka_unit_test(more_than_2_to_the_32_samples), cmocka_unit_test(refuses_bad_plans),
      cmocka_unit_test(refuses_bad_calls))
