#!/usr/bin/env python3
"""Times top-k, sampling and quantiles beside NumPy's, or CuPy's and PyTorch's, after checking the results.

bench/selection_vs_frameworks.py [--gpu] [--log2-items 24] [--jobs median]
"""

from collections.abc import Iterator
from ctypes import byref, c_double, c_int64
from typing import Any

from beside_frameworks import Case, Machine, c, compare, sized

VOCABULARY, TOP_P = 131072, 0.9
KINDS = ("", "tied", "dominant", "masked", "equal", "ascending")


def scores(m: Machine, rows: int, length: int, kind: str) -> Any:
    x = 3 * m.floats(rows, length)
    if kind == "tied":  # as bf16 has them
        return (x.view("uint32") & m.xp.uint32(0xFFFF0000)).view("float32")
    if kind == "dominant":
        x[:, length // 3] = 40
    if kind == "masked":
        x[m.floats(rows, length) < 2] = -m.xp.inf
    return m.xp.sort(x) if kind == "ascending" else m.xp.ones_like(x) if kind == "equal" else x


def top_k(m: Machine, rows: int, length: int, k: int, kind: str = "", *, in_order: bool = True) -> Iterator[Case]:
    xp, x = m.xp, scores(m, rows, length, kind)
    out, positions = xp.empty((rows, k), "float32"), xp.empty((rows, k), "int64")
    flags = 0 if in_order else c.TOPK_UNSORTED
    m.make_plan("topk", max_items=x.size, max_segments=rows, max_k=k, type=c.F32, flags=flags)
    ours = m.call(
        "topk_segmented", x, out, positions, x.size, k, byref(sized("segments", count=rows, length=length))
    )

    def theirs() -> Any:
        best = xp.argpartition(x, length - k)[:, length - k :]
        values = xp.take_along_axis(x, best if in_order else xp.sort(best), 1)
        return xp.take_along_axis(values, xp.argsort(-values), 1) if in_order else values

    name = f"top {k} of {rows} rows of {length} f32 {kind}".rstrip() + ("" if in_order else ", unsorted")
    # A tie at the cut may go to another position, and so shift the rest of its row.
    yield Case(name, ours, out, theirs, lambda: m.tensor(x).topk(k, sorted=in_order), True, 1 if in_order else 0.95)


def top_p(m: Machine, rows: int, kind: str = "") -> Iterator[Case]:
    xp, x = m.xp, scores(m, rows, VOCABULARY, kind)
    uniform, drawn = m.random.random(rows, dtype="float32"), xp.empty(rows, "int64")
    m.make_plan("sample", max_items=x.size, max_segments=rows, type=c.F32)
    segments = byref(sized("segments", count=rows, length=VOCABULARY))
    ours = m.call("sample", x, uniform, drawn, x.size, segments, 1.0, 0, TOP_P, None, None, None)

    def theirs() -> Any:
        weights, order = xp.exp(x - x.max(1, keepdims=True)), xp.argsort(-x, kind="stable")
        falling = xp.take_along_axis(weights, order, 1)
        sums = falling.cumsum(1, "float64")
        weights[xp.arange(rows)[:, None], order] = xp.where(sums - falling < TOP_P * sums[:, -1:], falling, 0)
        sums = weights.cumsum(1, "float64")
        return (sums <= uniform[:, None] * sums[:, -1:]).sum(1)

    def in_torch() -> Any:
        falling, order = m.tensor(x).softmax(-1).sort(descending=True)
        sums = falling.cumsum(-1)
        return order.gather(1, m.torch.searchsorted(sums, TOP_P * m.tensor(uniform)[:, None]))

    name = f"top-p sample of {rows} rows of {VOCABULARY} f32 {kind}".rstrip()
    yield Case(name, ours, drawn, theirs, in_torch, agreeing=0.9)  # rounding moves a few draws


def quantiles(m: Machine, name: str, x: Any, q: list[float]) -> Iterator[Case]:
    rows, length = x.shape
    out = m.xp.empty((len(q), rows), x.dtype)
    m.make_plan("quantile", max_items=x.size, max_segments=rows, type=c.F32 if x.itemsize == 4 else c.F64)
    segments = byref(sized("segments", count=rows, length=length))
    ours = m.call("quantile_segmented", x, out, x.size, (c_double * len(q))(*q), len(q), segments)
    axis = 1 if rows > 1 else None  # along a single row, CuPy 14.2 reads out of bounds
    yield Case(name, ours, out, lambda: m.xp.quantile(x, q, axis), lambda: m.tensor(x).sort())


def middle_item(m: Machine, x: Any) -> Iterator[Case]:
    out, k = m.xp.empty(1, x.dtype), x.size // 2
    m.make_plan("quantile", max_items=x.size, type=c.F32 if x.itemsize == 4 else c.F64)
    ours = m.call("kth", x, out, x.size, byref(c_int64(k)), 1)
    name = f"middle item of {x.size} f{8 * x.itemsize}"
    yield Case(name, ours, out, lambda: m.xp.partition(x, k)[k], lambda: m.tensor(x).median(), exact=True)


def cases(m: Machine, n: int) -> Iterator[Case]:
    rows = max(1, n // 2 // VOCABULARY)
    shapes = [(rows, VOCABULARY, 50), (1, VOCABULARY, 2048), (rows, VOCABULARY, 2048), (4, 8192, 512)]
    for shape in [*shapes, (16 * rows, 8192, 512), (max(1, rows // 4), VOCABULARY, 8192)]:
        yield from top_k(m, *shape)
        yield from top_k(m, *shape, in_order=False)
    for kind in KINDS[1:]:
        yield from top_k(m, rows, VOCABULARY, 2048, kind)
    yield from top_p(m, 1)
    for kind in KINDS:
        yield from top_p(m, rows, kind)
    x = m.floats(1, n)
    yield from quantiles(m, "median f32", x, [0.5])
    yield from quantiles(m, "deciles f32", x, [i / 10 for i in range(1, 10)])
    yield from quantiles(m, "percentiles f32", x, [i / 100 for i in range(1, 100)])
    for length in (8, 128, 4096):
        yield from quantiles(m, f"median of rows of {length} f32", x.reshape(-1, length), [0.5])
    for items in (x[0, :4000], x[0, :100000], x[0], x[0].astype("float64")):
        yield from middle_item(m, items)


if __name__ == "__main__":
    compare(cases, __doc__)
