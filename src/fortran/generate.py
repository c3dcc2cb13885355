"""Prints the Fortran module for hipc.h: python generate.py include/hipc.h > hipc.f90"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

PREAMBLE = """\
! hipc for Fortran 2018: all of hipc.h, which holds the contracts. Made by generate.py.
! SPDX-License-Identifier: MIT
!
! Handles and arrays are type(c_ptr). A struct starts out with its size and its defaults, and one that is left out
! of a call is passed as NULL.
module hipc
  use, intrinsic :: iso_c_binding
  implicit none
"""

# Each C type's Fortran type, its zero and its width.
INT32 = ("integer(c_int32_t)", "0", 4)
INT64 = ("integer(c_int64_t)", "0", 8)
POINTER = ("type(c_ptr)", "c_null_ptr", 8)
CALLBACK = ("type(c_funptr)", "c_null_funptr", 8)
TYPES = {
    **dict.fromkeys(
        ["int32_t", "uint32_t", "hipc_status_t", "hipc_backend_t", "hipc_dtype_t", "hipc_test_t", "hipc_op_t"],
        INT32,
    ),
    **dict.fromkeys(["int64_t", "uint64_t"], INT64),
    **dict.fromkeys(["hipc_allocate_fn", "hipc_deallocate_fn"], CALLBACK),
    "size_t": ("integer(c_size_t)", "0", 8),
    "double": ("real(c_double)", "0", 8),
    "char": ("character(kind=c_char)", "c_null_char", 1),
}


def is_handle(c_type: str) -> bool:
    return c_type == "hipc_context_t" or c_type.endswith("_plan")


def value_type(c_type: str) -> tuple[str, str, int]:
    return POINTER if "*" in c_type or is_handle(c_type) else TYPES[c_type]


def split(declaration: str) -> tuple[str, str, str]:
    """The type, the name and the array length, if any."""
    match = re.fullmatch(r"(.*?) ?(\w+)(?:\[(\d+)\])?", declaration.strip())
    assert match, declaration
    return match[1], match[2], match[3] or ""


def constants(code: str) -> Iterator[str]:
    for name, value in re.findall(r"\b(HIPC_\w+) = (\d+)", code):
        yield f"  integer(c_int32_t), parameter :: {name} = {value}"


def structs(code: str) -> Iterator[str]:
    for body, name in re.findall(r"typedef struct \{(.*?); \} (\w+);", code):
        fields = [split(field) for field in body.split(";")]
        size = sum(value_type(c_type)[2] * int(length or 1) for c_type, _, length in fields)
        yield f"\n  type, bind(c) :: {name}"
        for c_type, field, length in fields:
            kind, zero, _ = value_type(c_type)
            yield f"    {kind} :: {field}{f'({length})' if length else ''} = {size if field == 'size' else zero}"
        yield "  end type"


def dummy(c_type: str, name: str) -> str:
    pointee = c_type.removeprefix("const ").removesuffix(" *")
    if c_type == "char *":
        return f"character(kind=c_char), intent(out) :: {name}(*)"
    if c_type == "void **" or ("*" in c_type and is_handle(pointee)):
        return f"type(c_ptr), intent(out) :: {name}"
    if c_type in ("int32_t *", "size_t *"):
        return f"{TYPES[pointee][0]}, intent(out), optional :: {name}"
    if "*" in c_type and pointee.startswith("hipc_"):
        return f"type({pointee}), intent({'in' if 'const' in c_type else 'inout'}), optional :: {name}"
    return f"{value_type(c_type)[0]}, value :: {name}"


def functions(code: str) -> Iterator[str]:
    for result, name, listed in re.findall(r"(?<=;) ([\w ]+?\**) ?(hipc_\w+)\((.*?)\)(?=;)", code):
        arguments = [] if listed == "void" else [split(argument) for argument in listed.split(",")]
        unit = "subroutine" if result == "void" else "function"
        heading = f"{unit} {name}({', '.join(argument[1] for argument in arguments)}) bind(c)"
        yield "    " + " &\n        ".join(textwrap.wrap(heading, 104))
        yield "      import"
        yield from (f"      {dummy(c_type, argument)}" for c_type, argument, _ in arguments)
        if unit == "function":
            yield f"      {value_type(result)[0]} :: {name}"
        yield f"    end {unit}"


def main() -> None:
    code = " ".join(re.sub(r"/\*.*?\*/", "", Path(sys.argv[1]).read_text(), flags=re.DOTALL).split())
    lines = [PREAMBLE, *constants(code), *structs(code), "\n  interface", *functions(code), "  end interface"]
    print(*lines, "end module", sep="\n")


if __name__ == "__main__":
    main()
