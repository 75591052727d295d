#!/usr/bin/env bats
# A run is judged as it goes, and one that has failed is stopped with evidence.
# shellcheck disable=SC2016 # The wrappers' variables are their own.

load ../../lib/common
load ../../lib/runner
load ../../lib/shim

SERVER=iodemo_node1_server_00
CLIENT=iodemo_node2_client_00

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

# start_week [JQ_OBJECT]
start_week() {
    scenario "{duration: \"7d\", compact: false, extra_args: \"--rate 200 -t 600\"} * (${1:-{\}})"
    start_run
}

# planted ROLE BUG: a scenario's keys for it.
planted() {
    echo "{$1: {env: {LD_PRELOAD: env.SHIM, SHIM_BUG: \"$2\", SHIM_AFTER: \"1\", SHIM_AMOUNT: \"1000\"}}}"
}

so_far() {
    jq -e "$1" logs/verdict-so-far.json >/dev/null 2>&1
}

@test "a server that blocks in UCX ends a week's run, with one finding, stacks and an archive" {
    start_week "$(planted server blocking-freeze)"
    expect_verdict fail
    holds logs/run.json '.stopped_early == "failure"'
    holds logs/verdict.json '[.findings[].follows] | length > 1 and .[0] == null and all(.[1:][]; . == 1)'
    holds logs/verdict.json '[.timeline[].t] == ([.timeline[].t] | sort) and
        any(.timeline[]; .finding == 1) and ([.timeline[].file | values] | unique | length) == 2'
    grep -E '^#[0-9]+ +ucp_worker_progress ' "logs/evidence/$SERVER.txt"
    grep -E '^#[0-9]+ +loop_run at .*loop.c:[0-9]+ ' "logs/evidence/$SERVER.txt"
    (($(grep -c '^Thread ' "logs/evidence/$SERVER.txt") >= 3))
    grep -A2 'no account of its state' "logs/evidence/$SERVER.txt" | grep '^Connection 1 with'
    grep -E '^  (read|write) [0-9]+ of [0-9]+ bytes, .* s old, waits for' "logs/evidence/$CLIENT.txt"
    grep 'lane\[.*tcp/eth0' "logs/evidence/$CLIENT.txt"
    grep -x UCX_TCP_PUT_ENABLE=n logs/evidence/host_node1_servers.txt
    grep -F "$(uname -r)" logs/evidence/host_node2_clients.txt
    grep ucp_worker_progress logs/report.html

    tar -xzf logs/bug-report.tar.gz
    cd bug-report
    grep -x '  io_run run-scenario.json' bug-report.txt
    "$IO_RUN" run-scenario.json --dry-run | grep SHIM_BUG=blocking-freeze
    cmp "evidence/$SERVER.txt" "../logs/evidence/$SERVER.txt"
    run -1 "$BIN/io_analyzer" -d .
}

@test "a host that is slow to examine is waited for, but not by a run that stops for a failure" {
    mkdir slow
    printf '#!/bin/sh\nsleep 5\necho the slow build\n' >slow/ucx_info
    chmod +x slow/ucx_info
    export PATH=$PWD/slow:$PATH
    scenario '{duration: 1, timeouts: {stop: 60}}'
    start_run
    expect_verdict pass
    grep -x 'the slow build' logs/evidence/host_node2_clients.txt

    rm -r logs
    printf '#!/bin/sh\nexec sleep 600\n' >slow/ucx_info
    start_week "$(planted server blocking-freeze) * {timeouts: {stop: 600}}"
    expect_verdict fail
    grep '^/sys/class/net/eth0/statistics/tx_bytes: [1-9]' logs/evidence/host_node2_clients.txt
    grep '^This is incomplete' logs/evidence/host_node2_clients.txt
}

@test "a stopped process has a stack too, taken under the fault, which is then undone" {
    start_week '{server: {count: 2}, schedule: {initial_delay: 1,
                 faults: [{kind: "pause", process: "server_1", downtime: "inf"}]}}'
    wait_for_record logs/faults_node1.jsonl '.state == "confirmed"'
    kill -STOP "$(jq '.processes[0].pid' logs/run.json)"
    expect_verdict fail
    for server in 00 01; do
        grep -A12 -m1 '^Thread .*state T' "logs/evidence/iodemo_node1_server_$server.txt" |
            grep ' server_run '
    done
    has_record logs/faults_node1.jsonl '.state == "restored"'
    holds logs/verdict.json 'any(.findings[]; .check == "isolation")'
}

@test "keep_going goes on after the failure, which has its evidence at once" {
    # No reply is that large, so what sticks is a read's data.
    start_week "$(planted client stuck-receive) * {keep_going: true, client: {env: {SHIM_SIZES: \"4096:1000000\"}}}"
    wait_for_line "logs/evidence/$CLIENT.txt" 'waits for ucp_tag_recv_nbx'
    run -1 "$IO_RUN" --status logs
    [[ $output == *'s: running'*'FAIL so far: '*'completion  broken'* ]]
    wait_for_line logs/report.html '<h1><b>FAIL</b>'
    wait_until 60 so_far ".seconds > $(jq .seconds logs/verdict-so-far.json) + 1"
    kill -INT "$RUN_PID"
    expect_verdict fail
    holds logs/run.json '.stopped_early == "interrupted"'
    holds logs/verdict.json '.findings[0].check == "lost-completion"'
}

