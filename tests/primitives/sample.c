#include "harness/data.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef enum { NORMAL, TIED, DOMINANT, MOSTLY_MASKED, EQUAL, RISING, SPECIAL, KINDS_OF_LOGITS } logits_t;

// What rounding may move, as a share of a row's probability.
static const double SLACK = 1e-5;

static double random_fraction(void) { return (double)random_below(1 << 24) / (1 << 24); }

static void *logits_for(hipc_dtype_t type, logits_t kind, int64_t count) {
    if (kind == SPECIAL) return random_items(type, count, random_below(2) ? SHAPE_SPECIAL : SHAPE_RUNS);
    void *const logits = host_array(count, hipc_dtype_bytes(type));
    for (int64_t i = 0; i < count; i++) {
        const double normal = 6 * (random_fraction() + random_fraction() + random_fraction() - 1.5);
        const double of_kind[] = {normal,
                                  round(normal),
                                  random_below(500) ? normal : 30,
                                  random_below(50) ? -INFINITY : normal,
                                  -7,
                                  20.0 * (double)i / (double)count};
        set_value(type, logits, i, of_kind[kind]);
    }
    return logits;
}

// ---- The reference ----

typedef struct {
    float temperature, top_p, uniform;
    int64_t top_k;
} settings_t;

static int better_first(const void *logits, int64_t a, int64_t b) {
    return compare_values(((const double *)logits)[b], ((const double *)logits)[a]);
}

// Whether the position is drawn, but for rounding, when the best `kept` are kept.
static bool is_drawn(const int64_t *order, const double *weights, int64_t kept, double uniform, int64_t position) {
    double before = 0, own = 0, total = 0;
    for (int64_t i = 0; i < kept; i++) {
        total += weights[i];
        before += order[i] < position ? weights[i] : 0;
        own += order[i] == position ? weights[i] : 0;
    }
    return own > 0 && before / total <= uniform + SLACK && (before + own) / total > uniform - SLACK;
}

static bool may_be_drawn(const double *logits, int64_t n, settings_t settings, int64_t position) {
    const int64_t *const order = stable_order(n, better_first, logits);
    if (!n || isnan(logits[order[0]]) || logits[order[0]] == -INFINITY) return position == -1;
    if (settings.temperature == 0) return position == order[0];
    const int64_t top_k = settings.top_k && settings.top_k < n ? settings.top_k : n;
    double *const weights = host_array(top_k, sizeof *weights), total = 0, sum = 0;
    for (int64_t i = 0; i < top_k; i++) {
        const double logit = logits[order[i]], best = logits[order[0]];
        total += weights[i] = logit == best ? 1 : exp((logit - best) / settings.temperature);
    }
    if (settings.top_p == 1) return is_drawn(order, weights, top_k, settings.uniform, position);
    for (int64_t kept = 1; kept <= top_k && sum / total < settings.top_p + SLACK; kept++) {
        sum += weights[kept - 1];
        if (sum / total >= settings.top_p - SLACK && is_drawn(order, weights, kept, settings.uniform, position))
            return true;
    }
    return false;
}

// ---- Running a case ----

static settings_t random_settings(int64_t length) {
    static const float temperatures[] = {1, 1, 0.7F, 0.05F, 3, 1000, 0},
                       top_ps[] = {1, 1, 0.9F, 0.5F, 0.999F, 0.01F};
    const int64_t top_ks[] = {0, 0, 0, 1, 2, 50, length / 2, length + 1};
    return (settings_t){temperatures[random_below(COUNT_OF(temperatures))], top_ps[random_below(COUNT_OF(top_ps))],
                        (float)random_fraction(), top_ks[random_below(COUNT_OF(top_ks))]};
}

