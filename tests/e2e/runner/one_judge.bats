#!/usr/bin/env bats
# However a run ends, its verdict is the analyzer's, and every output gives the same one.
# shellcheck disable=SC2016 # The wrappers' variables are their own.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

# wrapper LINE...: writes ./wrap, which leaves the preflight alone. In a run, "$@" is the program.
wrapper() {
    printf '%s\n' '#!/bin/bash' 'case $* in *--info-json) exec "$@" ;; esac' "$@" >wrap
    chmod +x wrap
}

# A wrapper that outlives the request to stop, and then runs the line.
wrapper_ending_with() {
    wrapper 'trap : INT' '"$@"' "$1"
}

# A host whose launcher never answers, so that the preflight lasts.
start_run_in_preflight() {
    scenario "{hosts: \"n1\", interfaces: \"lo\",
               launcher: [\"sh\", \"-c\", \"touch launched; cat >/dev/null\", \"{command}\"]} *
              (${1:-{\}})"
    start_run "${@:2}"
    wait_until 60 test -e launched
}

wait_for_traffic() {
    wait_for_record logs/iodemo_node2_client_00.jsonl '.type == "interval" and .read.ops > 0'
}

# A tree of the tools whose analyzer runs the line in place of giving a verdict.
break_analyzer() {
    mkdir -p tree/bin
    cp "$IO_RUN" "$BIN/io_demo" tree/bin
    printf '#!/bin/bash\ncase $* in *--out=*) %s ;; esac\nexec %s "$@"\n' "$1" "$BIN/io_analyzer" \
        >tree/bin/io_analyzer
    chmod +x tree/bin/io_analyzer
}

has_no_verdict() {
    [[ $1 != *PASS* && $1 != *FAIL* && $1 != *INCONCLUSIVE* && ! -e logs/verdict.json ]]
}

@test "a healthy run passes everywhere" {
    scenario
    start_run
    expect_verdict pass
}

@test "a server that ends by itself with status 0 just before the end fails under keep_going" {
    wrapper_ending_with 'kill -INT "$(jq ".processes[0].pid" logs/run.json)"
        until grep -q "server_0 on node1 exited" out; do sleep 0.05; done'
    scenario '{keep_going: true, timeouts: {stop: 60}, client: {wrapper: "./wrap"}}'
    start_run
    expect_verdict fail
    holds logs/run.json '.processes[0] | .exit == 0 and .ended_by == "self"'
    holds logs/verdict.json '[.findings[].check] == ["early-end"]'
}

@test "death by SIGTERM at the stop fails" {
    wrapper_ending_with 'kill -TERM $$'
    scenario '{server: {wrapper: "./wrap"}}'
    start_run
    expect_verdict fail
    holds logs/run.json '.processes[0] | .signal == 15 and .ended_by == "stop"'
}

@test "status 255 at the stop fails, but for a stock client" {
    wrapper_ending_with 'exit 255'
    for role in server client; do
        scenario "{duration: 1, $role: {wrapper: \"./wrap\"}}"
        start_run
        expect_verdict fail
        holds logs/run.json "any(.processes[]; .role == \"$role\" and .exit == 255)"
        rm -r logs
    done
    scenario '{args: "-q -P 0.2", client: {program: env.STOCK}}'
    start_run
    expect_verdict pass
    holds logs/run.json '.processes[1] | .exit == 255 and .ended_by == "stop"'
}

@test "a stock client that ends by itself with status 255 fails under keep_going" {
    scenario '{keep_going: true, duration: 300, args: "-q -P 0.2",
               client: {program: env.STOCK, args: "-l 0.5", wrapper: "./wrap"}}'
    wrapper 'trap "" INT' '"$@"' 'exit 255'
    start_run
    expect_verdict fail
    holds logs/verdict.json 'any(.findings[]; .message | test("exited with status 255"))'
}

