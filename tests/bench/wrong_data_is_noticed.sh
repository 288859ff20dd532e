#!/usr/bin/env bash
# With spoiler.c between them and the library, the cases and loads that carry data must all fail.
source "$(dirname "$0")/common.sh"

spoiled=(env LD_PRELOAD="$build/tests/bin/bench.spoiler.so")

for name in $(names_in "$bench" Cases); do
    [[ $name == barrier ]] || refused 'wrong (data|sum)' "${spoiled[@]}" "$bench" --threads 2 --samples 1 --iterations 3 "$name"
done
refused 'wrong sum' "${spoiled[@]}" "$bench" --threads 2 --samples 1 --compute 10 iallreduce

for name in flood needle communicators receives collectives blocked alltoall paced; do
    refused 'is [0-9]+ and should be [0-9]+' "${spoiled[@]}" "$load" --threads 2 --pause 1 $name 8
done
for name in posted unexpected; do
    refused 'a message is [0-9]+ and should be [0-9]+' "${spoiled[@]}" "$load" $name 8
done
