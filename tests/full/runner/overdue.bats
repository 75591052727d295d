#!/usr/bin/env bats
# A fault that outlasts its downtime: a slow port is waited for, and an injector that hangs is not.

load ../../lib/common
load ../../lib/runner

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_test_folder
}

teardown() {
    ip link set n1-data up
    stop_leftover_run
}

has_lasted() {
    jq -e ".seconds > $1" logs/verdict-so-far.json >/dev/null 2>&1
}

@test "a port that takes 15 s to come up has the injector's restore timeout to do so" {
    start_run_under_fault '{duration: 28, settle: 1, analyzer: {no_traffic: 60},
        schedule: {initial_delay: 0.5, faults: [{downtime: 3}]}}'
    ip link set n1-data down
    wait_until 60 has_lasted 19
    ip link set n1-data up
    expect_verdict pass
    has_record logs/faults_n1.jsonl '.state == "restored" and .restored - .reverted > 14'
}

@test "an injector that hangs is given up once its own limits have passed" {
    start_run_under_fault '{injector: {args: "--confirm-timeout 2 --restore-timeout 0.5"},
        analyzer: {no_traffic: 60}, schedule: {initial_delay: 0.5, faults: [{downtime: 3}]}}'
    injector=$(pid_of injector) guardian=$(pid_of guardian)
    hold_process "$injector"
    wait_for_line out 'the injector on n1 has not finished its fault'
    # With its guardian gone too, no record says when the fault ended.
    kill -KILL "$guardian" "$injector"
    expect_verdict inconclusive
    holds logs/verdict.json 'any(.findings[]; .message == "fault 1 was never restored")'
    holds logs/run.json '.ended - .started > 3 + 2 + 2 * 0.5 + 10'
    expect_all_undone
}
