# Under tools/two-hosts: the link that carries the messages goes down while the ranks "wait" or "talk".
# The last argument is a setting of setting.h.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# The launcher keeps eth0, since it would not return while its own link is down.
source "$(dirname "$0")/../harness/second_link.sh"

start_victims 3 -host left:2,right:1 -x UCX_NET_DEVICES=eth1 -x FAULT_SETTING="$3" "$victim" "$2"
sleep 0.5 # TCP probes a sentinel only once the last packet of its set-up has been acknowledged
ip -netns right link set eth1 down
job_ends_within 60
expect_refusal 'link is down'
