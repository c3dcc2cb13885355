#!/usr/bin/env bash
# Checks that each misuse of <hipc/device.h> gives exactly one error, which says what is wrong.
# usage: refusals.sh host COMPILER...   a compiler that knows no GPU
#        refusals.sh gpu COMPILER...    nvcc or hipcc, with its options
set -euo pipefail
here=$(dirname "$(realpath "$0")")
kind=$1
shift
compiler=("$@" "-I$here/../../include")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect MESSAGES OPTION...: MESSAGES has a line for each error.
expect() {
    local messages=$1 message
    shift
    if LC_ALL=C "${compiler[@]}" "$@" -c -o "$work/object.o" >"$work/log" 2>&1; then
        echo "it compiled: $*"
        exit 1
    fi
    grep 'error:' "$work/log" >"$work/errors" || true
    while read -r message; do
        [[ $(grep -cF "$message" "$work/errors") == 1 ]] || fail "not exactly one error says: $message"
    done <<<"$messages"
    [[ $(wc -l <"$work/errors") == $(wc -l <<<"$messages") ]] || fail "there are other errors too"
}

fail() {
    cat "$work/log"
    echo "$1"
    exit 1
}

if [[ $kind == host ]]; then
    printf '#include <hipc/device.h>\nint unused;\n' >"$work/host.c"
    expect 'compile this file with nvcc or hipcc' "$work/host.c"
else
    for group in 1 2; do
        expect "$(sed -n "s|.*// refused $group: ||p" "$here/refusals.cu")" -std=c++17 "-DGROUP=$group" "$here/refusals.cu"
    done
fi
