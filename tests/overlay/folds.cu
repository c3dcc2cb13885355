#include "support.cuh"

namespace {

struct OwnSum {
    __host__ __device__ int operator()(int a, int b) const { return a + b; }
};

// It starts anew wherever the keys change, if there are any.
template <class Out, class In, class Op>
std::vector<Out> scanned(const std::vector<In> &in, Op op, Out start, bool exclusive,
                         const std::vector<int> &keys = {}) {
    std::vector<Out> made;
    Out total = start;
    for (size_t i = 0; i < in.size(); i++) {
        if (i && !keys.empty() && keys[i] != keys[i - 1]) total = start;
        const Out before = total;
        total = Out(op(total, Out(in[i])));
        made.push_back(exclusive ? before : total);
    }
    return made;
}

template <class Out, class Offset, class Op>
std::vector<Out> reduced(const std::vector<int> &in, const std::vector<Offset> &cuts, Op op, Out start) {
    std::vector<Out> made;
    for (size_t s = 0; s + 1 < cuts.size(); s++)
        made.push_back(std::accumulate(in.begin() + cuts[s], in.begin() + cuts[s + 1], start, op));
    return made;
}

const auto least = [](int a, int b) { return std::min(a, b); };
const auto greatest = [](int a, int b) { return std::max(a, b); };
constexpr std::plus<> add;

} // namespace

void test_scans() {
    const std::vector<int> items = numbers<int>(-1000, 1000), keys = numbers<int>(0, 9, 12);
    const Device<int> in(items), by(keys), out(COUNT);
    const Device<int64_t> wide(COUNT);
    RUN(HIPC, DeviceScan, InclusiveSum, in.data, out.data, COUNT);
    expect(out.data, scanned(items, add, 0, false));
    RUN(HIPC, DeviceScan, ExclusiveSum, in.data, out.data, items.size(), 0);
    expect(out.data, scanned(items, add, 0, true));
    RUN(HIPC, DeviceScan, InclusiveScan, in.data, out.data, Max{}, COUNT);
    expect(out.data, scanned(items, greatest, INT32_MIN, false));
    RUN(HIPC, DeviceScan, ExclusiveScan, in.data, wide.data, Plus{}, INT64_C(1) << 40, unsigned(COUNT));
    expect(wide.data, scanned(items, add, INT64_C(1) << 40, true));

    const GPU(Stream_t) stream = nullptr;
    if (const Device<int> a(items); RUN(HIPC, DeviceScan, InclusiveSum, a.data, COUNT, stream))
        expect(a.data, scanned(items, add, 0, false));
    if (const Device<int> a(items); RUN(HIPC, DeviceScan, ExclusiveSum, a.data, COUNT))
        expect(a.data, scanned(items, add, 0, true));
    if (const Device<int> a(items); RUN(HIPC, DeviceScan, InclusiveScan, a.data, Max{}, COUNT, stream))
        expect(a.data, scanned(items, greatest, INT32_MIN, false));
    if (const Device<int> a(items); RUN(HIPC, DeviceScan, ExclusiveScan, a.data, Plus{}, -7, COUNT, stream))
        expect(a.data, scanned(items, add, -7, true));

    RUN(HIPC, DeviceScan, InclusiveSumByKey, by.data, in.data, out.data, COUNT);
    expect(out.data, scanned(items, add, 0, false, keys));
    RUN(HIPC, DeviceScan, ExclusiveSumByKey, by.data, in.data, out.data, COUNT, {}, stream);
    expect(out.data, scanned(items, add, 0, true, keys));
    RUN(HIPC, DeviceScan, InclusiveScanByKey, by.data, in.data, out.data, Max{}, COUNT);
    expect(out.data, scanned(items, greatest, INT32_MIN, false, keys));
    RUN(HIPC, DeviceScan, ExclusiveScanByKey, by.data, in.data, out.data, Plus{}, 5, COUNT);
    expect(out.data, scanned(items, add, 5, true, keys));

    // These sums are exact in any order.
    const std::vector<float> floats = numbers<float>(1, 9);
    if (const Device<float> a(floats); RUN(HIPC, DeviceScan, InclusiveSum, a.data, a.data, COUNT))
        expect(a.data, scanned(floats, add, 0.f, false));

    if (RUN(VENDOR, DeviceScan, InclusiveScan, in.data, out.data, OwnSum{}, COUNT))
        expect(out.data, scanned(items, add, 0, false));
    const std::vector<unsigned> large = numbers<unsigned>(1 << 30, INT32_MAX);
    if (const Device<unsigned> a(large); RUN(VENDOR, DeviceScan, InclusiveSum, a.data, wide.data, COUNT)) {
        const std::vector<unsigned> wrapped = scanned(large, add, 0u, false);
        expect(wide.data, std::vector<int64_t>(wrapped.begin(), wrapped.end()));
    }

#ifndef __HIP__
    RUN(HIPC, DeviceScan, InclusiveScanInit, in.data, out.data, Plus{}, 9, COUNT);
    expect(out.data, scanned(items, add, 9, false));
    const std::vector<uint8_t> bytes = numbers<uint8_t>(0, 255);
    if (const Device<uint8_t> a(bytes); RUN(HIPC, DeviceScan, ExclusiveSum, a.data, out.data, COUNT))
        expect(out.data, scanned(bytes, add, 0, true));
#endif
}

