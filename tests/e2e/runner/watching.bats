#!/usr/bin/env bats
# --detach, --status and --stop.

load ../../lib/common
load ../../lib/runner

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_test_folder
}

teardown() {
    [[ ! -e logs/io_run.pid ]] || "$IO_RUN" --stop logs
    [[ ! -e logs/console.log ]] || cat logs/console.log
}

status_has() {
    "$IO_RUN" --status "${2:-logs}" | grep -qE "$1"
}

@test "a detached run outlives its terminal, shows how it does, and stops in good order" {
    hosts_scenario '{duration: "2d", extra_args: "--rate 200",
                     schedule: {initial_delay: 4, faults: [{downtime: "1d"}]}}'
    # The session ends with a hang-up for all that is left in it.
    run setsid --wait bash -c "'$IO_RUN' s.json --log-dir logs --detach --metrics-file m.prom; kill -HUP 0"
    [[ $output == *'clients started'*"io_run --status $PWD/logs"* ]]
    wait_until 60 status_has '^Speed: +[1-9]'
    wait_until 60 status_has '^Fault: +link data0 on n1 for 86400 s; 1 so far'
    wait_until 60 status_has '^  data +held'
    run -0 "$IO_RUN" --status logs
    [[ $output == *'Progress: 0%, 0:0'*' of 2 d 0:00:00'*'Verdict:  no failure so far'* ]]
    wait_for_line m.prom '^iodemo_faults_active\{test="s"\} 1'
    grep '<h1><b>RUNNING</b>' logs/report.html
    [[ ! -e logs/verdict.json ]]

    run -0 "$IO_RUN" --stop logs
    [[ $output == 's: ended. INCONCLUSIVE: the run was cut short after '*': interrupted' ]]
    link_is n1 up
    wait_until 10 nothing_runs
    outputs_agree inconclusive
    holds logs/verdict.json '.claims.data.state == "held"'
    grep '^iodemo_running{test="s"} 0' m.prom
    grep '^INCONCLUSIVE' logs/console.log
    run -3 "$IO_RUN" --status logs
    run -0 "$IO_RUN" --stop logs
    [[ ${lines[-1]} == 'There was nothing to stop.' ]]
}

@test "a detached run with a bad set-up is refused in the terminal, and leaves nothing" {
    scenario '{program: "/none/io_demo"}'
    run -2 "$IO_RUN" s.json --log-dir logs --detach
    [[ $output == *'/none/io_demo'* && ! -e logs ]]
    run -2 "$IO_RUN" s.json --metrics-file none/m.prom
    [[ $output == *'--metrics-file: cannot write none/m.prom: No such file'* ]]
    run -2 "$IO_RUN" s.json --detach --dry-run
    for flag in --status --stop; do
        run -2 "$IO_RUN" "$flag" logs
        [[ $output == *'logs holds no run'* ]]
    done
}

@test "the status of a matrix lists its tests, and a stop ends them all" {
    scenario '{matrix: [{name: "a", duration: 0.3}, {name: "b", duration: 300}, {name: "c"}]}'
    "$IO_RUN" s.json --log-dir logs --detach
    wait_until 60 status_has '^b: running'
    status_has '^a: ended. PASS'
    status_has '^b: running' logs/02-b
    "$IO_RUN" --stop logs/02-b
    holds logs/verdict.json '[.tests[].verdict] == ["pass", "inconclusive", "inconclusive"]'
}

@test "a run whose io_run was killed is not shown as running, nor as a pass" {
    scenario '{duration: 300}'
    "$IO_RUN" s.json --log-dir logs --detach
    wait_for_line logs/report.html RUNNING
    kill -KILL "$(<logs/io_run.pid)"
    wait_until 30 nothing_runs
    run -3 "$IO_RUN" --status logs
    [[ $output == *'its io_run was killed'* ]]
    run ! grep '<b>PASS' logs/report.html
}

@test "the status of a matrix that had a test refused is no pass" {
    scenario '{duration: 0.3, matrix: [{name: "a"}, {name: "b", program: "/none/io_demo"}]}'
    run -2 "$IO_RUN" s.json --log-dir logs
    run -3 "$IO_RUN" --status logs
    [[ ${lines[-1]} == 'INCONCLUSIVE: 1 passed, 0 failed, 1 inconclusive' ]]
}
