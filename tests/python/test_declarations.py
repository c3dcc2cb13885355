"""The ctypes declarations against hipc.h."""

import ctypes
import re
import subprocess
from pathlib import Path

from hipc import _library

HEADER = Path(__file__).parents[2] / "include" / "hipc.h"


def test_structs_and_constants_match_the_header():
    claims = [
        f"HIPC_{name} == {value}"
        for name, value in vars(_library).items()
        if name.isupper() and isinstance(value, int)
    ]
    for struct in (
        _library.ContextParams,
        _library.CallParams,
        _library.Segments,
        _library.Csr,
        *_library.PARAMS.values(),
    ):
        name = struct.__name__
        claims.append(f"sizeof({name}) >= {ctypes.sizeof(struct)}")
        for field, kind in struct._fields_:
            claims.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            claims.append(f"sizeof((({name} *)0)->{field}) == {ctypes.sizeof(kind)}")
    source = "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    subprocess.run(["cc", "-fsyntax-only", "-include", HEADER, "-x", "c", "-"], input=source, text=True, check=True)


def test_signatures_match_the_header():
    for name, signature in _library.RUN_CALLS.items():
        arguments = re.search(rf"hipc_status_t hipc_{name}\((.*?)\);", HEADER.read_text(), re.DOTALL)[1].split(",")
        assert signature == "".join("p" if "*" in a else "d" if "double" in a else "n" for a in arguments[1:-1])
