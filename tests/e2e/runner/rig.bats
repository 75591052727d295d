#!/usr/bin/env bats
# What happens around a healthy library is not blamed on it: clocks, disks, hosts and silence.

load ../../lib/common
load ../../lib/runner

export RIG_SHIM=$BUILD/test-bin/rig_shim.so
CLIENT=logs/iodemo_node2_client_00.jsonl

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
    ! mountpoint -q disk || umount -l disk
}

wait_for_traffic() {
    wait_for_record "${1:-$CLIENT}" '.event == "moving"'
}

# step_clock SECONDS_AHEAD
step_clock() {
    echo "$1" >clock.new
    mv clock.new clock
}

# The clock steps inside a fault, and again before a restart. Its keys say whose clock that is.
run_with_steps() {
    scenario "{duration: 3, settle: 0.5, extra_args: \"--rate 300 -t 30\", analyzer: {max_pause: 20},
        schedule: {initial_delay: 0.2, faults: [{kind: \"link\", downtime: 1},
                                                {kind: \"kill\", process: \"server_0\", downtime: 1, uptime: 9}]
                   | map({uptime: 0.2, wait_for_recovery: true} + .)}} * $3"
    start_run
    wait_for_record logs/faults_node1.jsonl '.state == "confirmed"'
    step_clock "$1"
    wait_for_record logs/faults-kill.jsonl '.state == "confirmed"'
    step_clock "$2"
    expect_verdict pass
    holds logs/verdict.json '.seconds > 2.9 and .seconds < 60 and any(.notes[]; test("stepped"))
        and [.faults[].effect] == ["ridden out", "reconnected"]
        and all(.faults[]; .end - .start > 0.9 and .end - .start < 10 and .recovery < 10)'
}

small_disk() {
    mkdir disk
    mount -t tmpfs -o size=2m tmpfs disk
}

fill_disk() {
    cat /dev/zero >disk/filler 2>/dev/null || true
}

# start_alone FOLDER [OPTION...]: a server and a client with no io_run.
start_alone() {
    "$BIN/io_demo" -p 20000 -e --events "$1/a_server_0.jsonl" "${@:2}" >"$1/a_server_0.log" 2>&1 3>&- &
    SERVER_PID=$!
    wait_for_record "$1/a_server_0.jsonl" '.type == "listen"'
    "$BIN/io_demo" 127.0.0.1:20000 -q -e -i 0 --rate 300 --events "$1/a_client_0.jsonl" \
        "${@:2}" >"$1/a_client_0.log" 2>&1 3>&- &
    CLIENT_PID=$!
    wait_for_traffic "$1/a_client_0.jsonl"
}

@test "every clock steps forward by days, and then back" {
    LD_PRELOAD=$RIG_SHIM RIG_CLOCK=$PWD/clock run_with_steps 259200 -3600 '{}'
    holds logs/run.json '.ended - .started < 60 and
        all(.hosts[]; [.clock_steps[].seconds | round] == [259200, -262800])'
}

@test "the server's clock alone steps back by seconds, and then forward" {
    run_with_steps -2 30 '{server: {env: {LD_PRELOAD: env.RIG_SHIM, RIG_CLOCK: "\(env.PWD)/clock"}}}'
}

@test "a disk that fills under a fault is the rig's failure, and the reports are still written" {
    small_disk
    ln -s disk/logs logs
    mkdir disk/logs
    scenario '{duration: 300, schedule: {initial_delay: 0.2, faults: [{downtime: "inf"}]}}'
    start_run
    wait_for_record logs/faults_node1.jsonl '.state == "confirmed"'
    fill_disk
    expect_verdict inconclusive
    holds logs/verdict.json '.findings[0].check == "rig" and (.reason | test("No space left"))'
}

@test "corruption before the disk fills still fails" {
    small_disk
    ln -s disk/logs logs
    mkdir disk/logs
    scenario '{duration: 300, keep_going: true}'
    start_run
    wait_for_traffic
    echo '[DEMO] ERROR: data corruption: a duplicate reply' >>"${CLIENT%.jsonl}.log"
    fill_disk
    expect_verdict fail
    holds logs/verdict.json '.findings[0].check == "corruption"'
}

@test "an io_demo on its own says that its disk was full, and is not blamed" {
    small_disk
    start_alone disk -P 0.02
    fill_disk
    wait_for_record disk/a_client_0.jsonl '.type == "error"'
    cat /dev/zero >disk/more 2>/dev/null || true
    kill -INT "$CLIENT_PID"
    expect_exit "$CLIENT_PID" 3
    kill -INT "$SERVER_PID"
    wait "$SERVER_PID" || true
    run -3 "$BIN/io_analyzer" -d disk --duration 60 -t 5s
    [[ ${lines[-1]} == INCONCLUSIVE*"No space left on device"* ]]
}

@test "reports that find no room are no pass" {
    small_disk
    fill_disk
    run -3 "$BIN/io_analyzer" -d "$ROOT/tests/data/stock-runs/clean_tag" --out disk
    [[ $output == *"No space left on device"*"INCONCLUSIVE: the rig failed"* ]]
    run -1 "$BIN/io_analyzer" -d "$ROOT/tests/data/stock-runs/crash_segv" --out disk
}

@test "io_demo's exit status 3 is no crash" {
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/bash' 'case $* in *--events*) exec "$@" -l 0.5 >/dev/full ;; esac' \
        'exec "$@"' >wrap
    chmod +x wrap
    scenario '{duration: 300, client: {wrapper: "./wrap"}}'
    start_run
    expect_verdict inconclusive
    holds logs/run.json '.stopped_early == "rig" and .processes[1].exit == 3'
    holds logs/verdict.json '.findings[0].check == "rig"'
}

@test "a supervisor that was stopped until its hosts gave up is the rig's failure" {
    scenario '{duration: 300, extra_args: "--rate 300", timeouts: {silence: 4}}'
    start_run
    wait_for_traffic
    kill -STOP "$(supervisor_pid)"
    expect_verdict inconclusive
    holds logs/verdict.json '.reason | test("lost node")'
}

@test "a slow clean-up passes, and one that never ends does not" {
    scenario '{duration: 0.5, timeouts: {stop: 2}, extra_args: "--exit-time 1",
               client: {env: {LD_PRELOAD: env.RIG_SHIM, RIG_CLEAN_UP: "3"}}}'
    start_run
    expect_verdict pass
    rm -r logs
    start_run --set 'extra_args=--exit-time 0.2' --set client.env.RIG_CLEAN_UP=300
    expect_verdict fail
    holds logs/verdict.json '.reason | test("clean-up")'
}

