// Reductions, scans, histograms and run-length decoding.
#include "support.cuh"

// The host's operator for each of the device's.
template <class T> T apply(hipc_op_sum, T a, T b) { return T(a + b); }
template <class T> T apply(hipc_op_xor, T a, T b) { return T(a ^ b); }
template <class T> T apply(hipc_op_min, T a, T b) { return std::min(a, b); }
template <class T> T apply(hipc_op_max, T a, T b) { return std::max(a, b); }
inline Affine apply(Compose op, Affine a, Affine b) { return op(a, b); }

// Floats and signed integers are small and whole, so that every order of adding gives the same.
template <class T> vector<T> fold_inputs(size_t count) {
    if constexpr (std::is_signed_v<T>) {
        vector<T> items = random_below<T>(count, 2000);
        for (T &item : items) item -= 999;
        return items;
    } else {
        return random_bits<T>(count);
    }
}

template <class T, class Op> T fold(const T *items, int count) {
    return std::accumulate(items + 1, items + count, items[0], [](T a, T b) { return apply(Op(), a, b); });
}

// What each of `threads` threads gets for each tile. Empty tiles give T().
template <class T, class Op>
vector<T> folds(const vector<T> &in, int tile, const vector<int64_t> &counts, int threads) {
    vector<T> results;
    for (size_t t = 0; t < counts.size(); t++)
        results.insert(results.end(), threads,
                       counts[t] > 0 ? fold<T, Op>(&in[t * tile], clamped(counts[t], tile)) : T());
    return results;
}

// A scan that starts anew every `period` items.
template <class T, class Op> vector<T> scanned(vector<T> items, int period, const T *initial, bool exclusive) {
    T total = T();
    for (size_t i = 0; i < items.size(); i++) {
        const bool first = i % period == 0;
        const T before = first && initial ? *initial : total;
        total = first && !initial ? items[i] : apply(Op(), before, items[i]);
        items[i] = exclusive ? before : total;
    }
    return items;
}

template <class T, class Op, class S, int N, hipc_strategy_t STRATEGY> void check_block_reduce() {
    constexpr int TILE = S::THREADS * N, TILES = 24;
    const vector<T> host = fold_inputs<T>(TILES * TILE);
    const vector<int64_t> host_counts = counts_for(TILES, TILE);
    const T *in = upload(host);
    const int64_t *counts = upload(host_counts);
    T *whole = zeros<T>(TILES), *partial = zeros<T>(TILES * S::THREADS);
    S::launch(TILES, [=] __device__ {
        __shared__ hipc_block_reduce_scratch<T, S::ID, STRATEGY> scratch;
        T items[N];
        get(in, items);
        const T total = hipc_block_reduce(scratch, items, Op());
        if (hipc_thread_id() == 0) whole[blockIdx.x] = total;
        __syncthreads();
        const T part = hipc_block_reduce_all(scratch, items, Op(), counts[blockIdx.x]);
        if (counts[blockIdx.x] > 0) partial[grid_thread()] = part;
    });
    EXPECT(whole, folds<T, Op>(host, TILE, vector<int64_t>(TILES, TILE), 1));
    EXPECT(partial, folds<T, Op>(host, TILE, host_counts, S::THREADS));
}

void block_reduce(void **) {
    check_block_reduce<int, hipc_op_sum, Shape<256>, 4, HIPC_BY_WARPS>();
    check_block_reduce<int, hipc_op_min, Shape<100>, 3, HIPC_RAKING>();
    check_block_reduce<float, hipc_op_max, Shape<1024>, 1, HIPC_RAKING>();
    check_block_reduce<uint8_t, hipc_op_sum, Shape<1>, 5, HIPC_BY_WARPS>();
    check_block_reduce<Affine, Compose, Shape<8, 4, 3>, 2, HIPC_BY_WARPS>();
    check_block_reduce<Affine, Compose, Shape<45>, 1, HIPC_BY_WARPS>();
    check_block_reduce<Affine, Compose, Shape<200>, 1, HIPC_RAKING>();
}

