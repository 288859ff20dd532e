# Under tools/two-hosts: joins the hosts by eth1 too, so that messages and the launcher can each have a link.
# shellcheck shell=bash
ip -netns left link add eth1 type veth peer name eth1 netns right
ip -netns left -batch - <<<$'address add 10.78.0.1/24 dev eth1\nlink set eth1 up'
ip -netns right -batch - <<<$'address add 10.78.0.2/24 dev eth1\nlink set eth1 up'
for host in left right; do
    until [[ $(ip -netns $host -brief link show eth1) == *' UP '* ]]; do sleep 0.05; done
done
