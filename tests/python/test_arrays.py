"""Awkward arrays, outputs, errors and threads."""

import array
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hipc


def test_strided_arrays_are_read_right(home, rng):
    x = rng.random((30, 20))
    home.check(hipc.sort(home.put(x)[::2, 3]), np.sort(x[::2, 3]))
    home.check(hipc.sort(home.put(x).T), np.sort(x.T))


def test_out(home, rng):
    x = rng.integers(0, 9, 500)
    there = home.put(x)
    if home.framework == "jax":
        with pytest.raises(hipc.UnsupportedError, match="cannot be written"):
            hipc.sort(there, out=there)
        return
    with pytest.raises(hipc.ArgumentError, match="must be int64 of shape"):
        hipc.sort(there, out=there[:10])
    with pytest.raises(hipc.ArgumentError, match="not contiguous"):
        hipc.sort(there[:250], out=there[::2])
    with pytest.raises(hipc.ArgumentError, match="overlaps"):
        hipc.sort(there[1:], out=there[:-1])
    home.check(there, x)
    assert hipc.sort(there, out=there) is there
    home.check(there, np.sort(x))
    home.check(hipc.unique_consecutive(there, out=there), np.unique(x))


def test_odd_numpy_arrays():
    unaligned = np.frombuffer(b"\0" + np.int32([3, 1, 2]).tobytes(), "int32", offset=1)
    assert hipc.sort(unaligned).tolist() == [1, 2, 3]
    assert hipc.scan(np.broadcast_to(np.int32(2), 3)).tolist() == [2, 4, 6]
    assert hipc.scan(np.arange(4)[::-1]).tolist() == [3, 5, 6, 6]


class Foreign:
    def __init__(self, held, device=(1, 0)):
        self.__dlpack__ = held.__dlpack__
        self.__dlpack_device__ = lambda: device


def test_other_dlpack_arrays():
    assert hipc.sort(Foreign(np.array([2, 1]))).tolist() == [1, 2]
    with pytest.raises(hipc.UnsupportedError, match="from_dlpack"):
        hipc.sort(Foreign(np.array([2, 1]), (2, 0)))


X = np.arange(4)
READ_ONLY = np.frombuffer(X.tobytes(), X.dtype)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "byte-swapped", lambda: hipc.sort(X.astype(">i4"))),
        (TypeError, "complex128 is not one of", lambda: hipc.sort(X * 1j)),
        (TypeError, "datetime64", lambda: hipc.sort(X.astype("datetime64[s]"))),
        (TypeError, "masked", lambda: hipc.sort(np.ma.array(X))),
        (TypeError, "x is a list", lambda: hipc.sort([1, 2])),
        (TypeError, "x is a array", lambda: hipc.sort(array.array("i", [1]))),
        (TypeError, "mask has type int64", lambda: hipc.select(X, X)),
        (TypeError, "needles has type float64", lambda: hipc.searchsorted(X, X / 2)),
        (TypeError, "offsets must hold integers", lambda: hipc.sort(X, offsets=[0, 1.5])),
        (TypeError, "op is bitwise", lambda: hipc.reduce(X / 2, "xor")),
        (TypeError, "does not widen", lambda: hipc.scan(X, dtype="int8")),
        (ValueError, "is a scalar", lambda: hipc.sort(np.array(1))),
        (ValueError, "read-only", lambda: hipc.sort(X, out=READ_ONLY)),
        (ValueError, "mask has shape", lambda: hipc.select(X, X[1:] > 0)),
        (ValueError, "takes one dimension", lambda: hipc.unique_consecutive(X.reshape(2, 2))),
        (ValueError, "values has shape", lambda: hipc.sort_pairs(X, X[1:])),
        (ValueError, "op is 'mean'", lambda: hipc.reduce(X, "mean")),
        (ValueError, "k is -1", lambda: hipc.topk(X, -1)),
        (ValueError, "offsets is empty", lambda: hipc.reduce(X, offsets=X[:0])),
        (ValueError, "lower is 3 and upper 1", lambda: hipc.histogram(X, 2, (3, 1))),
        (ValueError, "finite range", lambda: hipc.histogram(X * np.nan, 2)),
        (ValueError, "must not fall", lambda: hipc.histogram(X, [2, 1])),
        (ValueError, "must not fall", lambda: hipc.histogram(X, X[::-1])),
        (TypeError, "no integer type holds both", lambda: hipc.histogram(X, X.astype("uint64"))),
        (TypeError, "positions must hold integers", lambda: hipc.gather(X, [True, False])),
        (ValueError, "descending is -1", lambda: hipc.sort(X, -1)),
        (ValueError, "largest is 0", lambda: hipc.topk(X, 2, 0)),
        (ValueError, "has no streams", lambda: hipc.sort(X, stream=1)),
    ],
)
def test_refusals_name_the_cause(error, words, call):
    with pytest.raises(error, match=words) as caught:
        call()
    assert isinstance(caught.value, hipc.Error)


def test_threads_share_plans(home, rng):
    arrays = [rng.random(20000) for _ in range(16)]
    with ThreadPoolExecutor(8) as pool:
        for result, x in zip(pool.map(hipc.sort, [home.put(x) for x in arrays]), arrays, strict=True):
            home.check(result, np.sort(x))
