# shellcheck shell=bash
# What the shell tests share: a scratch folder, and assertions.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect_output STATUS WORDS COMMAND...
expect_output() {
    local wanted=$1 words=$2 output status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    [[ $status == "$wanted" && $output == *"$words"* ]] ||
        fail "$* should exit with $wanted and say '$words', but exited with $status and said: $output"
}
