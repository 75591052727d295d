#!/usr/bin/env bats
# Steps of the clock and missing records in runs that have only what the release, or stock, wrote.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

T0=1700000000
RECORDS=iodemo_node2_client_00.jsonl
RESET='[UCX-connection 0x1: #9 192.0.2.1:20000] detected error: Connection reset by remote peer'

# step_clock AFTER SECONDS FILE...: moves each time since the epoch that is later than AFTER.
step_clock() {
    AFTER=$1 STEP=$2 perl -pi -e 's/(?<![\d.])(1[78]\d{8}(\.\d+)?)(?!\d)/
        $1 > $ENV{AFTER} ? sprintf("%.6f", $1 + $ENV{STEP}) : $1/gex' "${@:3}"
}

@test "released records give a step away, on one host or on all" {
    local seconds files
    for seconds in 5 -30 3600 -259200; do
        for files in '*node2*' '*'; do
            synthetic_run
            # shellcheck disable=SC2086
            step_clock $((T0 + 16)).5 $seconds "$RUN"/$files
            judge 0
            verdict '.seconds == 40 and [.faults[].recovery] == [0.5, 0.5]'
            reports "stepped by $(printf %+d $seconds) s"
        done
    done
}

@test "a step moves no error into a fault, or out of one" {
    synthetic_run cycles=1
    insert_line "$CLIENT" $((T0 + 12)) "$RESET"
    step_clock $((T0 + 5)).5 3600 "$RUN"/*node2*
    judge 0
    synthetic_run seconds=90 period=40 cycles=1
    insert_line "$CLIENT" $((T0 + 12)) "$RESET"
    step_clock $((T0 + 5)).5 30 "$RUN"/*node2*
    fails_for connection
    verdict ".findings[0].t == $T0 + 12"
}

@test "an interval that was stamped late, as by a pause, is not taken for a step" {
    synthetic_run down=2.95
    edit_json iodemo_node1_server_00.jsonl "if .t == $T0 + 12 then .t += 0.96 else . end"
    judge 0
    verdict '.seconds == 40 and (.faults | length == 2 and all(.end - .start | near(2.95)))'
}

@test "intervals that are missing are not taken for a step" {
    synthetic_run
    edit_json $RECORDS "select(.t < $T0 + 30 or .t > $T0 + 31)"
    fails_for bad-log
    reports 'the records are cut'
}

@test "a stock log that steps back keeps its verdict" {
    stock_run clean_tag
    step_clock 1798218183 -3600 "$RUN"/*.log
    judge 0
    verdict '.seconds > 19 and .seconds < 21'
    judge 1 --duration 30
}

@test "with no record of its faults, what they did is not blamed on the library" {
    synthetic_run
    insert_line "$CLIENT" $((T0 + 12)) "$RESET"
    sed -i '2,$d' "$RUN/faults_node1.jsonl"
    inconclusive_for injector
    rm "$RUN/faults_node1.jsonl"
    inconclusive_for injector
    insert_line "$CLIENT" $((T0 + 12)) '-Bus error'
    fails_for crash
}

@test "what came before a failure of the rig still fails, and what came after it does not" {
    synthetic_run cycles=0
    edit_json run.json ".rig_failed = $T0 + 20 | .stopped_early = \"rig\" | .problems = [\"lost n7\"]"
    insert_line "$CLIENT" $((T0 + 25)) "$(library_line ERROR something new)"
    inconclusive_for rig
    reports "Not held against the library"
    insert_line "$CLIENT" $((T0 + 10)) "$(library_line ERROR something new)"
    fails_for error
}

@test "a fault with no last record has lasted until the rig failed, and one with it has not" {
    synthetic_run cycles=1
    edit_json run.json ".rig_failed = $T0 + 35 | .stopped_early = \"rig\" | .problems = [\"hung\"]"
    insert_line "$CLIENT" $((T0 + 30)) "$RESET"
    fails_for connection
    edit_json faults_node1.jsonl 'if .type == "fault" then .state = "reverted" | del(.restored) else . end'
    inconclusive_for rig
    edit_json faults_node1.jsonl 'if .type == "fault" then .state = "confirmed" | del(.reverted) else . end'
    inconclusive_for rig
    reports 'fault 1 was never restored'
    insert_line "$CLIENT" $((T0 + 5)) "$RESET"
    fails_for connection
}

@test "a released run that io_run stopped for exit status 3 is no crash" {
    synthetic_run cycles=0
    edit_json run.json '.stopped_early = "crash" | .processes[1] += {exit: 3, ended_by: "self"}'
    inconclusive_for rig
}

@test "a slow start moves the planned end" {
    synthetic_run cycles=0
    edit_json run.json '.duration = 30 | .delay = 10'
    judge 0
    edit_json run.json '.delay = 20'
    fails_for early-end
}

@test "a stock log that steps ahead by more than any stall could last keeps its verdict" {
    stock_run clean_tag
    step_clock 1798218183 3600 "$RUN"/*.log
    judge 0
    verdict '.seconds > 19 and .seconds < 21'
}

@test "a run.json that has lost its scenario does not pass" {
    synthetic_run
    echo '{}' >"$RUN/run-scenario.json"
    inconclusive_for rig
}
