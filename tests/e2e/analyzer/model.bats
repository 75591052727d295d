#!/usr/bin/env bats
# Where the model gets its facts, and that it can take them as they come.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

T0=1700000000
RECORDS=iodemo_node2_client_00.jsonl
SERVER_RECORDS=iodemo_node1_server_00.jsonl

# same_in_order [OPTION...]: the run's events in order of time give the verdict that its files give.
same_in_order() {
    local options=(-d "$RUN" -t 12s "${RUN_OPTIONS[@]}" "$@") filter='del(.analyzer_command, .timeline)'
    rm -rf "$OUT"
    "$BIN/io_analyzer" "${options[@]}" --out "$OUT" >/dev/null || true
    jq "$filter" "$OUT/verdict.json" >"$OUT/whole"
    "$BUILD/test-bin/analyze_in_order" "${options[@]}" | jq "$filter" | diff "$OUT/whole" -
}

@test "each stored run gets the same verdict from its events in order of time" {
    local run
    for run in "$STOCK_RUNS"/*/; do
        stock_run "$(basename "$run")"
        same_in_order --max-recovery 2 --min-throughput 0.9
    done
    RUN_OPTIONS=()
    for run in "$ROOT"/tests/data/library-faults/*/; do
        same_in_order -d "$run"
    done
}

@test "so do runs with records, faults, leaks and restarts" {
    local settings
    for settings in 'clients=3 servers=2' 'dead=1 slow=0.2 servers=2' 'untouched=1' 'offset=-100' \
        'detect=0 down=0.4' 'seconds=70 cycles=6 leak=1500000 fd_leak=1'; do
        # shellcheck disable=SC2086
        synthetic_run $settings
        same_in_order --max-detect 0.5 --max-recovery 0.3 --min-throughput 0.5
    done
    insert_line "$SERVER" $((T0 + 25)) '[DEMO] Starting io_demo pid 2 on node1'
    edit_json $SERVER_RECORDS "., (select(.t == $T0 + 24) | {v, t: (.t + 0.999), type: \"start\"})"
    same_in_order
    verdict '.findings[0] | .check == "crash" and .count == 1'
}

@test "a restart that only the records tell of is a crash" {
    synthetic_run
    edit_json $SERVER_RECORDS "., (select(.t == $T0 + 5) | {v, t, type: \"start\"})"
    fails_for crash
    verdict ".findings[0].file == \"$SERVER_RECORDS\""
}

@test "a restart that only the log tells of is a crash, also before one that a kill explains" {
    synthetic_run cycles=1
    edit_json faults_node1.jsonl 'if .kind then .kind = "kill" else . end'
    insert_line "$SERVER" $((T0 + 12)) '[DEMO] Starting io_demo pid 3 on node1'
    edit_json $SERVER_RECORDS "., (select(.t == $T0 + 12) | {v, t, type: \"start\"})"
    judge 0
    insert_line "$SERVER" $((T0 + 1)) '[DEMO] Starting io_demo pid 2 on node1'
    fails_for crash
    verdict ".findings[0] | .t == $T0 + 1 and .count == 1"
    same_in_order
}

@test "the words of a log that has records do not matter" {
    local words='s/Starting io_demo/Hello/; s/Command line/Called as/; s/ exit with status/ left:/'
    local filter='del(.findings, .timeline, .analyzer_command)'
    cp -r "$ROOT/tests/data/library-faults/tcp-put-ack" "$RUN"
    judge 1
    jq "$filter" "$OUT/verdict.json" >"$BATS_TEST_TMPDIR/first"
    sed -i -E "$words; s/ MBs / MiB per second /g; s/due to \"churn\"/due to \"goodbye\"/" "$RUN"/*.log
    judge 1
    jq "$filter" "$OUT/verdict.json" | diff "$BATS_TEST_TMPDIR/first" -

    synthetic_run
    rm "$RUN/run.json"
    sed -i "$words" "$CLIENT"
    edit_json $RECORDS 'if .type == "summary" then .status = "OK" else . end'
    judge 0 --duration 40
    fails_for early-end --duration 50
    reports 'the client ended early, 10.0 s before the end of the run: OK'
}

@test "no run passes in which a process ended out of order" {
    local case
    for case in 'early-end:0:{ended_by: "self"}' 'crash:0:{signal: 15, exit: null}' \
        'crash:1:{signal: 15, exit: null}' 'exit:0:{exit: 255}' 'exit:1:{exit: 255, events: "a.jsonl"}' \
        'exit:1:{exit: 255, ended_by: "self"}'; do
        synthetic_run
        edit_json run.json ".processes[$(cut -d: -f2 <<<"$case")] += ${case#*:?:}"
        fails_for "${case%%:*}"
    done
    for case in '{exit: 255}' '{signal: 2, exit: null}' '{ended_by: "self"}'; do
        synthetic_run
        edit_json run.json ".processes[1] += $case"
        judge 0
    done
}
