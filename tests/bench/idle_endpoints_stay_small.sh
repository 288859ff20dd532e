#!/usr/bin/env bash
# The one part of tools/load that is quick, and whose goals depend on no clock.
source "$(dirname "$0")/common.sh"

output=$("$load_script" --build "$build" Idle) || fail "$output"
has_line '^  shared memory +[1-9][0-9]+ KiB +< 256 +ok$'
has_line '^  with a UCX worker +[1-9][0-9]+ KiB +< 256 +ok$'
has_line 'every goal holds'
