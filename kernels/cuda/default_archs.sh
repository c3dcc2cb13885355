#!/usr/bin/env bash
# usage: default_archs.sh BUILD
# Prints the architectures to build for when the option nvidia_archs is empty.

# Meson keeps names that start with cuda_ for itself: a project cannot declare -Dcuda_archs, and Meson takes it
# without a word. So it is read from Meson's command line, or, on a later run, from the record of that.
asked=$(cat "$1/meson-private/cmd_line.txt" "/proc/$PPID/cmdline" 2>/dev/null | tr '\0' '\n' |
    sed -nE 's/^(-D)?cuda_archs ?=//p' | tail -n 1)
present=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -E '^[0-9.]+$' | tr -d .)
grep -oE '[0-9]+' <<<"${asked:-${present:-80}}" | sort -nu
