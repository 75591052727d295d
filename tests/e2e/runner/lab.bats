#!/usr/bin/env bats
# How io_run starts, faults and stops processes in the local lab.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

pid_of() {
    head -n 1 "logs/iodemo_$1.jsonl" | jq .pid
}

@test "processes are killed, restarted and paused, and each fault waits for recovery" {
    scenario '{duration: 300, schedule: {initial_delay: 0, faults: [
        {kind: "kill", process: "server_0", downtime: 0.2, uptime: 0, wait_for_recovery: true},
        {kind: "kill", process: "client_0", downtime: 0.2, uptime: 0, wait_for_recovery: true},
        {kind: "pause", process: "server_0", downtime: 0.4, uptime: 0, wait_for_recovery: true},
        {host: "switch", downtime: 0.4, wait_for_recovery: true}]}}'
    start_run
    # shellcheck disable=SC2016
    wait_until 60 eval '(($(grep -c "traffic flows again" out) == 4))'
    kill -TERM "$RUN_PID"
    expect_exit "$RUN_PID" 3
    holds logs/run.json '[.processes[] | select(.role != "injector") | [.role, .ended_by]] ==
        [["server", "fault"], ["client", "fault"], ["server", "stop"], ["client", "stop"]]'
    holds logs/verdict.json '[.faults[].kind] == ["kill", "kill", "pause", "link"] and
        .faults[3].target == "node1-p0" and (.findings | length) == 1'
    holds logs/verdict.json '.faults[1].start > .faults[0].end + .faults[0].recovery'
}

@test "a slow start costs no fault" {
    printf '#!/bin/sh\ncase $* in *--info-json) ;; *) sleep 1.5 ;; esac\nexec "$@"\n' >slow
    chmod +x slow
    scenario '{duration: 1, settle: 0.3, client: {wrapper: "./slow"},
               schedule: {initial_delay: 0.2, faults: [{downtime: 0.4}]}}'
    "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.faults[0].start > .started and .faults[0].restored'
}

@test "a slow recovery costs no step its turn, and one that cannot fit is named" {
    # The client's pause between attempts leaves no room for the second step.
    scenario '{duration: 1, settle: 0.3, extra_args: "-y 1", schedule: {initial_delay: 0, faults: [
        {kind: "kill", process: "server_0", downtime: 0.3, uptime: 0, wait_for_recovery: true},
        {kind: "pause", process: "server_0", downtime: 0.3, uptime: 0}, {downtime: 9}]}}'
    run "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '[.faults[].kind] == ["kill", "pause"]'
    holds logs/run.json '.steps_left_out == [2]'
    [[ $output == *'faults[2] gets no turn'* && $output != *'faults[1] gets'* ]]
}

@test "clients that end before a step's turn do not pass" {
    # Too near the end of the run for the analyzer to call it an early end.
    scenario '{duration: 4, settle: 0.1, client: {args: "-l 1.5"}, schedule: {initial_delay: 0,
               faults: [{downtime: 0.1, uptime: 3.5}, {downtime: 0.1}]}}'
    run -3 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.reason | test("before each step|no record of any fault")'
}

@test "a pause that would only stop a wrapper is no pass" {
    scenario '{duration: 300, server: {wrapper: "timeout --foreground 300"},
               schedule: {initial_delay: 0, faults: [{kind: "pause", process: "server_0", downtime: 1}]}}'
    run -3 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.reason | test("server_0 on node1 cannot be paused")'
}

@test "a process that dies of the request to stop has not failed" {
    # shellcheck disable=SC2016
    printf '#!/bin/bash\ntrap "trap - INT; kill -INT $$" INT\n"$@"\n' >forks
    chmod +x forks
    scenario '{server: {wrapper: "./forks"}}'
    "$IO_RUN" s.json --log-dir logs
    holds logs/run.json '.processes[0] | .signal == 2 and .ended_by == "stop"'
}

@test "Ctrl-C during a fault ends everything, and the run is still analyzed" {
    scenario '{duration: 300, schedule: {initial_delay: 0, faults: [{downtime: "inf"}]}}'
    start_run --azure
    wait_for_record logs/faults_node1.jsonl '.state == "confirmed"'
    kill -INT "$RUN_PID"
    expect_exit "$RUN_PID" 3
    has_record logs/faults_node1.jsonl '.state == "restored"'
    holds logs/verdict.json '.verdict == "inconclusive" and (.reason | test("interrupted"))'
    grep -q '^##vso\[task.logissue' out
    nothing_runs
    [[ -z $(ls -A tmp) ]]
}

@test "nothing outlives an io_run that is killed" {
    scenario '{duration: 300, schedule: {initial_delay: 0,
               faults: [{kind: "pause", process: "client_0", downtime: "inf"}]}}'
    start_run
    wait_for_record logs/faults_node2.jsonl '.state == "confirmed"'
    kill -KILL "$(supervisor_pid)" "$RUN_PID"
    wait_until 8 nothing_runs
    [[ $(lsns -n -t net | wc -l) == 1 && -z $(ls -A tmp) ]]
    holds logs/run.json '.started and (.ended | not)'
}