// Draws the settings, and which of them come as arrays.
static void check(hipc_dtype_t type, logits_t kind, int64_t n, layout_t layout, int64_t length) {
    const int64_t count =
        case_begin(n, "%s, logits %d, layout %d, length %" PRId64, hipc_dtype_name(type), kind, layout, length);
    const test_segments_t all = random_segments(layout, count, n, length);
    const int64_t rows = all.segments.count, arrays = random_below(8);
    const hipc_dtype_t index_type = random_below(2) ? HIPC_I32 : HIPC_I64;
    const size_t index_bytes = hipc_dtype_bytes(index_type);
    const settings_t common = random_settings(length);
    float *const uniforms = host_array(rows, 4), *const temperatures = host_array(rows, 4),
                 *const top_ps = host_array(rows, 4);
    void *const top_ks = host_array(rows, index_bytes);
    for (int64_t s = 0; s < rows; s++) {
        const settings_t own = random_settings(length);
        uniforms[s] = own.uniform;
        temperatures[s] = (arrays & 1 ? own : common).temperature;
        set_value(index_type, top_ks, s, (arrays & 2 ? own : common).top_k);
        top_ps[s] = (arrays & 4 ? own : common).top_p;
    }
    const void *const logits = logits_for(type, kind, count), *const in = device_input(logits, count,
                                                                                       hipc_dtype_bytes(type));
    const void *const on_device[] = {device_input(uniforms, rows, 4),
                                     arrays & 1 ? device_input(temperatures, rows, 4) : NULL,
                                     arrays & 2 ? device_input(top_ks, rows, index_bytes) : NULL,
                                     arrays & 4 ? device_input(top_ps, rows, 4) : NULL};
    void *const positions = device_output(rows, index_bytes);
    hipc_plan plan =
        CASE_PLAN(sample, .max_items = count, .max_segments = rows, .type = type, .index_type = index_type);
    CASE_RUN(plan, count,
             hipc_sample(plan, in, on_device[0], positions, count, &all.segments, common.temperature, common.top_k,
                         common.top_p, on_device[1], on_device[2], on_device[3], call));

    const void *const found = download(positions, rows, index_bytes);
    double *const values = host_array(n, sizeof *values);
    for (int64_t i = 0; i < n; i++) values[i] = (double)get_value(type, logits, i);
    for (int64_t s = 0; s < rows && layout != LAYOUT_OVERLAPPING; s++) {
        const settings_t own = {temperatures[s], top_ps[s], uniforms[s], (int64_t)get_value(index_type, top_ks, s)};
        const int64_t position = (int64_t)get_value(index_type, found, s);
        if (!may_be_drawn(values + all.begin[s], all.end[s] - all.begin[s], own, position))
            case_fail("row %" PRId64 " gives %" PRId64 " at temperature %g, top-k %" PRId64
                      ", top-p %g, uniform %g",
                      s, position, own.temperature, own.top_k, own.top_p, own.uniform);
    }
    case_end();
}

// Each row has the same logits and settings, which come as arrays, and its own uniform.
static const int64_t *draw_from(const float *logits, int64_t length, settings_t settings, const float *uniforms,
                                int64_t rows) {
    float *const all = host_array(rows * length, 4), *const temperatures = host_array(rows, 4),
                 *const top_ps = host_array(rows, 4);
    int64_t *const top_ks = host_array(rows, 8);
    for (int64_t s = 0; s < rows; s++) {
        memcpy(all + s * length, logits, (size_t)length * sizeof *logits);
        temperatures[s] = settings.temperature, top_ks[s] = settings.top_k, top_ps[s] = settings.top_p;
    }
    const hipc_segments_t segments = {sizeof segments, rows, .length = length};
    void *const positions = device_output(rows, 8);
    hipc_plan plan = CASE_PLAN(sample, .max_items = rows * length, .max_segments = rows, .type = HIPC_F32);
    CASE_RUN(plan, rows * length,
             hipc_sample(plan, device_input(all, rows * length, 4), device_input(uniforms, rows, 4), positions,
                         rows * length, &segments, 1, 0, 1, device_input(temperatures, rows, 4),
                         device_input(top_ks, rows, 8), device_input(top_ps, rows, 4), call));
    return download(positions, rows, 8);
}