template <class Offset> static void test_segmented_reductions(const std::vector<int> &items, int segments) {
    const std::vector<Offset> cuts = offsets<Offset>(segments);
    const Device<int> in(items), out(segments);
    const Device<Offset> at(cuts);
    RUN(HIPC, DeviceSegmentedReduce, Sum, in.data, out.data, segments, at.data, at.data + 1);
    expect(out.data, reduced(items, cuts, add, 0));
    RUN(HIPC, DeviceSegmentedReduce, Min, in.data, out.data, int64_t(segments), at.data, at.data + 1);
    expect(out.data, reduced(items, cuts, least, INT32_MAX));
    RUN(HIPC, DeviceSegmentedReduce, Max, in.data, out.data, segments, at.data, at.data + 1, 0);
    expect(out.data, reduced(items, cuts, greatest, INT32_MIN));
    RUN(HIPC, DeviceSegmentedReduce, Reduce, in.data, out.data, segments, at.data, at.data + 1, Plus{}, -3);
    expect(out.data, reduced(items, cuts, add, -3));
}

void test_reductions() {
    const std::vector<int> items = numbers<int>(-100000, 100000), keys = numbers<int>(0, 9, 12), whole = {0, COUNT};
    const Device<int> in(items), by(keys), out(COUNT), keys_out(COUNT), runs(1);
    const Device<int64_t> wide(1);
    RUN(HIPC, DeviceReduce, Sum, in.data, wide.data, COUNT);
    expect(wide.data, reduced(items, whole, add, INT64_C(0)));
    RUN(HIPC, DeviceReduce, Min, in.data, out.data, items.size());
    expect(out.data, reduced(items, whole, least, INT32_MAX));
    RUN(HIPC, DeviceReduce, Max, in.data, out.data, COUNT, 0);
    expect(out.data, reduced(items, whole, greatest, INT32_MIN));
    RUN(HIPC, DeviceReduce, Reduce, in.data, out.data, COUNT, Plus{}, -11);
    expect(out.data, reduced(items, whole, add, -11));
#if !defined(__HIP__) && CUB_VERSION >= 300100
    RUN(HIPC, DeviceSegmentedReduce, Sum, in.data, out.data, 3, 8);
    expect(out.data, reduced(items, std::vector<int>{0, 8, 16, 24}, add, 0));
    if (RUN(VENDOR, DeviceSegmentedReduce, Sum, in.data, out.data, int64_t(2), 100, nullptr))
        expect(out.data, reduced(items, std::vector<int>{0, 100, 200}, add, 0));
#endif
    if (RUN(VENDOR, DeviceReduce, Sum, in.data, wide.data, 0)) expect_count(wide.data, 0);
    if (const Device<float> a({2, 7, 1}), b(1); RUN(VENDOR, DeviceReduce, Max, a.data, b.data, 3))
        expect(b.data, {7.f});

    std::vector<int> cuts, heads;
    for (int i = 0; i < COUNT; i++)
        if (i == 0 || keys[i] != keys[i - 1]) cuts.push_back(i), heads.push_back(keys[i]);
    cuts.push_back(COUNT);
    RUN(HIPC, DeviceReduce, ReduceByKey, by.data, keys_out.data, in.data, out.data, runs.data, Plus{}, COUNT);
    expect(keys_out.data, heads), expect(out.data, reduced(items, cuts, add, 0)),
        expect_count(runs.data, heads.size());
    RUN(HIPC, DeviceReduce, ReduceByKey, by.data, Discard{}, Constant<int>(1), out.data, wide.data, Plus{}, COUNT);
    expect(out.data, reduced(std::vector<int>(COUNT, 1), cuts, add, 0)), expect_count(wide.data, heads.size());

    test_segmented_reductions<int>(items, 9000);
    test_segmented_reductions<int>(items, 20);
    if (has_gpu()) test_segmented_reductions<int64_t>(items, 20); // the CPU's scratch would follow the bound
}
