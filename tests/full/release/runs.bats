#!/usr/bin/env bats
# Whole runs in the local lab: a release's and today's of the same scenarios, each read by the other.

load ../../lib/common
load ../../lib/runner
load ../../lib/shim
load ../../lib/release

declare -gA STATUS_OF=([pass]=0 [fail]=1 [inconclusive]=3)
# The deadlines are far off, so that a busy machine changes no verdict.
export STEADY='-d 1024:65536 -o read,write -w 4 -q -e -P 0.1 -t 30 -n 10 -y 0.05 --stall-time 0.1'

steady_scenario() {
    scenario "{args: env.STEADY, seed: 1, analyzer: {no_traffic: 60}, timeouts: {silence: 30, stop: 30}} * $1"
}

# The faults force each event that a client or a server records.
write_scenarios() {
    steady_scenario '{duration: 4, settle: 0.1, schedule: {initial_delay: 0.3, faults: [
        {kind: "link", downtime: 0.4},
        {kind: "kill", process: "server_0", downtime: 0.6},
        {kind: "kill", process: "client_0", downtime: 0.1},
        {kind: "pause", process: "server_0", downtime: 0.6},
        {kind: "blackhole", downtime: 0.3},
        {kind: "exec", downtime: 0.1, down: ["ip", "link", "set", "{interface}", "down"],
         up: ["sh", "-c", "ip link set eth0 up && echo raised"]}
        ] | map(. + {uptime: 0, wait_for_recovery: true})}}'
    mv s.json pass.json
    steady_scenario '{duration: 100, server: {env: {LD_PRELOAD: env.SHIM, SHIM_BUG: "flipped-bit",
                                                    SHIM_RARITY: "200", SHIM_SIZES: "1024:65536"}}}'
    mv s.json fail.json
    steady_scenario '{duration: 100}'
    mv s.json inconclusive.json
}

# run_lab VERDICT SCENARIO: the inconclusive run is one that is interrupted.
run_lab() {
    local pid
    "$(path_of io_run)" "$2" --log-dir run &
    pid=$!
    if [[ $1 == inconclusive ]]; then
        wait_for_record run/iodemo_node2_client_00.jsonl '.type == "interval" and .read.ops > 0'
        kill -TERM "$pid"
    fi
    wait "$pid"
}

# Today's runner gets the scenario that the release stored with its run.
make_runs() {
    local verdict
    write_scenarios
    for verdict in "${!STATUS_OF[@]}"; do
        mkdir "$verdict"
        cd "$verdict" || return
        on_side released run_lab "$verdict" "../../$verdict.json"
        on_side today run_lab "$verdict" ../released/run/run-scenario.json
        cd ..
    done
}

setup_file() {
    BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR enter_test_folder
    if is_checkout; then for_each_release make_runs; fi
}

# for_each_run COMMAND: COMMAND VERDICT DIR, where DIR holds the results `released` and `today`.
for_each_run() {
    local verdict folder
    for verdict in "${!STATUS_OF[@]}"; do
        folder=$BATS_FILE_TMPDIR/${RELEASE##*/}/$verdict
        ended_with "$folder/released" "${STATUS_OF[$verdict]}"
        "$1" "$verdict" "$folder"
    done
}

check_verdict() {
    same_verdict "${STATUS_OF[$1]}" "fresh/$1" -d "$2/released/run" -t 60s
}

@test "a release's runs keep their verdicts: a pass through faults, a FAIL and an INCONCLUSIVE" {
    for_each_release for_each_run check_verdict
}

check_records() {
    (cd "$2" && compare run "fresh/$1")
}

@test "its stored scenarios run again, and leave every file, record and field that they did" {
    for_each_release for_each_run check_records
}

check_released_analyzer() {
    both "${STATUS_OF[$1]}" tool io_analyzer -d "$2/today/run" -t 60s --out out
    compare outcome "today/$1"

    # Without the records, it has to understand the lines of the logs.
    if [[ $1 == pass ]]; then
        mkdir text
        cp "$2"/today/run/{*.log,faults*} text/
        jq 'del(.processes[] | select(.role != "injector").events)' "$2/today/run/run.json" >text/run.json
        both 0 tool io_analyzer -d ../text -t 60s --out out
        compare outcome today/text
    fi
}

@test "the released analyzer judges today's runs" {
    for_each_release for_each_run check_released_analyzer
}

check_program() {
    local role
    steady_scenario '{duration: 1, settle: 0.1, program: "\(env.RELEASE_BIN)/io_demo",
        schedule: {initial_delay: 0, faults: [{downtime: 0.4, wait_for_recovery: true}]}}'
    run -0 "$IO_RUN" s.json --log-dir logs
    for role in node1_server node2_client; do
        has_record "logs/iodemo_${role}_00.jsonl" '.argv[0] == "\(env.RELEASE_BIN)/io_demo"'
    done
    holds logs/verdict.json '.totals.ops > 0 and .faults[0].restored'
}

@test "today's io_run drives the released io_demo" {
    for_each_release check_program
}