@test "a crash stops the run, and leaves a backtrace" {
    scenario '{duration: 300}'
    start_run
    wait_for_record logs/iodemo_node2_client_00.jsonl '.event == "moving"'
    kill -SEGV "$(pid_of node1_server_00)"
    expect_exit "$RUN_PID" 1
    holds logs/run.json '.stopped_early == "crash" and .processes[0].signal == 11'
    holds logs/verdict.json '.findings[0].check == "crash"'
    grep -q backtrace logs/iodemo_node1_server_00.log
}

@test "with keep_going the others run on after a crash" {
    scenario '{duration: 300, keep_going: true, client: {count: 2}}'
    start_run
    wait_for_record logs/iodemo_node2_client_00.jsonl '.event == "moving"'
    kill -KILL "$(pid_of node2_client_00)"
    wait_for_line out 'client_0 on node2 was ended by signal 9'
    wait_for_record logs/iodemo_node2_client_01.jsonl \
        ".type == \"interval\" and .t > $(date +%s.%N) + 0.5 and .read.ops > 0"
    kill -TERM "$RUN_PID"
    expect_exit "$RUN_PID" 1
    holds logs/run.json '.stopped_early == "interrupted"'
}

@test "each role gets its own variables and core, and the user's settings outrank the defaults" {
    core=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
    scenario "{duration: 300, env: {BOTH: \"1\"}, server: {env: {UCX_LOG_LEVEL: \"diag\"}},
               client: {cpus: $core, env: {LD_PRELOAD: \"libz.so.1\", BOTH: null}}}"
    UCX_RNDV_THRESH=9k UCX_NET_DEVICES=outside0:1 start_run
    wait_for_record logs/iodemo_node2_client_00.jsonl '.event == "moving"'
    server=/proc/$(pid_of node1_server_00) client=/proc/$(pid_of node2_client_00)
    for setting in BOTH=1 UCX_LOG_LEVEL=diag UCX_HANDLE_ERRORS=bt UCX_NET_DEVICES=eth0; do
        grep -zqx "$setting" "$server/environ"
    done
    for setting in UCX_LOG_LEVEL=info UCX_RNDV_THRESH=9k LD_PRELOAD=libz.so.1; do
        grep -zqx "$setting" "$client/environ"
    done
    run -1 grep -z ^BOTH= "$client/environ"
    run -1 grep -z ^LD_PRELOAD= "$server/environ"
    grep -qx "Cpus_allowed_list:.$core" "$client/status"
}

@test "a matrix goes on after a failure, into one summary and one JUnit file" {
    scenario '{matrix: [{name: "no server", client: {args: "-c 1 198.18.0.1:9"}},
                        {name: "active <messages>", extra_args: "-A"},
                        {name: "stock client", args: "-q -P 0.2", client: {program: env.STOCK}}]}'
    run -1 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '[.tests[] | [.name, .verdict]] ==
        [["no server", "fail"], ["active <messages>", "pass"], ["stock client", "pass"]]'
    [[ $(xmllint --xpath 'count(//testsuite)' logs/junit.xml) == 3 && -s logs/summary.md ]]
    has_record logs/02-active-messages/iodemo_node2_client_00.jsonl '.api == "am"'
    run -2 "$IO_RUN" s.json --log-dir logs
    [[ $output == *"holds an earlier run"* ]]
}

@test "a run can be repeated, but never over its own logs" {
    scenario
    "$IO_RUN" s.json --log-dir logs
    before=$(cat logs/* | cksum)
    run -2 "$IO_RUN" s.json --log-dir logs
    [[ $output == *"logs holds an earlier run"* && $(cat logs/* | cksum) == "$before" ]]
    mapfile -t command < <(jq -r '.command[]' logs/run.json)
    "${command[@]}" --log-dir again
    [[ $(jq -S .scenario again/run.json) == "$(jq -S .scenario logs/run.json)" ]]
}

@test "an ordinary user gets a lab, or is told what it needs" {
    scenario '{schedule: {initial_delay: 0, faults: [{downtime: 0.1}]}, duration: 2, settle: 0.1}'
    # In a user namespace of its own, with no capabilities, uid 1000 is as ordinary as any.
    unshare --user --map-user=1000 --map-group=1000 "$IO_RUN" s.json --log-dir logs
    holds logs/verdict.json '.verdict == "pass" and .faults[0].restored'
    # shellcheck disable=SC2016
    run -2 unshare --user --map-root-user sh -c 'echo 0 >/proc/sys/user/max_net_namespaces && "$@"' \
        sh "$IO_RUN" s.json --log-dir refused
    [[ $output == *"needs root, or user namespaces"* && ! -e refused ]]
}

@test "a terminal gets a live line" {
    scenario
    TERM=xterm script -qec "$IO_RUN s.json --log-dir logs" typescript </dev/null
    grep -qP '\r\x1b\[K +[0-9.]+ s  \d+% done' typescript
}

@test "logs that cannot be written make the run inconclusive" {
    mkdir full
    mount -t tmpfs -o size=64k tmpfs full
    scenario '{duration: 300, extra_args: "-P 0.01"}'
    run "$IO_RUN" s.json --log-dir full/logs --no-analyze
    umount full
    [[ $status == 3 && $output == *"No space left on device"* ]]
    nothing_runs
}
