#!/usr/bin/env bash
# find_package(Weft) gives Weft::Weft and the launcher, and checks the version.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

builds_project Weft -DCMAKE_PREFIX_PATH="$prefix" -DWANTED_VERSION="$version"
loads build/heat "$prefix/lib"
prints "0 tests failed out of 2" ctest --test-dir build --output-on-failure
refuses "version: $version" cmake -S project -B build -DWANTED_VERSION=99
