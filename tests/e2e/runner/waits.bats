#!/usr/bin/env bats
# What io_run waits for: a slow start, a recovery, and a stall at the end. Silence is none of them.
# Only io_run is under test, so the runs are not judged.

load ../../lib/common
load ../../lib/runner

CLIENT=logs/iodemo_node2_client_00.jsonl

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

# signal_process SIGNAL node1_server_00
signal_process() {
    kill "-$1" "$(head -n 1 "logs/iodemo_$2.jsonl" | jq .pid)"
}

# first_time FILE JQ_CONDITION
first_time() {
    jq -s "map(select($2))[0].t" "$1"
}

@test "with no reports, a fault still waits for the recovery from the one before" {
    # The client finds the restarted server only after its pause between attempts.
    scenario '{duration: 1, settle: 0.1, extra_args: "-P 0 -y 1.5", schedule: {initial_delay: 0,
        faults: [{kind: "kill", process: "server_0", downtime: 0.2, uptime: 0, wait_for_recovery: true},
                 {kind: "pause", process: "client_0", downtime: 0.3, wait_for_recovery: true}]}}'
    run -0 "$IO_RUN" s.json --log-dir logs --no-analyze
    [[ $output != *"no more faults"* && $output != *"waiting up to"* ]]
    failed=$(first_time $CLIENT '.event == "failed"')
    moved=$(first_time $CLIENT ".event == \"moving\" and .t > $failed")
    has_record logs/faults_node2.jsonl ".state == \"restored\" and .applied > $moved"
}

@test "idle connections and servers hold up neither the faults nor the end" {
    scenario '{duration: 1, settle: 0.1, extra_args: "--rate 1 -P 1h", connections: 20,
               server: {count: 3}, schedule: {initial_delay: 0, faults: [
                   {downtime: 0.1, uptime: 0, wait_for_recovery: true},
                   {kind: "blackhole", downtime: 0.1, wait_for_recovery: true}]}}'
    run -0 "$IO_RUN" s.json --log-dir logs --no-analyze
    [[ $(grep -c "traffic flows again" <<<"$output") == 2 ]]
    holds logs/run.json '.ended - .started < 20'
}

@test "a start that takes longer than the duration costs none of it" {
    printf '#!/bin/sh\ncase $* in *--info-json*) ;; *) sleep 2.5 ;; esac\nexec "$@"\n' >slow
    chmod +x slow
    scenario '{duration: 1, client: {wrapper: "./slow"}, analyzer: {no_traffic: 0.5}}'
    run -0 "$IO_RUN" s.json --log-dir logs --no-analyze
    holds logs/run.json ".ended >= $(first_time $CLIENT '.event == "moving"') + 1"
}

@test "a client that never connects is given its no_traffic, and not all of timeouts.start" {
    scenario '{duration: 0.5, client: {args: "198.18.0.1:9"}, analyzer: {no_traffic: 1}}'
    run -1 "$IO_RUN" s.json --log-dir logs
    holds logs/run.json '.ended - .started | . > 2 and . < 30'
}

@test "a run without faults does not end in the middle of a stall" {
    scenario '{duration: 1.5, extra_args: "-t 60 -P 0"}'
    start_run --no-analyze
    wait_for_record $CLIENT '.event == "moving"'
    signal_process STOP node1_server_00
    wait_for_line out 'waiting up to'
    resumed=$(date +%s.%N)
    signal_process CONT node1_server_00
    expect_exit "$RUN_PID" 0
    holds logs/run.json ".ended >= $(first_time $CLIENT ".event == \"moving\" and .t > $resumed")"
}

@test "the wait for a recovery is longer by as long as the fault lasted" {
    # The link never returns.
    scenario '{duration: 1.2, settle: 0.1, analyzer: {no_traffic: 0.5}, timeouts: {stop: 0.2},
               schedule: {initial_delay: 0, faults: [{kind: "exec", downtime: 1, restore_timeout: 0.1,
                   down: ["ip", "link", "set", "{interface}", "down"], up: ["true"]}]}}'
    run "$IO_RUN" s.json --log-dir logs --no-analyze
    over=$(first_time logs/faults_node1.jsonl '.state == "not_restored"')
    # The last part is io_run's margin.
    holds logs/run.json ".ended > $over + 0.5 + 1 + 1.5"
}
