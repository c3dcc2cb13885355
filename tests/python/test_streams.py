"""Streams and graphs. A kernel that sleeps holds a stream up, so that a missing order or an early reuse shows."""

import contextlib
import weakref

import numpy as np
import pytest

import hipc

COUNT = 1 << 20
SLEEP_CYCLES = 500_000_000  # a quarter of a second: a busy host must get through a call meanwhile
RISING = np.arange(1, COUNT + 1)
SLEEP = """extern "C" __global__ void sleep(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""


class Torch:
    def __init__(self, torch):
        self.torch, self.cuda = torch, torch.cuda
        self.stream, self.on, self.synchronize = self.cuda.Stream, self.cuda.stream, self.cuda.synchronize

    def full(self, value):
        return self.torch.full((COUNT,), value, device="cuda")

    def sleep(self):
        self.cuda._sleep(SLEEP_CYCLES)

    def is_idle(self, stream=None):
        return (stream or self.cuda.current_stream()).query()

    def handle(self, stream):
        return stream.cuda_stream

    @contextlib.contextmanager
    def capture(self):
        graph = self.cuda.CUDAGraph()
        with self.cuda.graph(graph):
            yield
        self.replay = graph.replay


class CuPy:
    def __init__(self, cupy):
        self.cupy, self.synchronize, self.kernel = (
            cupy,
            cupy.cuda.Device().synchronize,
            cupy.RawKernel(SLEEP, "sleep"),
        )

    def stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def on(self, stream):
        return stream

    def full(self, value):
        return self.cupy.full(COUNT, value)

    def sleep(self):
        self.kernel((1,), (1,), (np.int64(SLEEP_CYCLES),))

    def is_idle(self, stream=None):
        return (stream or self.cupy.cuda.get_current_stream()).done

    def handle(self, stream):
        return stream.ptr

    @contextlib.contextmanager
    def capture(self):
        with self.stream() as stream:
            stream.begin_capture()
            yield
            self.replay = stream.end_capture().launch


@pytest.fixture(params=["torch-cuda", "cupy"])
def gpu(request, make_home):
    home = make_home(request.param)
    gpu = (Torch if home.framework == "torch" else CuPy)(home.module)
    gpu.put, gpu.check, gpu.side = home.put, home.check, gpu.stream()
    # The first use of a kernel, or of a stream's memory, may wait for the whole device.
    for stream in (gpu.side, None):
        x = gpu.full(0)
        x[...] = 0
        spare = [hipc.scan(x[::step], stream=stream) for step in (1, 1, 1, 2)] + [gpu.full(0) for _ in range(4)]
        hipc.gather(x, x, mode="wrap", stream=stream)
    del spare
    gpu.sleep()
    gpu.synchronize()
    return gpu


@pytest.fixture(params=["object", "handle"])
def side(request, gpu):
    return gpu.side if request.param == "object" else gpu.handle(gpu.side)


def test_the_current_stream_is_the_default(gpu):
    x = gpu.full(0)
    gpu.synchronize()
    with gpu.on(gpu.side):
        gpu.sleep()
        x[...] = 1
        result = hipc.scan(x)
    gpu.synchronize()
    gpu.check(result, RISING)


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("maker", ["current", "side"])
def test_a_call_follows_the_work_that_made_its_inputs(gpu, side, maker, step):
    x = gpu.full(0)
    gpu.synchronize()
    with gpu.on(gpu.side) if maker == "side" else contextlib.nullcontext():
        gpu.sleep()
        x[...] = 1
    result = hipc.scan(x[::step], stream=side)
    assert not gpu.is_idle(gpu.side)
    gpu.synchronize()
    gpu.check(result, RISING[: COUNT // step])


def test_a_call_follows_one_on_another_stream_that_writes_its_input(gpu, side):
    x, middle, results = gpu.full(1), gpu.full(0), [gpu.full(0), gpu.full(0)]
    with gpu.on(gpu.side):
        gpu.sleep()
    hipc.scan(x, out=middle, stream=side)
    hipc.scan(middle, out=results[0], stream=gpu.stream())
    hipc.scan(middle, out=results[1])
    gpu.synchronize()
    for result in results:
        gpu.check(result, RISING.cumsum())


def test_writers_of_one_array_keep_their_order(gpu, side):
    ones, sevens, result = gpu.full(1), gpu.full(7), gpu.full(0)
    with gpu.on(gpu.side):
        gpu.sleep()
    hipc.scan(sevens, out=result, stream=side)
    hipc.scan(ones, out=result, stream=gpu.stream())
    gpu.synchronize()
    gpu.check(result, RISING)


@pytest.mark.parametrize("step", [1, 2])
def test_arrays_outlive_the_call(gpu, side, step):
    with gpu.on(gpu.side):
        gpu.sleep()
    result = hipc.scan(gpu.full(1)[::step], stream=side)
    hipc.scan(gpu.full(1), out=gpu.full(0), stream=side)
    later = [gpu.full(7) for _ in range(3)]
    gpu.synchronize()
    gpu.check(result, RISING[: COUNT // step])
    for array in later:
        gpu.check(array, np.full(COUNT, 7))


def test_arrays_are_let_go(gpu, side):
    x = gpu.full(1)
    alive = weakref.ref(x)
    hipc.scan(x, stream=side)
    del x
    gpu.synchronize()
    hipc.scan(gpu.full(1))
    assert alive() is None


def test_neither_the_host_nor_the_current_stream_waits(gpu, side):
    x = gpu.full(0)
    with gpu.on(gpu.side):
        gpu.sleep()
    for mode in ("skip", "wrap"):
        hipc.gather(x, x, mode=mode, stream=side)
    gpu.check(x[:1], np.array([0]))
    assert gpu.is_idle() and not gpu.is_idle(gpu.side)
    gpu.synchronize()


@pytest.mark.parametrize("count", [3000, 3_000_000])
def test_graph_capture(gpu, rng, count):
    x, edges = gpu.put(np.zeros(count, "int64")), gpu.put([0, 10, 2**40])
    with gpu.capture():
        order, best, counts = hipc.argsort(x), hipc.topk(x, 10)[0], hipc.histogram(x, edges)
        in_order, sums = hipc.gather(x, order, mode="wrap"), hipc.scan(x, stream=gpu.side)
    for _ in range(2):
        items = rng.integers(0, 2**40, count)
        x[...] = gpu.put(items)
        gpu.replay()
        gpu.check(in_order, np.sort(items))
        gpu.check(sums, items.cumsum())
        gpu.check(best, np.sort(items)[:-11:-1])
        gpu.check(counts, np.histogram(items, [0, 10, 2**40])[0])


def test_a_capture_survives_what_it_refuses(gpu):
    x, mask = gpu.full(1), gpu.put([True])
    with gpu.capture():
        for words, call in [
            ("mode", lambda: hipc.gather(x, x)),
            ("mode", lambda: hipc.scatter(x, x)),
            ("mode", lambda: hipc.spmv(x, x, x, x)),
            ("length of its result", lambda: hipc.nonzero(mask)),
            ("without a range", lambda: hipc.histogram(x, 4)),
            ("offsets would have to be copied", lambda: hipc.sort(x, offsets=[0, 1])),
        ]:
            with pytest.raises(hipc.ArgumentError, match=f"being captured.*{words}"):
                call()
        sums, (positions, count) = hipc.scan(x), hipc.nonzero(mask, size=2)
    gpu.replay()
    gpu.check(sums, RISING)
    gpu.check(positions, np.array([0, 0]))
    gpu.check(count, np.array(1))


def test_a_captured_stream_that_is_not_current(make_home):
    cupy = make_home("cupy").module
    stream, x = cupy.cuda.Stream(), cupy.ones(COUNT, "int64")
    stream.begin_capture()
    sums = hipc.scan(x, stream=stream)
    stream.end_capture().launch()
    np.testing.assert_array_equal(sums.get(), RISING)
