#!/usr/bin/env bats
# stress.yml when things go wrong: a cancel, a run that overstays, and bad parameters.
# shellcheck disable=SC2016 # Azure's macros look like the shell's.

load ../../lib/common
load ../../lib/runner
load ../../lib/azure

SCRIPT=$ROOT/scripts/azure-stress.sh

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_agent_folder
}

teardown() {
    leave_agent_folder
}

# start_under_fault JQ_OBJECT
start_under_fault() {
    stress "{duration: 300, downtime: 200, tests: {quick: quick({}), later: quick({})}} + $1"
    start_job
    wait_for_record work/a/01-quick/faults_n1.jsonl '.state == "confirmed"'
}

@test "a cancel restores the link, starts no more tests, and publishes" {
    start_under_fault '{}'
    link_is n1 down
    kill "$RUN_PID"
    job_ends canceled
    all_is_undone
    step_is quick '.exit == 3'
    step_is later '.result == "skipped"'
    step_is 'Restore the ports' '.result == "succeeded"'
    everything_is_published
}

@test "after a cancel that kills everything, the next step restores a slow switch port" {
    make_switch_command
    export AGENT_CANCEL_SECONDS=0.5
    start_under_fault '{port_down: env.PORT_DOWN, port_up: env.PORT_UP}'
    touch hold
    kill "$RUN_PID"
    wait_for_line out 'Starting: "Restore the ports"'
    switch_port_is down
    rm hold
    job_ends canceled
    switch_port_is up
    step_is quick '.exit == -9'
    step_is 'Restore the ports' '.result == "succeeded"'
    everything_is_published
}

@test "restoring waits for an injector that still holds the port" {
    IODEMO_HOSTS=n1,n2 IODEMO_INTERFACE=data0 IODEMO_LAUNCHER=$NETNS_LAUNCHER IODEMO_TLS=rc_x \
        IODEMO_OUT=logs run -2 "$SCRIPT" run
    ip netns exec n1 "$BIN/io_injector" -i data0 --initial-delay 0 --downtime 3 --cycles 1 3>&- &
    wait_until 30 link_is n1 down
    IODEMO_OUT=logs "$SCRIPT" restore
    link_is n1 up
    [[ ! -e logs/01-test/.restore ]]
}

@test "a port that stays down fails the job, and no traffic runs" {
    stress '{port_down: "true", port_up: "false", overrides: "schedule.faults[0].restore_timeout=0.2"}'
    expect_job failed
    was_annotated error 'cannot restore the ports before'
    was_annotated error 'a port may still be down after: 01-quick'
    [[ ! -e work/a/01-quick/run.json ]]
}

@test "the time limit follows the duration, and ends a run that overstays it" {
    stress '{duration: "1h", overtime: 1, overrides: "duration=1500ms\nclient_wait=100"}'
    expect_job failed
    grep -Fx 'The time limit is 3 s.' out
    step_is quick '.exit == 124'
    all_is_undone
}

@test "each interface that saw no retransmission gets a warning" {
    mkdir -p logs/01-rc
    echo '{}' >empty.json
    printf '%s\0' true empty.json >logs/01-rc/.restore
    jq -n '{faults: [
        {target: "a", rdma_port: "mlx5_0:1", counters: {link_downed: 1}},
        {target: "b", rdma_port: "mlx5_1:1"},
        {target: "b", rdma_port: "mlx5_1:1", counters: {local_ack_timeout_err: 4}},
        {target: "tcp"}]}' >logs/01-rc/verdict.json
    IODEMO_OUT=logs run -0 "$SCRIPT" restore
    [[ $output == '##vso[task.logissue type=warning]01-rc: local_ack_timeout_err did not rise on a (mlx5_0:1)' ]]
}

@test "a job that can test nothing fails, saying why" {
    stress '{tests: {}}'
    expect_job failed
    was_annotated error 'no test has run'

    rm -r artifacts/__default*
    stress '{tests: {typo: quick({arg: "-A"})}}'
    expect_job failed
    step_is 'Unknown key arg in typo' '.result == "failed"'
    step_is typo '.result == "skipped"'

    rm -r artifacts/__default*
    mkdir artifacts/empty
    stress '{ucx_artifact: "empty"}'
    expect_job failed
    was_annotated error 'must hold one installed UCX'
    step_is quick '.result == "skipped"'

    rm -r artifacts/__default*
    unset VARIABLES
    stress '{}'
    expect_job failed
    was_annotated error 'hosts: the pipeline has no variable agent_hosts'
}

@test "the data is validated, also by a stock io_demo, unless that is turned off" {
    local desk=(env IODEMO_HOSTS=namespaces IODEMO_INTERFACE=eth0 IODEMO_DURATION=1
        IODEMO_ARGS='-A -P 0.2' IODEMO_INTERFERENCE=no)
    "${desk[@]}" IODEMO_OVERRIDES="program=$STOCK" "$SCRIPT" run
    holds runs/stress/01-test/run.json 'all(.processes[]; .argv | index("-q"))'
    "${desk[@]}" IODEMO_VALIDATE=No "$SCRIPT" run
    has_record runs/stress/02-test/iodemo_node2_client_00.jsonl '.validate == false'
}

@test "on a desk the script runs a test, and names a bad setting" {
    export IODEMO_HOSTS=Namespaces IODEMO_INTERFACE=$' eth0 \r' IODEMO_DURATION=1 IODEMO_ARGS=$LIGHT
    export IODEMO_INTERFERENCE=no IODEMO_OVERRIDES=$'\r\n server.args=-e \r\n'
    "$SCRIPT" run
    "$SCRIPT" restore
    "$SCRIPT" report
    holds runs/stress/verdict.json '.verdict == "pass" and .tests[0].totals.ops > 0'
    while IFS='|' read -r assignment message; do
        run -2 env "$assignment" "$SCRIPT" run
        [[ $output == *"$message"* ]]
    done <<'EOF'
IODEMO_INTERFACE=|interface is missing
IODEMO_INTERFERENCE=maybe|neither Yes nor No
IODEMO_VALIDATE=some|validate: 'some' is neither
IODEMO_DURATION=soon|"duration"
IODEMO_OVERTIME=1h|not a number of seconds
IODEMO_PORT_UP=true|both port_down and port_up
IODEMO_EXTRA_RUN_ARGS=--env all 'A=b|a quote is not closed
IODEMO_EXTRA_RUN_ARGS=--nope|unknown option --nope
IODEMO_EXTRA_RUN_ARGS=stray|only launcher options
IODEMO_EXTRA_RUN_ARGS=--help|only launcher options
IODEMO_TLS=$(my_tls)|no variable my_tls
IODEMO_OVERRIDES=durration=1|"duration"
EOF
}