static hipc_dtype_t any_type(void) { return HIPC_F16 + (hipc_dtype_t)random_below(3); }

// ---- Tests ----

static void known_answers(void **state) {
    (void)state;
    const float inf = INFINITY, last = 0x1.fffffep-1F;
    const struct {
        float logits[10];
        settings_t settings;
        int64_t wanted;
    } known[] = {
        {{0}, {1, 1, 0, 0}, 0},
        {{0}, {1, 1, 0.5F, 0}, 5}, // the probability must exceed the uniform
        {{0}, {1, 1, last, 4}, 3}, // ties go to the earlier
        {{0}, {1, 0.3F, last, 0}, 2},
        {{0}, {1, 0.5F, last, 4}, 1}, // top-p takes what top-k leaves
        {{0, 1, 1}, {0, 1, last, 0}, 1},
        {{-inf, 0, -inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf}, {1, 1, last, 5}, 1},
        {{-inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf}, {1, 1, 0, 0}, -1},
        {{9, -NAN}, {0, 1, 0, 0}, -1},
        {{3e38F, inf, 0, inf}, {1, 1, 0.5F, 0}, 3},
        // Settings on the device are clamped.
        {{0}, {1, 7, 7, -1}, 9},
        {{0}, {1, 1, NAN, 99}, 0},
        {{0, 1}, {-1, 1, last, 0}, 1},
        {{0, 1}, {NAN, 1, last, 0}, 1},
        {{0, 1}, {1, -1, last, 0}, 1},
        {{-inf, 9}, {inf, 1, 0.5F, 0}, 5},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        case_begin_plain("known answer %zu", i);
        const int64_t found = *draw_from(known[i].logits, 10, known[i].settings, &known[i].settings.uniform, 1);
        if (found != known[i].wanted) case_fail("it gives %" PRId64 ", not %" PRId64, found, known[i].wanted);
        case_end();
    }
}

static void every_kind_of_logits(void **state) {
    (void)state;
    static const int64_t lengths[] = {1, 5, 100, 3000};
    for (hipc_dtype_t type = HIPC_F16; type <= HIPC_F32; type++)
        for (logits_t kind = 0; kind < KINDS_OF_LOGITS; kind++)
            for (size_t l = 0; l < COUNT_OF(lengths); l++)
                check(type, kind, lengths[l] * (target->emulated ? 4 : 20), (layout_t)random_below(LAYOUTS),
                      lengths[l]);
    for (layout_t layout = 0; layout < LAYOUTS; layout++) check(any_type(), NORMAL, 0, layout, 4);
}

// One block takes each, and guesses from a sample which items matter.
static void rows_worth_a_guess(void **state) {
    (void)state;
    for (logits_t kind = 0; kind < KINDS_OF_LOGITS; kind++)
        for (int round = 0; round < (target->emulated ? 3 : 8); round++)
            check(round % 2 ? any_type() : HIPC_F32, kind, 3 * INT64_C(20011), round % 3 ? LAYOUT_ROWS : LAYOUT_CSR,
                  20011);
}

// Many blocks share each, unless a top-k for all of them leaves little to do.
static void long_rows(void **state) {
    (void)state;
    for (logits_t kind = 0; kind < KINDS_OF_LOGITS; kind++)
        for (int64_t rows = 1; rows <= (target->emulated ? 2 : 3); rows++)
            check(any_type(), kind, rows * 131071, rows < 3 ? LAYOUT_ROWS : LAYOUT_CSR, 131071);
}