// One block scans two tiles, with a running prefix where the form has one.
template <class T, class Op, class S, int N, hipc_strategy_t STRATEGY> void check_block_scan() {
    constexpr int TILE = S::THREADS * N, COUNT = 2 * TILE;
    const vector<T> host = fold_inputs<T>(COUNT);
    const T *in = upload(host), initial = fold_inputs<T>(1)[0];
    T *out = zeros<T>(5 * COUNT), *totals = zeros<T>(3 * S::THREADS);
    S::launch(1, [=] __device__ {
        __shared__ hipc_block_scan_scratch<T, S::ID, STRATEGY> scratch;
#pragma unroll 1
        for (int form = 0; form < 5; form++) {
            T carry = initial;
            const auto initial_for = [&](T total) {
                const T before = carry;
                carry = Op()(carry, total);
                return before;
            };
#pragma unroll 1
            for (int start = 0; start < COUNT; start += TILE) {
                T items[N];
                get(in + start, items);
                if (form == 0) carry = hipc_block_scan(scratch, items, Op());
                if (form == 1) carry = hipc_block_scan_from(scratch, items, carry, Op());
                if (form == 2) carry = hipc_block_scan_exclusive(scratch, items, carry, Op());
                if (form == 3) hipc_block_scan_chained(scratch, items, initial_for, Op());
                if (form == 4) hipc_block_scan_exclusive_chained(scratch, items, initial_for, Op());
                put(out + form * COUNT + start, items);
                __syncthreads();
            }
            if (form < 3) totals[form * S::THREADS + hipc_thread_id()] = carry;
        }
    });
    const vector<T> plain = scanned<T, Op>(host, TILE, nullptr, false);
    const vector<T> inclusive = scanned<T, Op>(host, COUNT, &initial, false),
                    exclusive = scanned<T, Op>(host, COUNT, &initial, true);
    EXPECT(out, plain);
    for (int form = 1; form < 5; form++) EXPECT(out + form * COUNT, form % 2 ? inclusive : exclusive);
    EXPECT(totals, vector<T>(S::THREADS, plain.back()));
    EXPECT(totals + S::THREADS, vector<T>(2 * S::THREADS, inclusive.back()));
}

void block_scan(void **) {
    check_block_scan<int, hipc_op_sum, Shape<256>, 4, HIPC_BY_WARPS>();
    check_block_scan<double, hipc_op_sum, Shape<1024>, 1, HIPC_RAKING>();
    check_block_scan<uint8_t, hipc_op_xor, Shape<7>, 2, HIPC_RAKING>();
    check_block_scan<Affine, Compose, Shape<16, 4, 2>, 3, HIPC_BY_WARPS>();
    check_block_scan<Affine, Compose, Shape<8, 4, 2>, 2, HIPC_RAKING>();
    check_block_scan<Affine, Compose, Shape<192>, 1, HIPC_RAKING>();
    check_block_scan<unsigned, hipc_op_sum, Shape<96>, 3, HIPC_RAKING>();
    check_block_scan<uint8_t, hipc_op_sum, Shape<128>, 8, HIPC_RAKING>();
    check_block_scan<float, hipc_op_max, Shape<256>, 4, HIPC_RAKING>();
    check_block_scan<Affine, Compose, Shape<100>, 1, HIPC_RAKING>();
}

