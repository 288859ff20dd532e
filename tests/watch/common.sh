# shellcheck shell=bash disable=SC2034 # the tests use the variables
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
PATH=$build/bin:$PATH
planted=$build/tests/bin/watch.planted

# The place in planted.c that has this comment.
line_of() {
    echo "planted.c:$(grep -n "/\* $1 \*/" "$checkout/tests/watch/planted.c" | cut -d: -f1)"
}

# eventually WORDS COMMAND...
eventually() {
    for _ in {1..100}; do
        [[ $("${@:2}" 2>&1) != *"$1"* ]] || return 0
        sleep 0.1
    done
    prints "$@"
}