// Evenly spaced uniforms hit each item as often as its probability says, give or take one.
static void draws_follow_the_distribution(void **state) {
    (void)state;
    enum { LENGTH = 12 };
    const float logits[LENGTH] = {0.5F, -1, 2, -INFINITY, 1, 0, 1, -3, 1.5F, 0, -0.5F, 0};
    const struct {
        settings_t settings;
        float least_kept;
    } cases[] = {{{1, 1, 0, 0}, -3}, {{2, 1, 0, 5}, 0.5F}, {{0.5F, 0.9F, 0, 0}, 1}};
    const int64_t rows = target->emulated ? 300 : 20000;
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        case_begin_plain("settings %zu", c);
        float *const uniforms = host_array(rows, sizeof *uniforms);
        for (int64_t s = 0; s < rows; s++) uniforms[s] = ((float)s + 0.5F) / (float)rows;
        const int64_t *const drawn = draw_from(logits, LENGTH, cases[c].settings, uniforms, rows);
        double weights[LENGTH], total = 0;
        for (int i = 0; i < LENGTH; i++)
            total += weights[i] =
                logits[i] < cases[c].least_kept ? 0 : exp((double)logits[i] / cases[c].settings.temperature);
        for (int i = 0; i < LENGTH; i++) {
            double hits = 0;
            for (int64_t s = 0; s < rows; s++) hits += drawn[s] == i;
            if (fabs(hits - (double)rows * weights[i] / total) > (weights[i] ? 1.01 : 0))
                case_fail("item %d is drawn %g times, not %g", i, hits, (double)rows * weights[i] / total);
        }
        case_end();
    }
}

// Alone, a row is shared by more blocks than among others.
static void a_row_does_not_depend_on_its_batch(void **state) {
    (void)state;
    const int64_t length = 90000, rows = target->emulated ? 5 : target->gpu ? 300 : 20;
    case_begin_plain("%" PRId64 " rows", rows);
    const float *const logits = logits_for(HIPC_F32, NORMAL, length);
    float *const uniforms = host_array(rows, sizeof *uniforms);
    for (int64_t s = 0; s < rows; s++) uniforms[s] = (float)random_fraction();
    const settings_t settings = {2, 0.95F, 0, 0};
    const int64_t *const together = draw_from(logits, length, settings, uniforms, rows);
    for (int64_t s = 0; s < 3; s++)
        assert_int_equal(*draw_from(logits, length, settings, uniforms + s, 1), together[s]);
    case_end();
}

static void refuses_bad_settings(void **state) {
    (void)state;
    case_begin_plain("refusals");
    EXPECT_PLAN_ERROR(HIPC_ERROR_UNSUPPORTED, "logits are f32, f16 or bf16", sample, .type = HIPC_F64);
    void *const in = device_output(8, 4), *const uniforms = device_output(2, 4), *const out = device_output(2, 8);
    hipc_plan plan = CASE_PLAN(sample, .max_items = 8, .max_segments = 2, .type = HIPC_F32);
    const hipc_segments_t rows = {.size = sizeof rows, .count = 2, .length = 4};
    const struct {
        double temperature;
        int64_t top_k;
        double top_p;
        const char *words;
    } bad[] = {
        {-1, 0, 1, "temperature is -1"}, {NAN, 0, 1, "temperature is nan"}, {INFINITY, 0, 1, "temperature is inf"},
        {1, -1, 1, "top_k is -1"},       {1, 0, 0, "top_p is 0"},           {1, 0, 90, "top_p is 90"},
        {1, 0, NAN, "top_p is nan"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_REFUSED(hipc_sample(plan, in, uniforms, out, 8, &rows, bad[i].temperature, bad[i].top_k,
                                   bad[i].top_p, NULL, NULL, NULL, NULL),
                       bad[i].words);
    expect_untouched(out, "positions");
    case_end();
}

SUITE(sample, cmocka_unit_test(known_answers), cmocka_unit_test(every_kind_of_logits),
      cmocka_unit_test(rows_worth_a_guess), cmocka_unit_test(long_rows),
      cmocka_unit_test(draws_follow_the_distribution), cmocka_unit_test(a_row_does_not_depend_on_its_batch),
      cmocka_unit_test(refuses_bad_settings))
