# A process with one endpoint keeps all its FIFOs, and a large transfer over UCX uses them all.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

export WEFT_FIFOS=4 WEFT_TRANSPORT=ucx WEFT_STRIPES=4
touch create send
start_job 2 traffic 1 0 $((64 * 1024 * 1024))
eventually test -e sent.0 -a -e sent.1
shows fifos true
expect_json '[.processes[].endpoints[].fifos]' '[[0,1,2,3],[0,1,2,3]]'
expect_json '[.processes[].traffic[] | .sent, .received | .bytes >= 1048576] | unique' '[true]'
expect_json '[.processes[].traffic | map(.sent.bytes), map(.received.bytes) | add / 1048576 | floor]' '[64,64,64,64]'