template <class T, class Op, int LANES, int N> void check_warp_folds() {
    constexpr int THREADS = 4 * 128, COUNT = THREADS * N;
    const int lanes = lanes_on_host<LANES>(), tile = lanes * N, tiles = THREADS / lanes;
    const vector<T> host = fold_inputs<T>(COUNT);
    const vector<int64_t> host_counts = counts_for(tiles, tile);
    const vector<uint8_t> host_dice = random_below<uint8_t>(THREADS, 4);
    const T *in = upload(host), initial = fold_inputs<T>(1)[0];
    const int64_t *counts = upload(host_counts);
    const uint8_t *dice = upload(host_dice);
    T *results = zeros<T>(6 * THREADS), *out = zeros<T>(3 * COUNT);
    Shape<16, 8>::launch(4, [=] __device__ {
        constexpr int W = lanes_on_device<LANES>;
        T items[N], *result = results + grid_thread();
        get(in, items);
        result[0] = hipc_warp_reduce<W>(items, Op());
        const int64_t count = counts[grid_thread() / W];
        // Only some of a warp's logical warps make this call.
        if (count > 0) result[THREADS] = hipc_warp_reduce<W>(items, Op(), count);
        const bool is_head = dice[grid_thread()] == 0;
        const T segment = hipc_warp_reduce_segmented<W>(in[grid_thread()], is_head, Op());
        if (is_head || hipc_lane_id<W>() == 0) result[2 * THREADS] = segment;

        result[3 * THREADS] = hipc_warp_scan<W>(items, Op());
        put(out, items), get(in, items);
        result[4 * THREADS] = hipc_warp_scan_from<W>(items, initial, Op());
        put(out + COUNT, items), get(in, items);
        result[5 * THREADS] = hipc_warp_scan_exclusive<W>(items, initial, Op());
        put(out + 2 * COUNT, items);
    });
    vector<T> totals = folds<T, Op>(host, tile, vector<int64_t>(tiles, tile), lanes), segments(THREADS);
    for (int i = THREADS - 1, end = THREADS; i >= 0; i--)
        if (host_dice[i] == 0 || i % lanes == 0) segments[i] = fold<T, Op>(&host[i], end - i), end = i;
    EXPECT(results, totals);
    EXPECT(results + THREADS, folds<T, Op>(host, tile, host_counts, lanes));
    EXPECT(results + 2 * THREADS, segments);
    EXPECT(results + 3 * THREADS, totals);
    for (T &total : totals) total = apply(Op(), initial, total);
    EXPECT(results + 4 * THREADS, totals);
    EXPECT(results + 5 * THREADS, totals);
    EXPECT(out, scanned<T, Op>(host, tile, nullptr, false));
    EXPECT(out + COUNT, scanned<T, Op>(host, tile, &initial, false));
    EXPECT(out + 2 * COUNT, scanned<T, Op>(host, tile, &initial, true));
}

void warp_reduce_and_scan(void **) {
    check_warp_folds<int, hipc_op_sum, 0, 1>();
    check_warp_folds<int, hipc_op_max, 16, 2>();
    check_warp_folds<uint64_t, hipc_op_sum, 2, 1>();
    check_warp_folds<float, hipc_op_sum, 1, 2>();
    check_warp_folds<Affine, Compose, 0, 2>();
    check_warp_folds<Affine, Compose, 8, 3>();
}

// Each lane starts a segment with a chance of one in `one_in`.
template <class T, class Op, int LANES> void check_lane_folds(int one_in) {
    constexpr int THREADS = 4 * 128;
    constexpr bool COMMUTES = !std::is_same_v<Op, Compose>;
    const int lanes = lanes_on_host<LANES>();
    const vector<T> host = fold_inputs<T>(THREADS);
    vector<unsigned> host_reaches = random_below<unsigned>(THREADS, one_in);
    vector<T> wanted(THREADS);
    for (int i = 0; i < THREADS; i++) {
        const unsigned reach = host_reaches[i] = i % lanes && host_reaches[i] ? host_reaches[i - 1] + 1 : 0;
        wanted[i] = fold<T, Op>(&host[i - reach], reach + 1);
    }
    const T *in = upload(host);
    const unsigned *reaches = upload(host_reaches);
    T *scans = zeros<T>(THREADS), *totals = zeros<T>(THREADS);
    Shape<16, 8>::launch(4, [=] __device__ {
        constexpr int W = lanes_on_device<LANES>;
        const int thread = grid_thread();
        scans[thread] = hipc_warp_scan_within<W>(in[thread], reaches[thread], Op());
        totals[thread] = hipc_warp_reduce_commutative<W>(in[thread], Op());
    });
    EXPECT(scans, wanted);
    if (COMMUTES) EXPECT(totals, folds<T, Op>(host, lanes, vector<int64_t>(THREADS / lanes, lanes), lanes));
}

