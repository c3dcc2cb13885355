// Temporary storage, streams, graphs and threads; and calls that must compile as they did without hipc.
#include "support.cuh"

#include <thread>

namespace {

struct Sum {
    std::vector<int> items = numbers<int>(0, 99);
    Device<int> in{items}, out{1};

    GPU(Error_t) call(void *temp, size_t &bytes, int count, GPU(Stream_t) stream = nullptr) const {
        return vendor::DeviceReduce::Sum(temp, bytes, in.data, out.data, count, stream);
    }
    void check_first(int count) const {
        expect(out.data, {std::accumulate(items.begin(), items.begin() + count, 0)});
    }
};

void reuses_storage_for_fewer_items() {
    const Sum sum;
    run("DeviceReduce::Sum", HIPC,
        [&](void *temp, size_t &bytes) { return sum.call(temp, bytes, temp ? 100 : COUNT); });
    sum.check_first(100);
}

// Plans are kept from call to call, and there are more counts here than places for them.
void serves_many_counts_in_turn() {
    const Sum sum;
    for (int turn = 0; turn < 300; turn++) {
        const int count = COUNT - 31 * (turn % 150);
        run("DeviceReduce::Sum", HIPC, [&](void *temp, size_t &bytes) { return sum.call(temp, bytes, count); });
        sum.check_first(count);
    }
}

void leaves_short_storage_to_the_vendor() {
    const Device<int> keys(numbers<int>(0, 9)), out(COUNT), kept(1);
    size_t one_byte = 1;
    run("DeviceSelect::Unique", VENDOR, [&](void *temp, size_t &bytes) {
        const auto error =
            vendor::DeviceSelect::Unique(temp, temp ? one_byte : bytes, keys.data, out.data, kept.data, COUNT);
        return error == GPU(ErrorInvalidValue) ? GPU(Success) : error; // the vendor finds it too short as well
    });
    (void)GPU(GetLastError)();
    expect_count(kept.data, 0);
}

void is_captured() {
    const Sum sum;
    GPU(Stream_t) stream;
    check(GPU(StreamCreate)(&stream) == GPU(Success), "a stream");
    run("DeviceReduce::Sum", HIPC, [&](void *temp, size_t &bytes) {
        if (!temp) return sum.call(temp, bytes, COUNT, stream);
        GPU(Graph_t) graph;
        GPU(GraphExec_t) ready;
        const bool captured = GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)) == GPU(Success) &&
                              sum.call(temp, bytes, COUNT, stream) == GPU(Success) &&
                              GPU(StreamEndCapture)(stream, &graph) == GPU(Success) &&
                              GPU(GraphInstantiateWithFlags)(&ready, graph, 0) == GPU(Success);
        expect(sum.out.data, {0});
        return captured ? GPU(GraphLaunch)(ready, stream) : GPU(ErrorUnknown);
    });
    sum.check_first(COUNT);
}

void serves_several_threads() {
    constexpr int THREADS = 4;
    const Sum sums[THREADS];
    size_t bytes = 0;
    (void)sums[0].call(nullptr, bytes, COUNT);
    const Device<char> temp(THREADS * bytes + 1);
    std::vector<std::thread> threads;
    for (int t = 0; t < THREADS; t++) {
        std::printf("DeviceReduce::Sum hipc\n");
        threads.emplace_back([&, t, bytes]() mutable { (void)sums[t].call(temp.data + t * bytes, bytes, COUNT); });
    }
    for (std::thread &thread : threads) thread.join();
    for (const Sum &sum : sums) sum.check_first(COUNT);
}

void keeps_the_vendors_other_overloads() {
    const Device<int> in({3, 1, 2}), out(3), start(std::vector{10});
    size_t bytes = 0;
    const vendor::FutureValue<int> future(start.data);
    (void)vendor::DeviceScan::ExclusiveScan(nullptr, bytes, in.data, out.data, Plus{}, future, 3);
    (void)vendor::DeviceScan::InclusiveSum<int *, int *>(NULL, bytes, nullptr, nullptr, 3);
    GPU(Error_t)
    (*const sort)(void *, size_t &, const float *, float *, int, int, int, GPU(Stream_t)) =
        vendor::DeviceRadixSort::SortKeys;
    (void)sort;

    const Device<float> keys({3, 1, 2}), sorted(3);
    run("DeviceRadixSort::SortKeys", HIPC, [&](void *temp, size_t &size) {
        return vendor::DeviceRadixSort::SortKeys<float>(temp, size, keys.data, sorted.data, 3);
    });
    expect(sorted.data, {1.f, 2.f, 3.f});
}

} // namespace

void test_protocol() {
    reuses_storage_for_fewer_items();
    serves_many_counts_in_turn();
    leaves_short_storage_to_the_vendor();
    serves_several_threads();
    keeps_the_vendors_other_overloads();
    if (has_gpu())
        is_captured();
    else
        std::fprintf(stderr, "skipped on cpu: a capture needs a GPU\n");
}
