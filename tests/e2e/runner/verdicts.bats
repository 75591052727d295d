#!/usr/bin/env bats
# Whole runs in the local lab, which must end in the right verdict for the right reason.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

@test "the demo passes: one flap is ridden out, and one forces a reconnect" {
    unset "${!UCX_@}"
    before=$(ip -o link; lsns -n -t net -o NS)
    run -0 "$IO_RUN" demo
    [[ $output == *"ridden out"*reconnected* && $output == *PASS* && $output != *$'\033'* ]]
    holds runs/*-demo/verdict.json '.verdict == "pass" and
        [.faults[].effect] == ["ridden out", "reconnected"] and all(.faults[]; .recovery >= 0)'
    has_record runs/*-demo/iodemo_node2_client_00.jsonl '.type == "start" and .validate'
    has_record runs/*-demo/iodemo_node2_client_00.jsonl \
        '.type == "summary" and .read.ops > 0 and .write.ops > 0'
    # shellcheck disable=SC2016
    holds runs/*-demo/run.json '(.processes | INDEX(.role)) as $p |
        $p.server.started < $p.client.started and $p.client.ended < $p.server.ended and
        all(.processes[]; .exit == 0 and .ended_by == "stop")'
    nothing_runs
    [[ $(ip -o link; lsns -n -t net -o NS) == "$before" && -z $(ls -A tmp) ]]
}

@test "a link that never returns fails for want of traffic" {
    scenario '{duration: 2, settle: 0.1, analyzer: {no_traffic: 2},
               schedule: {initial_delay: 0, faults: [{kind: "exec", downtime: 0.2, timeout: 1,
                   restore_timeout: 0.5, down: ["ip", "link", "set", "{interface}", "down"],
                   up: ["true"]}]}}'
    run -1 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.verdict == "fail" and .faults[0].effect == "not recovered" and
        (.reason | test("no (completed )?I/O|no traffic"))'
}

@test "a payload byte changed in flight fails as corruption, and stops the run" {
    need_packet_rewriting
    scenario '{duration: 300, extra_args: "-d 256K",
               schedule: {initial_delay: 0, cycles: "inf",
                          faults: [{kind: "corrupt", downtime: 1, uptime: 0.2}]}}'
    run -1 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.verdict == "fail" and .findings[0].check == "corruption"'
    holds logs/run.json '.stopped_early == "corruption"'
}

@test "traffic that takes another path than the faulted one is inconclusive" {
    scenario '{duration: 4, settle: 0.5, lab: {hosts: 2}, client: {hosts: "node1"},
               schedule: {initial_delay: 1, faults: [{host: "node2", downtime: 1}]}}'
    run -3 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.reason | test("another path")'
}