void lane_folds(void **) {
    for (int one_in : {3, 40}) {
        check_lane_folds<int, hipc_op_sum, 0>(one_in);
        check_lane_folds<unsigned, hipc_op_sum, 4>(one_in);
        check_lane_folds<unsigned, hipc_op_max, 0>(one_in);
        check_lane_folds<unsigned, hipc_op_max, 8>(one_in);
        check_lane_folds<double, hipc_op_min, 16>(one_in);
        check_lane_folds<uint8_t, hipc_op_xor, 1>(one_in);
        check_lane_folds<Affine, Compose, 0>(one_in);
    }
}

template <int THREADS> void check_block_prefix() {
    constexpr int BLOCKS = 3, COUNT = BLOCKS * THREADS;
    const vector<uint64_t> host = fold_inputs<uint64_t>(COUNT);
    const uint64_t *in = upload(host), zero = 0;
    uint64_t *befores = zeros<uint64_t>(COUNT), *totals = zeros<uint64_t>(COUNT), *lasts = zeros<uint64_t>(COUNT);
    Shape<THREADS>::launch(BLOCKS, [=] __device__ {
        __shared__ uint64_t warp_totals[THREADS / HIPC_WARP_SIZE];
        const hipc_prefix<uint64_t> sum = hipc_block_prefix(warp_totals, in[grid_thread()]);
        befores[grid_thread()] = sum.before, totals[grid_thread()] = sum.total;
        __syncthreads();
        // An operator that does not commute.
        const auto later = [](uint64_t a, uint64_t b) { return b ? b : a; };
        lasts[grid_thread()] = hipc_block_prefix(warp_totals, in[grid_thread()], uint64_t(0), later).before;
    });
    EXPECT(befores, scanned<uint64_t, hipc_op_sum>(host, THREADS, &zero, true));
    EXPECT(totals, folds<uint64_t, hipc_op_sum>(host, THREADS, vector<int64_t>(BLOCKS, THREADS), THREADS));
    vector<uint64_t> previous(COUNT);
    for (int i = 0; i < COUNT; i++) previous[i] = i % THREADS ? host[i - 1] : 0;
    EXPECT(lasts, previous);
}

void block_prefix(void **) {
    check_block_prefix<64>();
    check_block_prefix<192>();
    check_block_prefix<1024>();
}

void single_items_and_lambdas(void **) {
    float *out = zeros<float>(3 * 64);
    Shape<64>::launch(1, [=] __device__ {
        __shared__ union {
            hipc_block_scan_scratch<float, 64> scan;
            hipc_block_reduce_scratch<float, 64> reduce;
        } scratch;
        float item = 2;
        out[threadIdx.x] = hipc_block_scan_exclusive(scratch.scan, item, 0);
        out[64 + threadIdx.x] = item;
        __syncthreads();
        out[128 + threadIdx.x] = hipc_block_reduce_all(
            scratch.reduce, item + 1, [](float, float b) { return b; }, 10);
    });
    vector<float> wanted(3 * 64);
    for (int i = 0; i < 64; i++) wanted[i] = 128, wanted[64 + i] = 2.f * i, wanted[128 + i] = 19;
    EXPECT(out, wanted);
}

