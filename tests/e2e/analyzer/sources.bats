#!/usr/bin/env bats
# Patterns come from what real libraries print: here, those that the system has.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/messages

UCX=${UCX_PREFIX:-/usr}

# check_entry PATTERN PRINTED_BY EXAMPLE
check_entry() {
    jq -n --arg pattern "$1" --arg printed_by "$2" --arg example "[1.0] [node1:7:0] UCX  ERROR $3" \
        '{entries: [{id: "x", $pattern, $printed_by, $example}]}' >"$BATS_TEST_TMPDIR/list.json"
    check_sources --ucx "$UCX" "$BATS_TEST_TMPDIR/list.json"
}

@test "every pattern has examples that the installed libraries can print" {
    check_shipped_sources --ucx "$UCX"
}

@test "a guessed name of an event is found out" {
    local event='IB Async event on mlx5_0:'
    run -0 check_entry 'local catastrophic error' libuct_ib "$event local catastrophic error on port 0"
    [[ $output != *libuct_ib* ]] || skip "this UCX has no InfiniBand transport"
    run -1 check_entry 'device fatal' libuct_ib "$event device fatal on port 0"
    [[ $output == *"nothing has the words 'device fatal'"* ]]
    run -1 check_entry '(?:Transport retries exhausted) on' libuct_ib \
        'Transport retries exhausted on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)'
}

@test "so are a guessed line, the wrong library, and an alternative with no example" {
    local line='connect(fd=9, dest_addr=192.0.2.1:1) failed: Connection refused'
    run -0 check_entry 'failed: Connection refused' libucs "$line"
    run -1 check_entry 'failed: Connection refused' libucs 'sendv(fd=9) failed: Connection refused'
    [[ $output == *'no format string gives'* ]]
    run -1 check_entry 'failed: Connection refused' libucp "$line"
    run -1 check_entry 'failed: (?:Connection refused|Peer is gone)' libucs "$line"
    [[ $output == *"no example has 'Peer is gone'"* ]]
    run -1 check_entry 'failed: Peer is gone' libucs "${line%:*}: Peer is gone"
    run -1 check_entry 'failed: Connection refused' libnothing "$line"
}
