#!/usr/bin/env bats
# The ends of a run, and checks that could not be made. The RDMA lines are synthetic.
# shellcheck disable=SC2034,SC2154

load ../../lib/common
load ../../lib/analyzer

CONN='[UCX-connection 0x1: #9 192.0.2.1:20000]'
RESET="$CONN detected error: Connection reset by remote peer"

# Times in flap_reconnect_port_tag.
UNDER_FAULT=1798218510
HEALTHY=1798218531
TEARDOWN=1798218536.8

# flap DOWN UP: seconds after 17:03, which is 6 s into clean_tag. With none, a record of no fault.
flap() {
    echo '2026-12-25T17:02:50Z Initial delay 1 sec' >"$RUN/corrupter.log"
    (($#)) || return 0
    printf '2026-12-25T17:03:%sZ #1 Put it %s! And sleep 5\n' "$1" down "$2" up >>"$RUN/corrupter.log"
}

# cut_log FILE TIME
cut_log() {
    awk -v time="$2" 'substr($1, 2) + 0 < time' "$1" >"$1.new"
    mv "$1.new" "$1"
}

@test "io_demo's own complaints fail under a fault and at teardown, whatever they quote" {
    local lines=('ERROR: cannot write to the --events file (Broken pipe); records are being lost'
        'ERROR: cannot post a receive: Request canceled' 'WARN: cannot save x: Connection timed out'
        "ERROR: dropping $CONN: an unknown operation" 'ERROR: 3 log lines were lost'
        'ERROR: server 192.0.2.1:20000 is lost at the end of the run (1 of 1 connections)'
        "ERROR: lost completion on $CONN: read sn 1 of 9 bytes has waited 5.0 s for its reply"
        "WARN: this server has -q and the client of $CONN has not: its data goes unchecked")
    local line time
    for time in $UNDER_FAULT $TEARDOWN; do
        stock_run flap_reconnect_port_tag
        for line in "${lines[@]}"; do insert_line "$CLIENT" "$time" "[DEMO] $line"; done
        judge 1
        verdict ".findings | length == ${#lines[@]}"
    done
}

@test "a peer that is lost over RDMA is a connection error, and so teardown at the end" {
    local lines=('Transport retry count exceeded on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)'
        'send completion with error: transport retry counter exceeded [qpn 0x1 wrid 0x2 vendor_err 0x0]'
        'recv completion[0] with error on rxe0/0x55: Work Request Flushed Error, vendor_err 0x0 wr_id 0x1'
        '[cep 0x1 client] got error event RDMA_CM_EVENT_UNREACHABLE, event status Unknown (-110)'
        '[cep 0x1 client]: (id=0x5) failed to disconnect from peer 0x6')
    local line time
    stock_run flap_reconnect_port_tag
    for time in $UNDER_FAULT $TEARDOWN $HEALTHY; do
        judge 0
        for line in "${lines[@]}"; do insert_line "$CLIENT" "$time" "$(library_line ERROR "$line")"; done
    done
    judge 1
    verdict "[.findings[].check] == [range(${#lines[@]}) | \"connection\"]"
}

@test "a bad argument to an address look-up is no effect of a fault" {
    stock_run flap_reconnect_port_tag
    insert_line "$CLIENT" $UNDER_FAULT \
        "$(library_line ERROR 'rdma_resolve_addr(src=a, dst=b) failed (22): Invalid argument')"
    fails_for error
}

@test "an operation may fail before the first I/O, and not after it" {
    stock_run clean_tag
    flap
    insert_line "$CLIENT" 1798218174.5 "$CONN conn_id send failed with status: Endpoint is not connected"
    judge 0
    insert_line "$CLIENT" 1798218180 "$CONN conn_id send failed with status: Endpoint is not connected"
    fails_for connection
}

@test "a client that outlives its servers and its duration is in teardown" {
    local retry='[DEMO] Connect to server [0] 192.0.2.1:20000 failed (retry 1)'
    stock_run clean_tag
    flap
    insert_line "$CLIENT" 1798218193.96 "$RESET"
    insert_line "$CLIENT" 1798218203 "$retry"
    judge 0
    insert_line "$CLIENT" 1798218223 "$retry"
    fails_for stall
}

@test "too short a duration does not make teardown of a run that goes on" {
    stock_run flap_reconnect_port_tag
    insert_line "$CLIENT" $HEALTHY "$RESET"
    fails_for connection --duration 25
}

@test "an error at teardown does not show that a fault hit" {
    stock_run clean_tag
    flap 00 08
    insert_line "$CLIENT" 1798218193.7 "$RESET"
    insert_line "$CLIENT" 1798218193.8 "$(grep -m1 -o '.DEMO. total.*' "$CLIENT")"
    inconclusive_for missed
}

@test "a fault does not account for a client that dies after it has recovered, or long before" {
    stock_run flap_reconnect_port_tag
    cut_log "$CLIENT" 1798218528.1
    fails_for log-stops
    stock_run clean_tag
    flap 12 13
    cut_log "$CLIENT" 1798218184
    fails_for log-stops
    flap 04 05
    judge 0
}

@test "a limit that could never be checked is inconclusive" {
    local limit
    stock_run clean_tag
    for limit in --max-detect=1 --max-recovery=1 --min-throughput=0.5 --max-growth=4M; do
        inconclusive_for unmeasured "$limit"
        reports "${limit%=*} could not be checked"
    done
    flap 11 12
    judge 0 --max-detect=1
    inconclusive_for unmeasured --min-throughput=0.5
    jq '.totals = {}' "$OUT/verdict.json" >"$BATS_TEST_TMPDIR/baseline"
    judge 0 --baseline "$BATS_TEST_TMPDIR/baseline"
    inconclusive_for unmeasured --baseline "$BATS_TEST_TMPDIR/baseline" --max-regression 0.1
}

@test "a test that plans no fault is not held to limits on faults" {
    synthetic_run cycles=0
    judge 0 --max-recovery 1 --min-throughput 0.5
    reports '--max-recovery could not be checked'
}