template <class T, class S, int N, int BINS> void check_histogram() {
    constexpr int TILE = S::THREADS * N, TILES = 12;
    vector<T> host = random_below<T>(TILES * TILE, BINS + 20);
    for (T &item : host) item -= 10;
    host[5] = T(uint64_t(1) << 32); // in bin 0 only if the type is narrow
    const vector<int64_t> host_counts = counts_for(TILES, TILE);
    const T *in = upload(host);
    const int64_t *counts = upload(host_counts);
    auto *each = zeros<unsigned>(TILES * BINS);
    auto *all = zeros<unsigned long long>(BINS);
    S::launch(TILES, [=] __device__ {
        __shared__ unsigned bins[BINS];
        T items[N];
        hipc_block_load_direct<S::ID>(in + blockIdx.x * TILE, items, HIPC_STRIPED);
        hipc_block_histogram<S::ID>(bins, BINS, items, HIPC_STRIPED, counts[blockIdx.x]);
        for (int bin = hipc_thread_id(); bin < BINS; bin += S::THREADS) each[blockIdx.x * BINS + bin] = bins[bin];
        hipc_block_histogram_add<S::ID>(all, BINS, items);
    });
    vector<unsigned> wanted_each(TILES * BINS);
    vector<unsigned long long> wanted_all(BINS);
    for (int i = 0; i < TILES * TILE; i++) {
        const int64_t bin = host[i];
        if (bin < 0 || bin >= BINS) continue;
        wanted_all[bin]++;
        wanted_each[i / TILE * BINS + bin] += i % TILE < host_counts[i / TILE];
    }
    EXPECT(each, wanted_each);
    EXPECT(all, wanted_all);
}

void block_histogram(void **) {
    check_histogram<uint8_t, Shape<128>, 8, 256>();
    check_histogram<int8_t, Shape<50>, 3, 300>();
    check_histogram<int64_t, Shape<8, 8, 4>, 2, 7>();
}

template <class S, int RUNS, int N, class Offset> void check_run_length(int longest, int one_in) {
    constexpr int TILE = S::THREADS * RUNS;
    const vector<Affine> host_values = random_bits<Affine>(TILE);
    vector<uint16_t> host_lengths = random_below<uint16_t>(TILE, longest + 1);
    vector<Affine> wanted;
    vector<Offset> wanted_depths;
    for (int run = 0; run < TILE; run++) {
        if (run % one_in != one_in / 2) host_lengths[run] = 0;
        for (int depth = 0; depth < host_lengths[run]; depth++)
            wanted.push_back(host_values[run]), wanted_depths.push_back(depth);
    }
    const Affine *values = upload(host_values);
    const uint16_t *lengths = upload(host_lengths);
    Affine *out = zeros<Affine>(wanted.size() + 1);
    Offset *depths = zeros<Offset>(wanted.size() + 1), *totals = zeros<Offset>(S::THREADS);
    S::launch(1, [=] __device__ {
        __shared__ hipc_block_run_length_scratch<Affine, S::ID, RUNS, Offset> scratch;
        Affine own_values[RUNS], items[N];
        uint16_t own_lengths[RUNS];
        Offset own_depths[N];
        get(values, own_values), get(lengths, own_lengths);
        const Offset total = totals[hipc_thread_id()] =
            hipc_block_run_length_begin(scratch, own_values, own_lengths);
        for (Offset window = 0; window < total; window += S::THREADS * N) {
            hipc_block_run_length_decode(scratch, window, items, own_depths);
            hipc_block_store_direct<S::ID>(depths + window, own_depths, HIPC_BLOCKED, total - window);
            hipc_block_run_length_decode(scratch, window, items);
            hipc_block_store_direct<S::ID>(out + window, items, HIPC_BLOCKED, total - window);
        }
    });
    EXPECT(totals, vector<Offset>(S::THREADS, Offset(wanted.size())));
    EXPECT(out, wanted);
    EXPECT(depths, wanted_depths);
}

void block_run_length(void **) {
    for (int longest : {0, 1, 3, 700})
        for (int one_in : {1, 9}) {
            check_run_length<Shape<128>, 2, 4, int>(longest, one_in);
            check_run_length<Shape<5, 7>, 3, 1, uint64_t>(longest, one_in);
        }
}

int run_folds() {
    const CMUnitTest tests[] = {TEST(block_reduce),    TEST(block_scan),      TEST(warp_reduce_and_scan),
                                TEST(lane_folds),      TEST(block_prefix),    TEST(single_items_and_lambdas),
                                TEST(block_histogram), TEST(block_run_length)};
    return cmocka_run_group_tests_name("folds", tests, nullptr, nullptr);
}
