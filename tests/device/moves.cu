// Loads, stores, exchanges, shuffles and neighbors.
#include "support.cuh"

// The block's and the warps' calls under one set of names.
template <class T, class S, int N> struct BlockCalls {
    using Scratch = hipc_block_exchange_scratch<T, S::ID, N>;
    static int threads() { return S::THREADS; }
    static __device__ int tile() { return blockIdx.x; }
    static __device__ void settle() { __syncthreads(); }
    template <class... A> static __device__ void load_direct(A &&...a) { hipc_block_load_direct<S::ID>(a...); }
    template <class... A> static __device__ void store_direct(A &&...a) { hipc_block_store_direct<S::ID>(a...); }
    template <class... A> static __device__ void load(A &&...a) { hipc_block_load(a...), settle(); }
    template <class... A> static __device__ void store(A &&...a) { hipc_block_store(a...), settle(); }
    template <class... A> static __device__ void exchange(A &&...a) { hipc_block_exchange(a...), settle(); }
    template <class... A> static __device__ void scatter(A &&...a) { hipc_block_scatter(a...), settle(); }
};

template <class T, class S, int N, int LANES> struct WarpCalls {
    static constexpr int W = lanes_on_device<LANES>;
    using Scratch = hipc_warp_exchange_scratch<T, S::ID, N, W>;
    static int threads() { return lanes_on_host<LANES>(); }
    static __device__ int tile() { return grid_thread() / W; }
    template <class... A> static __device__ void load_direct(A &&...a) { hipc_warp_load_direct<W>(a...); }
    template <class... A> static __device__ void store_direct(A &&...a) { hipc_warp_store_direct<W>(a...); }
    template <class... A> static __device__ void load(A &&...a) { hipc_warp_load(a...); }
    template <class... A> static __device__ void store(A &&...a) { hipc_warp_store(a...); }
    template <class... A> static __device__ void exchange(A &&...a) { hipc_warp_exchange(a...); }
    template <class... A> static __device__ void scatter(A &&...a) { hipc_warp_scatter(a...); }
};

constexpr int BLOCKS = 10;

// The tiles, with `fill` past each one's count.
template <class T> vector<T> cut(vector<T> tiles, const vector<int64_t> &counts, T fill) {
    const size_t tile = tiles.size() / counts.size();
    for (size_t i = 0; i < tiles.size(); i++)
        if (int64_t(i % tile) >= counts[i / tile]) tiles[i] = fill;
    return tiles;
}

// `skew` moves the arrays off the alignment that wide accesses need.
template <class T, class S, int N, class Calls> void check_load_and_store(int skew) {
    constexpr int COUNT = BLOCKS * S::THREADS * N;
    const int threads = Calls::threads(), tile = threads * N;
    const vector<T> padded = random_bits<T>(COUNT + skew), host(padded.begin() + skew, padded.end());
    const vector<int64_t> host_counts = counts_for(COUNT / tile, tile);
    const T *in = upload(padded) + skew, fill = random_bits<T>(1)[0];
    const int64_t *counts = upload(host_counts);
    T *loaded = zeros<T>(6 * COUNT), *stored = zeros<T>(6 * COUNT + skew) + skew;
    S::launch(BLOCKS, [=] __device__ {
        __shared__ typename Calls::Scratch scratch;
        const int64_t count = counts[Calls::tile()];
        const T *from = in + Calls::tile() * tile;
        T items[N], *to = stored + Calls::tile() * tile;
        const auto direct = [&](int form, auto layout, auto count) {
            Calls::load_direct(from, items, layout, count, fill);
            put(loaded + form * COUNT, items);
            Calls::store_direct(to + form * COUNT, items, layout, count);
        };
        const auto transposed = [&](int form, auto count) {
            Calls::load(scratch, from, items, count, fill);
            put(loaded + form * COUNT, items);
            Calls::store(scratch, to + form * COUNT, items, count);
        };
        direct(0, HIPC_BLOCKED, HIPC_ALL), transposed(1, HIPC_ALL);
        direct(2, HIPC_BLOCKED, count), transposed(3, count);
        direct(4, HIPC_STRIPED, count), direct(5, HIPC_WARP_STRIPED, count);
    });
    const vector<T> filled = cut(host, host_counts, fill);
    for (int form = 0; form < 4; form++) EXPECT(loaded + form * COUNT, form < 2 ? host : filled);
    EXPECT(loaded + 4 * COUNT, held(filled, HIPC_STRIPED, threads, N));
    EXPECT(loaded + 5 * COUNT, held(filled, HIPC_WARP_STRIPED, threads, N));
    for (int form = 0; form < 6; form++)
        EXPECT(stored + form * COUNT, form < 2 ? host : cut(host, host_counts, T()));
}

