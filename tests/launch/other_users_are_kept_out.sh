#!/usr/bin/env bash
# The server's socket admits its own user alone.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

((EUID == 0)) || skip "only root can act as another user"

# Calls the server of the job that it runs in. An admitted caller is waited for, and another is hung up on.
call='exec 3<>"/dev/tcp/127.0.0.1/${PMIX_SERVER_URI4##*:}"; read -r -t "$0" -u 3; (($? > 128)) && echo admitted || echo refused'
equal "$(lines -n 1 -wdir / setpriv --reuid 65534 --regid 65534 --clear-groups bash -c "$call" 60)" refused
equal "$(lines -n 1 bash -c "$call" 0.5)" admitted