@test "-s passes a healthy run at any moment: in a fault, between a kill and its restart, and after" {
    scenario '{duration: 300, extra_args: "--rate 300 -t 30", analyzer: {max_pause: 20},
        schedule: {initial_delay: 0.3, faults: [{kind: "link"}, {kind: "kill", process: "server_0"},
        {kind: "kill", process: "client_0", uptime: 200}]
        | map({downtime: 0.5, uptime: 0.3, wait_for_recovery: true} + .)}}'
    start_run
    wait_for_record "$CLIENT" '.type == "interval" and .read.ops > 0'
    until (($(grep -c 'traffic flows again' out) == 3)); do
        run -0 "$BIN/io_analyzer" -d logs -s state
    done
    run -0 "$BIN/io_analyzer" -d logs -s state
}

@test "with -P 0, or a longer one than the run, a quiet log is no hang" {
    for interval in 0 600; do
        scenario "{duration: 0.5, extra_args: \"-P $interval\", server: {args: \"-e -P $interval\"}}"
        start_run
        expect_verdict pass
        rm -r logs
    done
    mkdir alone
    start_alone alone -P 0
    "$BIN/io_analyzer" -d alone -s state
    sed -i 's/"since": .*/"since": 1000/' state
    "$BIN/io_analyzer" -d alone -s state
    kill -INT "$CLIENT_PID" "$SERVER_PID"
    wait "$CLIENT_PID" "$SERVER_PID" || true
}