@test "a stop for a failure that laxer limits do not find is no pass" {
    start_week '{analyzer: {max_recovery: "1ms"}, schedule: {initial_delay: 0.3, faults: [{downtime: 0.5}]}}'
    expect_verdict fail
    holds logs/verdict.json '[.findings[].check] == ["recovery"]'
    run -3 "$BIN/io_analyzer" -d logs --max-recovery 100
    [[ ${lines[-1]} == *'cut short'*'for a failure that this analysis does not find' ]]
}

@test "a crash's frames get names and lines, and its core file is kept on request" {
    [[ $(</proc/sys/kernel/core_pattern) != *[/\|]* && $(ulimit -Hc) == unlimited ]] ||
        skip "this machine keeps core files elsewhere"
    start_week "$(planted client crash) * {core_limit: \"1G\"}"
    expect_verdict fail
    holds logs/verdict.json '.findings[0] | .check == "crash" and
        any(.backtrace[]; test("^#[0-9]+ +loop_run at .*loop.c:[0-9]+ in io_demo"))
        and any(.backtrace[]; test(" ucs_handle_error "))'
    grep ' server_run ' "logs/evidence/$SERVER.txt"
    [[ $(zcat "logs/$CLIENT".*.core.gz | head -c 4) == $'\177ELF' ]]

    rm -r logs
    start_week "$(planted client crash) * {core_limit: \"64k\", client: {count: 2}, keep_going: true}"
    expect_verdict fail
    (($(zcat logs/*.core.gz | tr -d '\0' | wc -c) <= 65536))
    [[ $(echo logs/*.core.gz) != *' '* ]]
}

@test "a long fault, kills and a dead analyzer leave a healthy compact run a pass" {
    scenario '{duration: 9, settle: 0.5, compact: true, extra_args: "--rate 200", schedule: {initial_delay: 0.3,
        faults: [{kind: "kill", process: "client_0", downtime: 0.1}, {kind: "link", downtime: 6},
                 {kind: "kill", process: "server_0", downtime: 0.1}]
        | map({uptime: 0.2, wait_for_recovery: true} + .)}}'
    start_run
    wait_until 60 so_far '.verdict == "running"'
    kill -KILL "$(pid_of analyzer)"
    rm logs/verdict-so-far.json
    wait_until 60 so_far '.verdict == "running"'
    expect_verdict pass
    holds logs/verdict.json '(.analyzer_command | index("--follow")) and .totals.p99_ns > 0 and
        .claims.completion.numbers.succeeded == .totals.ops and (.faults | length) == 3'
    gzip -t logs/*.gz
    zgrep -q '"type":"brief"' "logs/$CLIENT.jsonl.gz"
    [[ ! -e logs/progress.json && ! -e logs/verdict-so-far.json && ! -e logs/io_run.pid ]]
}

@test "a flood of error lines is capped and counted" {
    printf '%s\n' '#!/bin/bash' 'case $* in *--info-json) exec "$@" ;; esac' \
        'seq -f "[DEMO] WARN: made up %g" 400000' 'echo "[DEMO] ERROR: another"' 'exec "$@"' >wrap
    chmod +x wrap
    scenario '{duration: 0.5, client: {wrapper: "./wrap"}}'
    start_run
    expect_verdict fail
    (($(wc -l <"logs/$CLIENT.log") < 51000))
    holds logs/verdict.json '[.findings[] | [.check, .count]] == [["error", 1], ["warning", 400000]]'
}

@test "a disk that fills under a compact run ends it as inconclusive, with its fault undone" {
    mkdir disk
    mount -t tmpfs -o size=3m tmpfs disk
    ln -s disk/logs logs
    mkdir disk/logs
    start_week '{compact: true, extra_args: "--rate 200 -t 600 -P 0.01",
                 schedule: {initial_delay: 0, faults: [{downtime: "inf"}]}}'
    wait_for_line out 'fault 1: '
    while ! has_ended "$RUN_PID" && ! grep -q 'cannot write' out; do
        cat /dev/zero >>disk/filler 2>/dev/null || sleep 0.05
    done
    expect_verdict inconclusive
    grep '^INCONCLUSIVE: the rig failed: .*No space left' out
    holds logs/run.json 'any(.processes[]; .role == "injector" and .exit == 0)'
    umount disk
}

@test "a client that leaves early, in order or without a word, ends a week's run" {
    start_week '{client: {count: 2}}'
    wait_until 60 so_far '.totals.ops > 0'
    kill -TERM "$(pid_of client)"
    expect_verdict fail
    holds logs/verdict.json '[.findings[] | select(.follows | not).check] == ["early-end"]'
    rm -r logs
    start_week "$(planted server silent-exit)"
    expect_verdict fail
    holds logs/verdict.json '[.findings[] | select(.follows | not).check] == ["early-end"]'
}

@test "a UCX that takes longer than no_traffic to start has not stalled" {
    scenario '{duration: 1.5, analyzer: {no_traffic: 3},
               client: {env: {LD_PRELOAD: env.SHIM, SHIM_BUG: "slow-start", SHIM_AMOUNT: "7"}}}'
    "$IO_RUN" s.json --log-dir logs
    holds logs/run.json '.delay > 7'
}
