#!/usr/bin/env bats
# One real run, through faults on two hosts and kills, and what may happen to its files afterwards.

load ../../lib/common
load ../../lib/runner

SEED=${EVIDENCE_SEED:-1}
COUNT=${EVIDENCE_COUNT:-15}

setup_file() {
    BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR enter_test_folder
    mkdir lists
    cp -r "$ROOT"/configs/allowlists/. lists
    echo '{"extends": "default", "entries": [{"id": "own", "pattern": "made up", "reason": "A test",
           "example": "made up", "when": "always"}]}' >lists/own.json
    scenario '{duration: 3, settle: 0.5, extra_args: "--rate 300 -t 30",
        analyzer: {allow_list_dir: "lists", allow_list: "own", max_pause: 20}, schedule: {initial_delay: 0.3, faults: [
        {kind: "link", host: "node1", downtime: 0.4},
        {kind: "kill", process: "server_0", downtime: 0.2},
        {kind: "kill", process: "client_0", downtime: 0.1},
        {kind: "blackhole", host: "node2", downtime: 0.4, uptime: 9}
        ] | map({uptime: 0.2, wait_for_recovery: true} + .)}}'
    "$IO_RUN" s.json --log-dir logs
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR/logs" run
}

# tamper cut|step [FORM]
tamper() {
    "$ROOT/tests/lib/tamper.py" "$1" "$BIN/io_analyzer" run "$SEED" "$COUNT" "${@:2}"
}

# set_limits JQ_FILTER: on the scenario's `analyzer` in run.json.
set_limits() {
    jq ".scenario.analyzer |= ($1)" run/run.json >edited
    mv edited run/run.json
}

add_line_that_own_list_excuses() {
    echo '[DEMO] WARN: made up' >>run/iodemo_node2_client_00.log
}

# judged STATUS [OPTION...]
judged() {
    run "-$1" "$BIN/io_analyzer" -d run --out out "${@:2}"
}

@test "a run with a file deleted, emptied, cut or holed does not pass, and the library is not blamed" {
    tamper cut
}

@test "nor does one in the release's format, or one with no run.json" {
    tamper cut released
    tamper cut alone
}

@test "each file is missed, and named" {
    for file in iodemo_node1_server_00.jsonl faults_node2.jsonl faults-kill.jsonl run.json; do
        mv "run/$file" aside
        run ! "$BIN/io_analyzer" -d run
        [[ $output == *"$file"* && ${lines[-1]} == *missing* ]]
        mv aside "run/$file"
    done
    gzip run/*.jsonl run/*.log
    judged 0
}

@test "a step of the clock misplaces no record that is older than the one before it, as a tally is" {
    local records=run/iodemo_node2_client_00.jsonl
    jq -sc '(map(.type == "start") | rindex(true)) as $restart |
        .[:$restart] + [.[1] | {v, type: "tally", t, mono}] + .[$restart:] | .[]' $records >edited
    mv edited $records
    jq '.lines["iodemo_node2_client_00.jsonl"] += 1' run/run.json >edited
    mv edited run/run.json
    COUNT=40 tamper step
}

@test "a step of the clock in the stored files changes no verdict and no figure" {
    tamper step
    tamper step alone
}

@test "the run's own limits hold, and flags override them" {
    set_limits '.max_recovery = "1ms"'
    judged 1
    holds out/verdict.json '.findings[0].check == "recovery"'
    judged 0 --max-recovery 60
    set_limits '.max_recovery = "soon"'
    judged 2
    [[ $output == *'run/run.json: scenario: analyzer: "max_recovery"'* ]]
}

@test "so do its lists" {
    add_line_that_own_list_excuses
    judged 0
    judged 1 --no-allow-list
    judged 1 --allow_list default
    set_limits '.allow_list = false'
    judged 1
    judged 0 --allow_list own
}

@test "lists are found beside a run that was moved with them, and missed if they are gone" {
    add_line_that_own_list_excuses
    sed -i "s|$BATS_FILE_TMPDIR|/gone|" run/run.json
    judged 3
    holds out/verdict.json '.reason | test("allow-lists, /gone/lists, are gone")'
    judged 0 --allow-list-dir "$BATS_FILE_TMPDIR/lists"
    cp -r "$BATS_FILE_TMPDIR/lists" .
    judged 0
}

@test "a baseline that is gone leaves its limit unmeasured" {
    set_limits '.baseline = "/gone/verdict.json"'
    judged 0
    set_limits '.max_regression = 0.5'
    judged 3
    holds out/verdict.json '.reason | test("baseline, /gone/verdict.json, is gone")'
    judged 0 --baseline run/verdict.json
}