template <class T, class S, int N, class Calls> void check_exchange() {
    constexpr int COUNT = BLOCKS * S::THREADS * N;
    const int threads = Calls::threads(), tile = threads * N;
    const vector<T> host = random_bits<T>(COUNT);

    // Each tile is permuted, but for the items bound for its last place or two, which go astray.
    vector<int64_t> host_places(COUNT);
    vector<T> scattered(COUNT);
    const int kept = std::max(tile - 2, 1);
    for (int start = 0; start < COUNT; start += tile) {
        int64_t *places = &host_places[start];
        std::iota(places, places + tile, 0);
        std::shuffle(places, places + tile, generator());
        for (int i = 0; i < tile; i++) {
            if (places[i] < kept)
                scattered[start + places[i]] = host[start + i];
            else
                places[i] = places[i] == kept ? -1 : int64_t(1) << 32;
        }
    }
    const T *in = upload(host);
    const int64_t *places = upload(host_places);
    T *out = zeros<T>(8 * COUNT);
    S::launch(BLOCKS, [=] __device__ {
        __shared__ typename Calls::Scratch scratch;
        T items[N];
        int64_t own_places[N];
        get(in, items), get(places, own_places);
        const auto exchange = [&](int step, auto from, auto to) {
            Calls::exchange(scratch, items, from, to);
            put(out + step * COUNT, items);
        };
        const auto scatter = [&](int step, auto to) {
            get(in, items);
            Calls::scatter(scratch, items, own_places, to);
            Calls::store_direct(out + step * COUNT + Calls::tile() * tile, items, to, kept);
        };
        exchange(0, HIPC_BLOCKED, HIPC_STRIPED), exchange(1, HIPC_STRIPED, HIPC_WARP_STRIPED);
        exchange(2, HIPC_WARP_STRIPED, HIPC_BLOCKED), exchange(3, HIPC_BLOCKED, HIPC_WARP_STRIPED);
        exchange(4, HIPC_WARP_STRIPED, HIPC_STRIPED), exchange(5, HIPC_STRIPED, HIPC_BLOCKED);
        scatter(6, HIPC_BLOCKED), scatter(7, HIPC_STRIPED);
    });
    for (int step : {0, 4}) EXPECT(out + step * COUNT, held(host, HIPC_STRIPED, threads, N));
    for (int step : {1, 3}) EXPECT(out + step * COUNT, held(host, HIPC_WARP_STRIPED, threads, N));
    for (int step : {2, 5}) EXPECT(out + step * COUNT, host);
    for (int step : {6, 7}) EXPECT(out + step * COUNT, scattered);
}

template <class T, class S, int N, class Calls = BlockCalls<T, S, N>> void check_moves() {
    for (int skew : {0, 1}) check_load_and_store<T, S, N, Calls>(skew);
    check_exchange<T, S, N, Calls>();
}

void block_load_store_exchange(void **) {
    check_moves<uint32_t, Shape<128>, 8>();
    check_moves<uint8_t, Shape<8, 4, 3>, 4>();
    check_moves<Affine, Shape<77>, 2>();
    check_moves<double, Shape<20>, 5>();
}

void warp_load_store_exchange(void **) {
    check_moves<uint16_t, Shape<128>, 3, WarpCalls<uint16_t, Shape<128>, 3, 0>>();
    check_moves<uint64_t, Shape<6, 4>, 2, WarpCalls<uint64_t, Shape<6, 4>, 2, 4>>();
}

struct Squares {
    __device__ int operator[](int i) const { return i * i; }
};

void loads_convert_and_take_iterators(void **) {
    const uint8_t *bytes = upload(vector<uint8_t>(128, 200));
    int64_t *out = zeros<int64_t>(128);
    Shape<32>::launch(1, [=] __device__ {
        int squares[4], widened[4];
        hipc_block_load_direct<32>(Squares(), squares);
        hipc_block_load_direct<32>(bytes, widened);
        for (int i = 0; i < 4; i++) squares[i] -= widened[i];
        hipc_block_store_direct<32>(out, squares);
    });
    vector<int64_t> wanted(128);
    for (int i = 0; i < 128; i++) wanted[i] = i * i - 200;
    EXPECT(out, wanted);
}

