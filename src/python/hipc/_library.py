"""libhipc.so through ctypes, which releases the GIL around each call."""

import ctypes
import os
from ctypes import c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NoReturn

BACKEND_CPU, BACKEND_CUDA, BACKEND_HIP = 1, 2, 10
CONTEXT_DEVICE_INDEX, CONTEXT_BORROW_STREAM, CONTEXT_NO_POINTER_CHECKS = 2, 4, 8
PLAN_CALLER_SCRATCH = 2
CALL_STREAM, CALL_SYNCHRONOUS = 1, 2
SORT_DESCENDING, SORT_INDICES = 1, 4
MAX_COLUMNS = 8
# The first flag of its primitive, each.
SELECT_INDICES = MERGE_SORT_INDICES = SCAN_EXCLUSIVE = HISTOGRAM_CLOSED = 1
ADJACENT_RIGHT = TOPK_SMALLEST = SEARCH_DESCENDING = GATHER_DISTINCT = 1


class Error(Exception):
    """Anything that hipc refuses or fails at."""


class ArgumentError(Error, ValueError):
    """An argument has a wrong value or shape."""


class UnsupportedError(Error, TypeError):
    """An array's kind or type does not suit the call."""


class OutOfMemoryError(Error, MemoryError):
    """The library found no memory."""


class DeviceError(Error, RuntimeError):
    """A back end is missing, or its GPU failed."""


def _struct(name: str, **fields: Any) -> type[ctypes.Structure]:
    return type(name, (ctypes.Structure,), {"_fields_": [("size", c_size_t), *fields.items()]})


def _params(name: str, *, padded: bool = False, **fields: Any) -> type[ctypes.Structure]:
    padding = {"reserved": c_uint32} if padded else {}
    return _struct(
        f"hipc_{name}_params_t", max_items=c_int64, **fields, flags=c_uint32, plan_flags=c_uint32, **padding
    )


ContextParams = _struct(
    "hipc_context_params_t", backend=c_int32, device=c_int32, stream=c_void_p, cpu_threads=c_int32, flags=c_uint32
)
CallParams = _struct(
    "hipc_call_t", stream=c_void_p, scratch=c_void_p, scratch_bytes=c_size_t, device_count=c_void_p, flags=c_uint64
)
Segments = _struct(
    "hipc_segments_t",
    count=c_int64,
    length=c_int64,
    stride=c_int64,
    begin=c_void_p,
    end=c_void_p,
    offset_type=c_int32,
    reserved=c_uint32,
)
Csr = _struct(
    "hipc_csr_t",
    rows=c_int64,
    columns=c_int64,
    entries=c_int64,
    row_offsets=c_void_p,
    column_indices=c_void_p,
    values=c_void_p,
)

_FOLD = {"max_segments": c_int64, "type": c_int32, "output_type": c_int32, "key_type": c_int32, "op": c_int32}
_COLUMNS = c_int32 * MAX_COLUMNS
PARAMS = {
    "radix_sort": _params(
        "radix_sort",
        max_segments=c_int64,
        key_type=c_int32,
        value_bytes=c_int32,
        begin_bit=c_int32,
        end_bit=c_int32,
    ),
    "select": _params("select", type=c_int32, value_bytes=c_int32),
    "partition": _params("partition", type=c_int32, value_bytes=c_int32),
    "reduce": _params("reduce", padded=False, **_FOLD),
    "scan": _params("scan", padded=False, **_FOLD),
    "run_length": _params("run_length", type=c_int32, index_type=c_int32),
    "histogram": _params(
        "histogram", max_bins=c_int64, type=c_int32, bound_type=c_int32, counter_type=c_int32, channels=c_int32
    ),
    "merge_sort": _params(
        "merge_sort",
        padded=True,
        columns=c_int32,
        value_bytes=c_int32,
        key_types=_COLUMNS,
        string_bytes=_COLUMNS,
        descending=c_uint32,
    ),
    "adjacent": _params("adjacent", padded=True, type=c_int32),
    "spmv": _params("spmv", max_rows=c_int64, type=c_int32, index_type=c_int32),
    "topk": _params("topk", max_segments=c_int64, max_k=c_int64, type=c_int32, index_type=c_int32),
    "search": _params("search", type=c_int32, index_type=c_int32),
    "gather": _params("gather", type=c_int32, value_bytes=c_int32, output_type=c_int32, index_type=c_int32),
}

# The arguments between the plan and the hipc_call_t: a pointer, a count or a double.
RUN_CALLS = {
    "radix_sort": "ppppn",
    "radix_sort_segmented": "ppppnp",
    "select_flagged": "ppppnpp",
    "select_unique": "ppppnp",
    "partition_flagged": "ppppppnpp",
    "reduce": "pppnp",
    "reduce_segmented": "pppnpp",
    "reduce_by_key": "pppppnpp",
    "scan": "ppnp",
    "scan_segmented": "ppnpp",
    "scan_by_key": "pppnp",
    "run_length_encode": "pppnp",
    "run_length_decode": "pppnnp",
    "histogram_even": "ppnnpp",
    "histogram_edges": "ppnnp",
    "merge_sort": "ppppn",
    "merge": "ppppppnnp",
    "adjacent_difference": "ppn",
    "adjacent_flags": "pppn",
    "spmv": "pppdd",
    "topk": "pppnn",
    "topk_segmented": "pppnnp",
    "search": "pnppppn",
    "gather": "pppnn",
    "scatter": "pppnn",
    "convert": "ppn",
}


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ.get("HIPC_LIBRARY") or str(Path(__file__).with_name("libhipc.so")))
    letters = {"p": c_void_p, "n": c_int64, "d": c_double}
    for name, signature in RUN_CALLS.items():
        getattr(library, f"hipc_{name}").argtypes = [c_void_p, *(letters[letter] for letter in signature), c_void_p]
    library.hipc_last_error.argtypes = [c_char_p, c_size_t]
    library.hipc_plan_destroy.argtypes = [c_void_p]
    library.hipc_plan_scratch_bytes.argtypes = [c_void_p, c_int64]
    library.hipc_plan_scratch_bytes.restype = c_size_t
    return library


lib = _load()


def raise_error(status: int) -> NoReturn:
    buffer = ctypes.create_string_buffer(512)
    lib.hipc_last_error(buffer, len(buffer))
    message = buffer.value.decode(errors="replace")
    for backend in ("cuda", "hip"):
        if message.startswith(f"the {backend} module is missing"):
            message += f". With pip, install hipc again and add -Csetup-args=-D{backend}=enabled"
    raise {1: ArgumentError, 2: UnsupportedError, 3: OutOfMemoryError}.get(status, DeviceError)(message)
