#!/usr/bin/env bash
# Each header compiles alone and without a warning, with every constant in use, as old C and old C++.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

for header in mpi.h mpix.h; do
    {
        printf '#include <%s>\n' $header $header
        printf '#ifndef WEFT_VERSION\n#error no version\n#endif\nint main(void)\n{\n'
        sed -n 's/^#define \(MPIX\?_[A-Z0-9_]*\) .*/    (void)\1;/p' "$prefix/include/$header"
        printf '    return 0;\n}\n'
    } >program
    contains "$(<program)" _NULL
    for compiler in gcc clang; do
        if ! command -v $compiler >/dev/null; then
            echo "$compiler is not installed"
            continue
        fi
        for language in "c -std=c99 -Wstrict-prototypes" "c -std=c17" "c++ -std=c++11" "c++ -std=c++20"; do
            # shellcheck disable=SC2086 # a language is several words
            $compiler -x $language -pedantic -Wall -Wextra -Wundef -Wshadow -Wconversion -Werror -fsyntax-only \
                -I"$prefix/include" program
        done
    done
done
