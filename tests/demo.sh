#!/usr/bin/env bash
# usage: demo.sh WINDOWS
# The demo against sort and uniq, and its messages.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/common.sh"
windows=$1
export LC_ALL=C

{ seq 20000; seq 700; printf '\0\377\0\377%.0s' {1..40}; } >"$work/input"
od -An -v -tx1 -w1 "$work/input" |
    awk '{ window = window $1; if (NR > 8) window = substr(window, 3); if (NR >= 8) print window, NR - 8 }' |
    awk '{ if (!times[$1]++) first[$1] = $2 } END { for (w in times) print w, times[w], first[w] }' |
    sort -k2,2nr -k1,1 >"$work/counted"

for options in "" --vendor-kernels; do
    "$windows" ${options:+"$options"} "$work/input" >"$work/output"
    grep -q "^$(($(wc -c <"$work/input") - 7)) windows, $(wc -l <"$work/counted") distinct" "$work/output" ||
        fail "wrong totals: $(head -1 "$work/output")"
    sed -nE 's/^  (\w+) \|.{8}\| ([0-9]+) times, first at ([0-9]+)$/\1 \2 \3/p' "$work/output" |
        diff <(head -5 "$work/counted") - || fail "wrong windows"
done

: >"$work/empty"
printf 1234567 >"$work/short"
printf 12345678 >"$work/least"
expect_output 1 'No such file' "$windows" "$work/missing"
expect_output 1 'Is a directory' "$windows" "$work"
expect_output 1 'is empty' "$windows" "$work/empty"
expect_output 1 'is too short' "$windows" "$work/short"
expect_output 0 '|12345678| 1 times, first at 0' "$windows" "$work/least"
