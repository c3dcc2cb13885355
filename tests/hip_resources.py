#!/usr/bin/env python3
"""Reads the compiler's notes on hipc's AMD kernels, and fails if one spills or has too much shared memory."""

import argparse
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MOST_SHARED_BYTES = 64 << 10
# The compiler reserves up to so many bytes of scratch memory for these kernels, but no instruction touches them.
UNUSED_SCRATCH = {
    "fold_segments<MappedSource<IntegerFold>": 48,
    "fold_segments<MappedSource<RealSum<": 64,
    "selection::take_rows<selection::Quantiles<": 64,
}
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"


@dataclass(frozen=True)
class Processor:
    """A compute unit, or from gfx10 on a pair of them. Either has four SIMDs."""

    registers: int
    register_step: int
    waves: int
    shared_bytes: int


PROCESSORS = {
    "gfx90a": Processor(512, 8, 8, 64 << 10),
    "gfx942": Processor(512, 8, 8, 64 << 10),
    "gfx950": Processor(512, 8, 8, 160 << 10),
    "gfx1030": Processor(1024, 16, 16, 128 << 10),
    "gfx1100": Processor(1536, 24, 16, 128 << 10),
    "gfx1201": Processor(1536, 24, 16, 128 << 10),
}


@dataclass(frozen=True)
class Kernel:
    architecture: str
    name: str
    scratch_bytes: int
    shared_bytes: int
    registers: int
    waves: int

    def fits(self) -> bool:
        allowed = max((most for name, most in UNUSED_SCRATCH.items() if self.name.startswith(name)), default=0)
        return self.scratch_bytes <= allowed and self.shared_bytes <= MOST_SHARED_BYTES

    def resident_blocks(self) -> int:
        """Of the most threads that it allows, and with no dynamic shared memory. 0 on an unknown GPU."""
        processor = PROCESSORS.get(self.architecture)
        if not processor:
            return 0
        registers = -(-max(self.registers, 1) // processor.register_step) * processor.register_step
        waves = 4 * min(processor.waves, processor.registers // registers)
        return min(waves // self.waves, processor.shared_bytes // max(self.shared_bytes, 1))

    def __str__(self) -> str:
        return (
            f"{self.architecture}: {self.scratch_bytes} bytes of scratch, {self.shared_bytes} shared, "
            f"{self.registers} registers, {self.waves} waves, room for {self.resident_blocks()}: {self.name}"
        )


def code_objects(data: bytes) -> Iterator[bytes]:
    for bundle in re.finditer(BUNDLE_MAGIC, data):
        (entries,) = struct.unpack_from("<Q", data, bundle.end())
        at = bundle.end() + 8
        for _ in range(entries):
            offset, size, name_bytes = struct.unpack_from("<QQQ", data, at)
            at += 24 + name_bytes
            if size:
                yield data[bundle.start() + offset :][:size]


def output_of(command: list[str], given: bytes) -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout.decode()


def llvm_tool(name: str) -> str:
    return output_of(["hipcc", "--offload-arch=gfx90a", f"-print-prog-name=llvm-{name}"], b"").split()[-1]


def kernels_in(code_object: bytes, readelf: str) -> Iterator[Kernel]:
    notes = output_of(["c++filt"], output_of([readelf, "--notes", "-"], code_object).encode())
    architecture = re.findall(r"amdhsa--(gfx\w+)", notes)[0]
    for entry in re.split(r"^  - ", notes, flags=re.MULTILINE)[1:]:
        fields = dict(re.findall(r"^    \.(\w+): +(.+)", entry, flags=re.MULTILINE))
        if "name" in fields:
            yield Kernel(
                architecture,
                re.sub(r"^void |\(anonymous namespace\)::|hipc::|\([^()]*\)$", "", fields["name"]),
                int(fields["private_segment_fixed_size"]),
                int(fields["group_segment_fixed_size"]),
                int(fields["vgpr_count"]),
                -(-int(fields["max_flat_workgroup_size"]) // int(fields["wavefront_size"])),
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="hip.so, or objects of hipcc's")
    parser.add_argument("--all", action="store_true", help="list every kernel")
    options = parser.parse_args()
    readelf = llvm_tool("readelf")
    kernels = [
        kernel
        for file in options.files
        for code_object in code_objects(file.read_bytes())
        for kernel in kernels_in(code_object, readelf)
        if not kernel.name.startswith("rocprim::")
    ]
    if not kernels:
        sys.exit("there is no AMD kernel in these files")
    unfit = [k for k in kernels if not k.fits()]
    for kernel in kernels if options.all else unfit:
        print(kernel)
    for architecture in sorted({k.architecture for k in kernels}):
        own = [k for k in kernels if k.architecture == architecture]
        print(
            f"{architecture}: {len(own)} kernels, {sum(k in unfit for k in own)} unfit, "
            f"{sum(k.scratch_bytes > 0 for k in own)} with scratch memory, "
            f"{sum(k.resident_blocks() == 1 for k in own)} with room for one block only"
        )
    return bool(unfit)


if __name__ == "__main__":
    sys.exit(main())
