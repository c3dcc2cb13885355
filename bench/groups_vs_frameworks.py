#!/usr/bin/env python3
"""Times whole jobs on axes, masks and groups beside NumPy's, or CuPy's and PyTorch's, after checking the results.

bench/groups_vs_frameworks.py [--gpu] [--log2-items 24] [--jobs scatter]
"""

from collections.abc import Iterator
from ctypes import addressof, byref, c_float, c_int64
from pathlib import Path
from typing import Any

from beside_frameworks import Case, Machine, c, compare, sized


def whole_reductions(m: Machine, n: int) -> Iterator[Case]:
    xp, x, y = m.xp, m.floats(n), m.floats(n)
    mask, out = y > 0, xp.empty(2, "float32")
    m.make_plan("reduce", max_items=n, type=c.F32, flags=c.REDUCE_TIMES)
    ours = m.call("reduce", x, out, None, n, None, factors=y)
    yield Case("dot f32", ours, out[0:1], lambda: x @ y, lambda: m.tensor(x) @ m.tensor(y))
    m.make_plan("reduce", max_items=n, type=c.F32, flags=c.REDUCE_SQUARE)
    ours = m.call("reduce", x, out, None, n, None)
    yield Case("sum of squares f32", ours, out[0:1], lambda: x @ x, lambda: m.tensor(x).norm())
    m.make_plan("reduce", max_items=n, type=c.F32, op=c.OP_MIN_MAX)
    yield Case("min and max f32", ours, out, lambda: xp.stack([x.min(), x.max()]), lambda: m.tensor(x).aminmax())
    m.make_plan("reduce", max_items=n, type=c.F32)
    ours = m.call("reduce", x, out, None, n, None, mask=mask)
    yield Case(
        "masked sum f32", ours, out[0:1], lambda: (x * mask).sum(), lambda: (m.tensor(x) * m.tensor(mask)).sum()
    )


def masks(m: Machine, n: int) -> Iterator[Case]:
    """The others get the mask as bytes."""
    xp, x, mask, bins = m.xp, m.floats(n), m.floats(n) > 0, 256
    bitmap, out = xp.packbits(mask.reshape(-1, 8)[:, ::-1].ravel()), xp.empty(1, "float32")
    m.make_plan("reduce", max_items=n, type=c.F32)
    ours = m.call("reduce", x, out, None, n, None, mask=bitmap, flags=c.CALL_BITMAP)
    yield Case(
        "sum f32 by a bitmap", ours, out, lambda: (x * mask).sum(), lambda: (m.tensor(x) * m.tensor(mask)).sum()
    )
    samples, counts = m.positions(n, bins, False), xp.empty(bins, "int64")
    m.make_plan("histogram", max_items=n, max_bins=bins, type=c.I32)
    yield Case(
        f"masked histogram i32 {bins} bins",
        m.call("histogram_even", samples, counts, n, bins, byref(c_int64(0)), byref(c_int64(bins)), mask=mask),
        counts,
        lambda: xp.bincount(samples[mask], minlength=bins),
        lambda: m.tensor(samples)[m.tensor(mask)].bincount(minlength=bins),
    )


