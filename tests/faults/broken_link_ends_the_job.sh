# Under tools/two-hosts: the link that carries the messages goes down while the ranks "wait" or "talk".
# The last argument is a setting of setting.h.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# The launcher keeps eth0, since it would not return while its own link is down.
ip -netns left link add eth1 type veth peer name eth1 netns right
ip -netns left -batch - <<<$'address add 10.78.0.1/24 dev eth1\nlink set eth1 up'
ip -netns right -batch - <<<$'address add 10.78.0.2/24 dev eth1\nlink set eth1 up'
for host in left right; do
    until [[ $(ip -netns $host -brief link show eth1) == *' UP '* ]]; do sleep 0.05; done
done

start_victims 3 -host left:2,right:1 -x UCX_NET_DEVICES=eth1 -x FAULT_SETTING="$3" "$victim" "$2"
sleep 0.5 # TCP probes a sentinel only once the last packet of its set-up has been acknowledged
ip -netns right link set eth1 down
job_ends_within 60
expect_refusal 'link is down'
