"""What is particular to each framework: streams, graphs, bfloat16 and JAX's 32 bits."""

import os
import subprocess
import sys

import numpy as np
import pytest

import hipc

SLEEP_CYCLES = 100_000_000


@pytest.mark.parametrize("explicit", [False, True])
def test_torch_streams(make_home, explicit):
    torch = make_home("torch-cuda").module
    side, x = torch.cuda.Stream(), torch.zeros(1 << 20, device="cuda")
    wanted = torch.arange(1, len(x) + 1, device="cuda").float()
    hipc.scan(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLEEP_CYCLES)  # a scan on any other stream would see the zeros
        x.fill_(1)
        result = None if explicit else hipc.scan(x)
    if explicit:
        result = hipc.scan(x, stream=side.cuda_stream)
    side.synchronize()
    assert torch.equal(result, wanted)


@pytest.mark.parametrize("explicit", [False, True])
def test_cupy_streams(make_home, explicit):
    cupy = make_home("cupy").module
    side, x, busy = cupy.cuda.Stream(non_blocking=True), cupy.zeros(1 << 20, "int32"), cupy.zeros(1 << 27, "int32")
    hipc.scan(x)
    cupy.cuda.Device().synchronize()
    with side:
        for _ in range(100):
            busy.fill(1)
        x.fill(1)
        result = None if explicit else hipc.scan(x)
    if explicit:
        result = hipc.scan(x, stream=side)
    side.synchronize()
    np.testing.assert_array_equal(result.get(), np.arange(1, len(x) + 1))


@pytest.mark.parametrize("count", [3000, 3_000_000])
def test_torch_graph_capture(make_home, count):
    torch = make_home("torch-cuda").module
    x, graph = torch.zeros(count, dtype=torch.int64, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        order, sums, best = hipc.argsort(x), hipc.scan(x), hipc.topk(x, 10)[0]
    for _ in range(3):
        x.random_(0, 1 << 40)
        graph.replay()
        assert torch.equal(order, x.argsort(stable=True))
        assert torch.equal(sums, x.cumsum(0))
        assert torch.equal(best, x.topk(10).values)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_torch_specials(make_home, name):
    home = make_home(name)
    torch = home.module
    x = torch.randn(1000, device=home.device).bfloat16()
    assert torch.equal(hipc.sort(x), x.sort().values)
    assert hipc.reduce(x, dtype=torch.float32).item() == pytest.approx(x.double().sum().item(), abs=1e-3)
    negated = torch.complex(x.float(), x.float()).conj().imag
    assert torch.equal(hipc.sort(negated), (-x.float()).sort().values)
    saved = x.clone()
    loss = (torch.ones_like(x, requires_grad=True) * saved).sum()
    hipc.sort(saved, out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with pytest.raises(hipc.UnsupportedError, match="detach"):
        hipc.sort(x.clone().requires_grad_())
    with pytest.raises(hipc.UnsupportedError, match="dense"):
        hipc.sort(x.to_sparse())
    with pytest.raises(hipc.UnsupportedError, match="is from NumPy"):
        hipc.select(x, np.ones(1000, bool))


@pytest.mark.parametrize("name", ["jax-cpu", "jax-gpu"])
def test_jax_without_64_bits(make_home, name, rng):
    home = make_home(name)
    home.module.config.update("jax_enable_x64", False)
    x = rng.random(1000, "float32")
    there = home.put(x)
    home.check(hipc.argsort(there), x.argsort(stable=True).astype("int32"))
    home.check(hipc.reduce(there, "argmax"), np.array(x.argmax(), "int32"))
    home.check(hipc.histogram(there, 4, (0, 1)), np.histogram(x, 4, (0, 1))[0].astype("int32"))
    home.check(hipc.select(there, there > 0.9), x[x > 0.9])
    with pytest.raises(hipc.UnsupportedError, match="jax_enable_x64"):
        hipc.reduce(there, dtype="float64")
    with pytest.raises(hipc.UnsupportedError, match="traced"):
        home.module.jit(hipc.sort)(there)


def test_a_missing_back_end_says_how_to_get_it(tmp_path):
    program = "from hipc._plans import plan; plan((2, 0), 'select', type=1)"
    environment = {**os.environ, "HIPC_MODULE_PATH": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False
    )
    assert "DeviceError: the cuda module is missing" in result.stderr
    assert "-Csetup-args=-Dcuda=enabled" in result.stderr