def first_match(m: Machine, n: int) -> Iterator[Case]:
    x, position, limit = m.floats(n), m.xp.empty(1, "int64"), c_float(50)
    x[n // 2] = 100
    m.make_plan("select", max_items=n, type=c.F32)
    predicate = byref(sized("predicate", test=c.TEST_GREATER, operand=addressof(limit)))
    ours = m.call("select_first", x, n, predicate, position)
    yield Case(
        "first match f32 halfway",
        ours,
        position,
        lambda: (x > limit.value).argmax(),
        lambda: (m.tensor(x) > limit.value).max(0),
    )


def fp8_sum(m: Machine, n: int) -> Iterator[Case]:
    """NumPy and CuPy have no fp8, and look its values up."""
    xp, codes, out = m.xp, m.positions(n, 127, False).astype("uint8"), m.xp.empty(1, "float32")
    exponents, fractions = divmod(xp.arange(127), 8)
    values = (xp.where(exponents, 8 + fractions, 2 * fractions) * 2.0 ** (exponents - 10)).astype("float32")
    m.make_plan("reduce", max_items=n, type=c.F8_E4M3, output_type=c.F32)
    yield Case(
        "sum of fp8 in f32",
        m.call("reduce", codes, out, None, n, None),
        out,
        lambda: values[codes].sum(),
        lambda: m.tensor(codes).view(m.torch.float8_e4m3fn).float().sum(),
    )


def batched_copy(m: Machine, n: int, mean_length: int) -> Iterator[Case]:
    """The others get the position of every item for free."""
    xp, ranges = m.xp, n // mean_length
    lengths = m.random.integers(1, 2 * mean_length, ranges)
    targets, sources = lengths.cumsum() - lengths, m.random.integers(0, n - 2 * mean_length, ranges)
    x, out = m.floats(n), xp.empty(int(lengths.sum()), "float32")
    places = xp.arange(out.size)
    at = (places + (sources - targets)[xp.searchsorted(targets, places, "right") - 1]).astype("int32")
    m.make_plan("batch_copy", max_items=ranges, value_bytes=4)
    yield Case(
        f"batched copy f32 ranges of {mean_length}",
        m.call("batch_copy", x, out, sources, targets, lengths, ranges, n, out.size),
        out,
        lambda: x.take(at),
        lambda: m.tensor(x).index_select(0, m.tensor(at)),
        exact=True,
    )


def along_axis(m: Machine, name: str, shape: tuple[int, int], axis: int, op: int = 0) -> Iterator[Case]:
    x, both = m.floats(*shape), op == c.OP_MIN_MAX
    out = m.xp.empty((1 + both, shape[1 - axis]), "float32")
    m.make_plan("reduce", max_items=x.size, type=c.F32, op=op, flags=c.REDUCE_ALONG_AXIS)
    ours = m.call("reduce_axis", x, out, None, *((*shape, 1) if axis else (1, *shape)), None)
    if both:
        yield Case(name, ours, out, lambda: m.xp.stack([x.min(0), x.max(0)]), lambda: m.tensor(x).aminmax(dim=0))
    else:
        yield Case(name, ours, out, lambda: x.sum(axis), lambda: m.tensor(x).sum(axis))


def column_scans(m: Machine, n: int, width: int) -> Iterator[Case]:
    x = m.floats(n // width, width)
    out, theirs = m.xp.empty_like(x), m.xp.empty_like(x)
    m.make_plan("scan", max_items=x.size, type=c.F32, flags=c.SCAN_ALONG_AXIS)
    ours = m.call("scan_axis", x, out, 1, *x.shape, None)
    name = f"column scans f32 width {width}"
    yield Case(name, ours, out, lambda: x.cumsum(0, out=theirs), lambda: m.tensor(x).cumsum(0))


def gathered_rows(m: Machine, rows: int, width: int) -> Iterator[Case]:
    x, at = m.floats(rows, width // 2), m.positions(rows, rows, False)  # as many bytes as bf16 rows
    out, theirs = m.xp.empty_like(x), m.xp.empty_like(x)
    m.make_plan("gather", max_items=rows, value_bytes=2 * width, index_type=c.I32, flags=c.GATHER_DISTINCT)
    ours = m.call("gather", x, out, at, rows, rows)
    name, unchecked = f"gather bf16 rows of {width}", {} if m.gpu else {"mode": "wrap"}
    yield Case(name, ours, out, lambda: x.take(at, 0, out=theirs, **unchecked), lambda: m.tensor(x)[m.tensor(at)])


def scatter_sums(m: Machine, name: str, n: int, groups: int, skewed: bool, width: int = 1) -> Iterator[Case]:
    x, at = m.floats(n, width), m.positions(n, groups, skewed)
    out = m.xp.empty((groups, width), "float32")
    sizes = {"max_items": n, "max_groups": groups, "width": width, "columns": 1}
    m.make_plan("scatter_reduce", index_type=c.I32, types=(c.F32,), **sizes)

    def theirs() -> Any:
        if width == 1 and not m.gpu:
            return m.xp.bincount(at, x.ravel(), groups)
        sums = m.xp.zeros_like(out)
        m.xp.add.at(sums, at, x)
        return sums

    def in_torch() -> Any:
        if width > 1:
            return m.torch.ops.aten.embedding_dense_backward(m.tensor(x), m.tensor(at), groups, -1, False)
        return m.torch.zeros_like(m.tensor(out)).index_add_(0, m.tensor(at), m.tensor(x))

    yield Case(name, m.call("scatter_reduce", [x], [out], at, None, n, groups), out, theirs, in_torch)


def query(m: Machine, n: int) -> Iterator[Case]:
    """TPC-H's first: five sums and a count in each of four groups, of the rows that a filter keeps."""
    columns, at = m.random.integers(0, 100_000, (5, n)), m.positions(n, 4, False).astype("uint8")
    kept, out = m.floats(n) < 2, m.xp.empty((6, 4), "int64")
    m.make_plan("scatter_reduce", max_items=n, max_groups=4, columns=5, index_type=c.U8, types=(c.I64,) * 5)
    ours = m.call("scatter_reduce", list(columns), list(out[:5]), at, out[5], n, 4, mask=kept)
    kernel = m.gpu and m.xp.RawKernel(Path(__file__).with_name("query_kernel.cu").read_text("utf-8"), "query")

    def theirs() -> Any:
        if not kernel:
            places = m.xp.where(kept, at, 4)
            return m.xp.stack([m.xp.bincount(places, weights, 5)[:4] for weights in (*columns, None)]).astype(
                "int64"
            )
        totals = m.xp.zeros_like(out)
        kernel((1024,), (256,), (columns, at, kept, m.xp.int64(n), totals))
        return totals

    yield Case("query of 5 i64 sums and a count in 4 groups", ours, out, theirs)


def shuffled_scatter(m: Machine, n: int) -> Iterator[Case]:
    x, at = m.floats(n), m.floats(n).argsort()
    out, theirs = m.xp.empty_like(x), m.xp.empty_like(x)
    m.make_plan("gather", max_items=n, type=c.F32)

    def assign() -> Any:
        theirs[at] = x
        return theirs

    ours = m.call("scatter", x, out, at, n, n)
    yield Case(
        "scatter f32 shuffled", ours, out, assign, lambda: m.tensor(theirs).scatter_(0, m.tensor(at), m.tensor(x))
    )


def unique_keys(m: Machine, name: str, n: int, distinct: int) -> Iterator[Case]:
    keys = m.random.integers(0, distinct, n) * 1_000_003
    out, inverse, counts, found = (m.xp.empty(n, "int64") for _ in range(4))
    m.make_plan("unique", max_items=n, type=c.I64)
    yield Case(
        f"unique with inverse and counts i64 {name}",
        m.call("unique", keys, out, None, inverse, counts, n, found),
        inverse,
        lambda: m.xp.unique(keys, return_inverse=True, return_counts=True)[1],
        lambda: m.tensor(keys).unique(return_inverse=True, return_counts=True),
    )


def uneven_segments(m: Machine, n: int) -> Iterator[Case]:
    """PyTorch has no such sort, so its time is that of the whole array's."""
    xp, x, segments, short = m.xp, m.floats(n).astype("float16"), 500, min(100, n // 1000)
    offsets = xp.append(xp.arange(segments) * short, n)
    positions, owners = xp.empty(n, "int64"), xp.minimum(xp.arange(n) // short, segments - 1)
    m.make_plan(
        "radix_sort", max_items=n, max_segments=segments, key_type=c.F16, value_bytes=8, flags=c.SORT_INDICES
    )
    cuts = byref(sized("segments", count=segments, begin=m.address(offsets)))
    yield Case(
        "one long segment among 499 short f16 + positions",
        m.call("radix_sort_segmented", x, None, None, positions, n, cuts),
        positions,
        lambda: xp.argsort(owners * 32.0 + x, kind="stable") - offsets[owners],
        lambda: m.tensor(x).argsort(stable=True),
    )


def cases(m: Machine, n: int) -> Iterator[Case]:
    yield from along_axis(m, "sums of rows of 8 f32", (n // 8, 8), 1)
    yield from whole_reductions(m, n)
    yield from masks(m, n)
    yield from fp8_sum(m, n)
    yield from first_match(m, n)
    yield from along_axis(m, "bounding box f32 x 3", (n // 3, 3), 0, c.OP_MIN_MAX)
    for width in (16, 4096):
        yield from along_axis(m, f"column sums f32 width {width}", (n // width, width), 0)
    yield from column_scans(m, n, 4096)
    yield from gathered_rows(m, n >> 10, 7168)
    yield from shuffled_scatter(m, n)
    for mean_length in (16, 4096):
        yield from batched_copy(m, n, mean_length)
    for groups in (4, 1024, 1 << 16, 1 << 20):
        for spread in ("uniform", "skewed"):
            yield from scatter_sums(m, f"scatter sum f32 into {groups} {spread}", n, groups, spread == "skewed")
    vocabulary = 128256 * n >> 26
    for rows, width in ((n >> 6, 128), (n >> 11, 4096)):
        yield from scatter_sums(m, f"embedding gradient f32 rows of {width}", rows, vocabulary, True, width)
    yield from query(m, n)
    yield from unique_keys(m, "2^20 distinct", n, 1 << 20)
    yield from unique_keys(m, "mostly distinct", n, 1 << 40)
    yield from uneven_segments(m, 2_500_000 * n >> 26)


if __name__ == "__main__":
    compare(cases, __doc__)