@test "a process that ignores the request to stop fails" {
    wrapper_ending_with 'exec sleep 300'
    scenario '{duration: 1, timeouts: {stop: 1}, server: {wrapper: "./wrap"}}'
    start_run
    expect_verdict fail
    holds logs/run.json '.processes[0].ended_by == "kill"'
}

@test "a line that tells of a crash or of corruption fails under keep_going" {
    wrapper 'echo "$LINE"' 'exec "$@"'
    for line in 'Process frozen' 'ERROR: data corruption'; do
        LINE=$line scenario '{keep_going: true, duration: 1, args: "-q -P 0.2",
                              client: {program: env.STOCK, wrapper: "./wrap", env: {LINE: env.LINE}}}'
        start_run
        expect_verdict fail
        rm -r logs
    done
}

@test "a killed server that does not come back in time is no pass" {
    wrapper '[[ ! -e started ]] || exec sleep 300' 'touch started' 'exec "$@"'
    scenario '{duration: 1, settle: 0.1, timeouts: {start: 5}, analyzer: {no_traffic: 1},
               server: {wrapper: "./wrap"},
               schedule: {initial_delay: 0, faults: [{kind: "kill", process: "server_0", downtime: 0.1}]}}'
    run "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json ".exit == $status and
        any(.findings[]; .message | test(\"never restored: the process did not come back\"))"
}

@test "a run that is interrupted in the preflight is inconclusive" {
    start_run_in_preflight
    kill -INT "$RUN_PID"
    expect_verdict inconclusive
    holds logs/run.json '.stopped_early == "interrupted" and .problems == [] and .hosts == [] and
        .processes == [] and (has("started") or has("ended") | not)'
    [[ -s logs/run-scenario.json ]]
}

@test "a run that is interrupted before its clients start is inconclusive" {
    scenario '{client_wait: 300}'
    start_run
    wait_for_record logs/iodemo_node1_server_00.jsonl '.type == "listen"'
    kill -TERM "$RUN_PID"
    expect_verdict inconclusive
    holds logs/run.json '.stopped_early == "interrupted" and [.processes[].role] == ["server"]'
}

@test "a server that never listens is inconclusive" {
    wrapper 'exec sleep 300'
    scenario '{timeouts: {start: 5}, server: {wrapper: "./wrap"}}'
    start_run
    expect_verdict inconclusive
    holds logs/verdict.json '.reason | test("server_0 on node1 is not ready")'
}

@test "each test of an interrupted matrix is judged, those that never began too" {
    start_run_in_preflight '{matrix: [{name: "a"}, {name: "b"}]}'
    kill -TERM "$RUN_PID"
    expect_exit "$RUN_PID" 3
    for folder in logs/01-a logs/02-b; do
        holds "$folder/run.json" '.stopped_early == "interrupted"'
        outputs_agree inconclusive "$folder"
    done
    holds logs/verdict.json '.verdict == "inconclusive" and all(.tests[]; .reason | test("interrupted"))'
}

@test "a supervisor that dies leaves a complete run.json, and an inconclusive run" {
    scenario '{duration: 300, schedule: {initial_delay: 0, faults: [{downtime: "inf"}]}}'
    start_run
    wait_for_record logs/faults_node1.jsonl '.state == "confirmed"'
    kill -KILL "$(supervisor_pid)"
    expect_verdict inconclusive
    holds logs/run.json '.stopped_early == "rig" and .ended > .started and
        (.problems[0] | test("supervisor was ended by signal 9")) and (.processes | length) == 3'
    wait_until 8 nothing_runs
}

@test "so does one that dies before it has written any" {
    start_run_in_preflight
    [[ ! -s logs/run.json ]]
    kill -KILL "$(supervisor_pid)"
    expect_verdict inconclusive
    holds logs/run.json '.v == 1 and .stopped_early == "rig" and .ended and
        (.problems[0] | test("signal 9"))'
}

@test "one that dies while it stops the processes leaves the end of the traffic where it was" {
    wrapper_ending_with 'touch stopping; exec sleep 300'
    scenario '{duration: 1, timeouts: {stop: 300}, server: {wrapper: "./wrap"}}'
    start_run
    wait_until 60 test -e stopping
    ended=$(jq -e .ended logs/run.json)
    kill -KILL "$(supervisor_pid)"
    expect_verdict inconclusive
    holds logs/run.json ".ended == $ended"
}

@test "a run whose end cannot be written is no pass" {
    wrapper_ending_with 'touch stopping; until [[ -e blocked ]]; do sleep 0.05; done'
    scenario '{duration: 1, timeouts: {stop: 300}, server: {wrapper: "./wrap"}}'
    start_run
    wait_until 60 test -e stopping
    # A mount point cannot be replaced.
    mount --bind logs/run.json logs/run.json
    touch blocked
    expect_verdict inconclusive
    umount logs/run.json
    grep '^io_run: cannot write .*/run.json' out
}

@test "an analyzer that is killed gives no verdict, and exit 3" {
    break_analyzer 'kill -KILL $$'
    scenario '{duration: 0.5}'
    run -3 tree/bin/io_run s.json --log-dir logs
    [[ $output == *"io_run: io_analyzer was ended by signal 9"*"io_run: there is no verdict"* ]]
    has_no_verdict "$output"
}

@test "an analyzer that refuses gives no verdict, and exit 2" {
    break_analyzer 'exit 2'
    scenario '{duration: 0.5}'
    run -2 tree/bin/io_run s.json --log-dir logs
    [[ $output == *"io_run: there is no verdict"* ]]
    has_no_verdict "$output"
}

@test "reports that cannot be written give no verdict, and exit 2" {
    scenario '{duration: 0.5}'
    mkdir -p logs/report.html/in-the-way
    run -2 "$IO_RUN" s.json --log-dir logs
    [[ $output == *"cannot write "*"/report.html"*"io_run: there is no verdict"* ]]
    has_no_verdict "$output"
}

@test "the exit code is the reports' also when the verdict cannot be printed" {
    wrapper_ending_with 'exit 7'
    scenario '{duration: 0.5, matrix: [{name: "a", server: {wrapper: "./wrap"}}, {name: "b"}]}'
    "$IO_RUN" s.json --log-dir logs 2>out | true
    ((PIPESTATUS[0] == 1))
    holds logs/verdict.json '[.verdict, .tests[].verdict] == ["fail", "fail", "pass"]'
    rm -r logs
    "$IO_RUN" s.json --log-dir logs --test b >/dev/full 2>out
    outputs_agree pass logs/02-b
    grep -q 'cannot write to stdout' out
}

@test "a verdict that was in a test's directory before does not stand in for a missing one" {
    break_analyzer '[[ $* == *--combine* ]] || kill -KILL $$'
    scenario '{duration: 0.5, matrix: [{name: "a"}]}'
    mkdir -p logs/01-a
    echo '{"v": 1, "verdict": "pass", "exit": 0}' >logs/01-a/verdict.json
    run -3 tree/bin/io_run s.json --log-dir logs
    holds logs/verdict.json '.verdict == "inconclusive"'
}

@test "a test with a bad set-up is not judged, and the matrix exits 2" {
    scenario '{duration: 1, matrix: [{name: "bad", program: "/none/io_demo"}, {name: "good"}]}'
    run -2 "$IO_RUN" s.json --log-dir logs
    [[ -z $(ls -A logs/01-bad) ]]
    outputs_agree pass logs/02-good
}

@test "--no-analyze prints no verdict, and its exit code tells whether a process or the rig failed" {
    wrapper_ending_with 'exit 7'
    scenario
    run -0 "$IO_RUN" s.json --log-dir logs --no-analyze
    has_no_verdict "$output"
    rm -r logs
    run -1 "$IO_RUN" s.json --log-dir logs --no-analyze --set server.wrapper=./wrap
    has_no_verdict "$output"
    rm -r logs
    start_run_in_preflight '{}' --no-analyze
    kill -TERM "$RUN_PID"
    expect_exit "$RUN_PID" 3
    has_no_verdict "$(<out)"
}
