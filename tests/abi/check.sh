#!/usr/bin/env bash
# usage: check.sh LIBRARY, built with debug information
# Holds the library and the header against what has been released. Additions pass.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
here=$(dirname "$0")

sed 's/.*/_Static_assert(&, "");/' "$here/released.txt" | cc -fsyntax-only -include "$here/../../include/hipc.h" -x c - ||
    fail "a released struct or constant has changed"
readelf -S "$1" | grep debug_info >/dev/null || fail "$1 has no debug information"
abidiff --no-added-syms --no-architecture --suppressions "$here/allowed.suppr" "$here/libhipc.abi" "$1" ||
    fail "a released function has changed"