template <class T, class S, int N> void check_shuffle() {
    constexpr int THREADS = S::THREADS, TILE = THREADS * N;
    const vector<T> host = random_bits<T>(TILE);
    vector<int> host_distances = random_below<int>(THREADS, 3 * THREADS);
    for (int &distance : host_distances) distance -= 3 * THREADS / 2;
    host_distances.front() = std::numeric_limits<int>::min(),
    host_distances.back() = std::numeric_limits<int>::max();
    const T *in = upload(host), gap = random_bits<T>(1)[0];
    const int *distances = upload(host_distances);
    T *results = zeros<T>(4 * THREADS), *out = zeros<T>(2 * TILE);
    S::launch(1, [=] __device__ {
        __shared__ hipc_block_shuffle_scratch<T, S::ID> scratch[4];
        const int thread = hipc_thread_id();
        results[thread] = hipc_block_shuffle(scratch[0], in[thread], distances[thread]);
        results[THREADS + thread] = hipc_block_rotate(scratch[1], in[thread], distances[thread]);
        T items[N];
        get(in, items);
        results[2 * THREADS + thread] = hipc_block_shuffle_up(scratch[2], items, gap);
        put(out, items), get(in, items);
        results[3 * THREADS + thread] = hipc_block_shuffle_down(scratch[3], items, gap);
        put(out + TILE, items);
    });
    vector<T> wanted(4 * THREADS), moved(2 * TILE, gap);
    for (int thread = 0; thread < THREADS; thread++) {
        const int64_t from = int64_t(thread) + host_distances[thread];
        wanted[thread] = host[from >= 0 && from < THREADS ? from : thread];
        wanted[THREADS + thread] = host[(from % THREADS + THREADS) % THREADS];
        wanted[2 * THREADS + thread] = host.back(), wanted[3 * THREADS + thread] = host.front();
    }
    for (int i = 1; i < TILE; i++) moved[i] = host[i - 1], moved[TILE + i - 1] = host[i];
    EXPECT(results, wanted);
    EXPECT(out, moved);
}

void block_shuffle(void **) {
    check_shuffle<uint32_t, Shape<1024>, 1>();
    check_shuffle<Affine, Shape<9, 5>, 3>();
    check_shuffle<uint8_t, Shape<1>, 2>();
}

// Odd blocks are told of the items outside their tile. With `Count` as hipc_all_t the counts are ignored.
template <class S, int N, class Count> void check_adjacent() {
    constexpr int TILE = S::THREADS * N, TILES = 16, COUNT = TILES * TILE;
    const vector<int> host = random_below<int>(COUNT + 1, 3);
    vector<int64_t> host_counts;
    for (int64_t count : counts_for(TILES / 2, TILE))
        host_counts.insert(host_counts.end(), 2, std::is_enum_v<Count> ? TILE : clamped(count, TILE));
    const int *in = upload(host);
    const int64_t *counts = upload(host_counts);
    int *out = zeros<int>(4 * COUNT);
    S::launch(TILES, [=] __device__ {
        __shared__ hipc_block_adjacent_scratch<int, S::ID> scratch[4];
        const int *tile = in + blockIdx.x * TILE;
        const int *before = blockIdx.x % 2 ? tile - 1 : nullptr,
                  *after = blockIdx.x % 2 ? tile + counts[blockIdx.x] : nullptr;
        const Count count = Count(std::is_enum_v<Count> ? 0 : counts[blockIdx.x]);
        int items[N], results[3][N] = {};
        get(in, items);
        hipc_block_adjacent_left(scratch[0], items, results[0], hipc_op_difference(), count, before);
        hipc_block_adjacent_heads(scratch[1], items, results[1], hipc_less(), count, before);
        hipc_block_adjacent_tails(scratch[2], items, results[2], hipc_unequal(), count, after);
        hipc_block_adjacent_right(scratch[3], items, items, hipc_op_difference(), count, after);
        for (int form = 0; form < 3; form++) put(out + form * COUNT, results[form]);
        put(out + 3 * COUNT, items);
    });
    vector<int> wanted(4 * COUNT);
    for (int i = 0; i < COUNT; i++) {
        const int64_t at = i % TILE, count = host_counts[i / TILE];
        const bool told = i / TILE % 2, has_left = at > 0 || told, has_right = at + 1 < count || told;
        wanted[3 * COUNT + i] = at < count && has_right ? host[i] - host[i + 1] : host[i];
        if (at >= count) continue;
        wanted[i] = has_left ? host[i] - host[i - 1] : host[i];
        wanted[COUNT + i] = !has_left || host[i - 1] < host[i];
        wanted[2 * COUNT + i] = !has_right || host[i] != host[i + 1];
    }
    EXPECT(out, wanted);
}

void block_adjacent(void **) {
    check_adjacent<Shape<128>, 4, hipc_all_t>();
    check_adjacent<Shape<5, 3, 3>, 3, int64_t>();
    check_adjacent<Shape<64>, 1, int>();
}

int run_moves() {
    const CMUnitTest tests[] = {TEST(block_load_store_exchange), TEST(warp_load_store_exchange),
                                TEST(loads_convert_and_take_iterators), TEST(block_shuffle), TEST(block_adjacent)};
    return cmocka_run_group_tests_name("moves", tests, nullptr, nullptr);
}
