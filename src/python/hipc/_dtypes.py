"""hipc's 13 types, by the names that the frameworks give them."""

from typing import Any, NamedTuple

from ._library import UnsupportedError


class DType(NamedTuple):
    name: str
    code: int
    bytes: int

    @property
    def is_float(self) -> bool:
        return "float" in self.name


_WIDTHS = {
    "bool": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "uint32": 4, "int64": 8, "uint64": 8,
    "float16": 2, "bfloat16": 2, "float32": 4, "float64": 8,
}  # fmt: skip
DTYPES = {name: DType(name, code, width) for code, (name, width) in enumerate(_WIDTHS.items(), start=1)}
BOOL, UINT8, INT32, INT64, UINT64, FLOAT64 = (
    DTYPES[name] for name in ("bool", "uint8", "int32", "int64", "uint64", "float64")
)

_seen: dict[Any, DType] = {}


def dtype_of(given: Any) -> DType:
    """The type that a NumPy or framework dtype, a scalar class or a name stands for."""
    found = _seen.get(given)
    if found is None:
        if not getattr(given, "isnative", True):
            raise UnsupportedError(f"the type {given} is byte-swapped; convert the array to the native order first")
        name = given.__name__ if isinstance(given, type) else str(given).removeprefix("torch.")
        name = {"int": "int64", "float": "float64", "bool_": "bool"}.get(name, name)
        if name not in DTYPES:
            raise UnsupportedError(f"the type {name} is not one of hipc's: {', '.join(DTYPES)}")
        found = _seen[given] = DTYPES[name]
    return found
