#!/usr/bin/env bash
# usage: run.sh LIBRARY COMPILER [OPTION...]
# Builds the tests with the drop-in headers, and holds the report against where each call should go.
# On a GPU it builds them without them too: they pass on the vendor alone, so hipc gave the vendor's results.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
here=$(realpath "$(dirname "$0")")
library=$(dirname "$(realpath "$1")") compiler=("${@:2}")
# The headers come before any CUB that the options name.
with_hipc=("$2" "-I$here/../../include/hipc/overlay" "-I$here/../../include" "${@:3}")
cd "$work"

printf '#ifndef __HIP__\n#include <cub/version.cuh>\nstatic_assert(CUB_VERSION >= 200800, "old CUB");\n#endif\n' >version.cu
if [[ $("${compiler[@]}" -c version.cu 2>&1) == *'"old CUB"'* ]]; then
    echo "skipped on this CUB: the drop-in headers need 2.8 or newer"
    exit 77
fi

# As one unit, since reading the vendor's headers takes most of the time.
printf '#include "%s"\n' "$here"/*.cu >all.cu
cc -c "$here/cpu_stand_in.c" "-I$here/../../include"
"${with_hipc[@]}" all.cu -Xlinker cpu_stand_in.o -Xlinker --wrap=hipc_context_create -Xlinker --wrap=hipc_context_query \
    "-L$library" -lhipc -Xlinker -rpath -Xlinker "$library" -o with-hipc

HIPC_CUB_REPORT=1 ./with-hipc >wanted 2>log || fail "with hipc: $(cat log)"
cat log
awk '$1 == "hipc-cub:" { for (n = $2; n--;) print $4, $6 == "hipc" ? "hipc" : "vendor" }' log | sort |
    diff <(sort wanted) - || fail "calls went elsewhere"
[[ $(./with-hipc 2>&1) != *hipc-cub:* ]] || fail "there is a report that nobody asked for"

if grep -q 'on a GPU$' log; then
    HIPC_VENDOR_KERNELS=1 HIPC_CUB_REPORT=1 expect_output 0 'tuned kernels are not in use' ./with-hipc
    "${compiler[@]}" all.cu -o without-hipc
    expect_output 0 '0 failures' ./without-hipc
else
    echo "skipped on cpu: the vendor's own results need a GPU"
fi
