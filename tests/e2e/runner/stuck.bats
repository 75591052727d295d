#!/usr/bin/env bats
# Whichever of its processes die or stop, io_run ends, and leaves no fault or says where one is.

load ../../lib/common
load ../../lib/runner

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
    ip -n n1 link set data0 up
}

# The guardian must not get a moment to act.
kill_injector_and_guardian() {
    local injector guardian
    injector=$(pid_of injector) guardian=$(pid_of guardian)
    kill -STOP "$guardian"
    kill -KILL "$@" "$injector" "$guardian"
}

@test "a fault whose injector and guardian are killed is undone from the journal" {
    start_run_under_fault '{timeouts: {stop: 20}}'
    kill_injector_and_guardian
    expect_verdict inconclusive
    all_is_undone
    grep 'no fault is left on n1' out
}

@test "so is a pause, before its process is asked to stop" {
    scenario '{duration: 300, schedule: {initial_delay: 0,
               faults: [{kind: "pause", process: "server_0", downtime: "inf"}]}}'
    start_run
    wait_for_record logs/faults_node1.jsonl '.state == "confirmed"'
    kill_injector_and_guardian
    expect_verdict inconclusive
    holds logs/run.json '.processes[0].exit == 0'
}

@test "and one whose supervisor and agent are killed with them" {
    start_run_under_fault
    kill_injector_and_guardian "$(pid_of supervisor)" "$(pid_of agent_n1)"
    expect_verdict inconclusive
    link_is n1 up
    grep 'no fault is left on n1' out
}

@test "a fault that cannot be undone is named with its host" {
    printf '#!/bin/sh\n[ ! -e refuse ] && exec "$@"\n' >wrap
    chmod +x wrap
    start_run_under_fault '{timeouts: {start: 8}, injector: {wrapper: "./wrap"}}'
    touch refuse
    kill_injector_and_guardian
    expect_verdict inconclusive
    holds logs/run.json '.problems | index("a fault may be left on n1; run io_injector --reset there")'
    link_is n1 down
    rm refuse
    "$IO_RUN" s.json --reset
    link_is n1 up
}

@test "an injector and its guardian that are stopped wake, and the fault is undone" {
    start_run_under_fault
    kill -STOP "$(pid_of injector)" "$(pid_of guardian)"
    kill -TERM "$RUN_PID"
    expect_verdict inconclusive
    all_is_undone
    has_record logs/faults_n1.jsonl '.state == "restored"'
}

@test "a supervisor and an agent that are stopped wake, and end the run" {
    start_run_under_fault '{timeouts: {silence: 2}}'
    kill -STOP "$(pid_of supervisor)" "$(pid_of agent_n1)"
    expect_verdict inconclusive
    link_is n1 up
    wait_until 30 nothing_runs
}

@test "a supervisor that hangs is killed" {
    hosts_scenario '{duration: 300, timeouts: {start: 8, silence: 2}}'
    start_run
    wait_for_record logs/iodemo_n2_client_00.jsonl '.event == "moving"'
    hold_process "$(pid_of supervisor)"
    expect_verdict inconclusive
    holds logs/run.json '.problems[0] | test("supervisor hung for 10 s, and was killed")'
}
