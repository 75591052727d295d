#!/usr/bin/env bats
# Two of a run's processes are killed or stopped, at seeded moments. VICTIMS_SEED and VICTIMS_COUNT
# choose others.

load ../../lib/common
load ../../lib/runner

RIG=(io_run supervisor agent_n1 agent_n2 injector guardian analyzer)
PARTS=("${RIG[@]}" "${RIG[@]}" server client)
SIGNALS=(KILL STOP)
KINDS=('{kind: "link"}' '{kind: "blackhole"}' '{kind: "pause", process: "server_0"}')

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

is_clean() {
    all_is_undone && [[ -z $(ip netns exec n1 nft list tables) ]]
}

# one_round KIND DELAY PART SIGNAL DELAY PART SIGNAL
one_round() {
    local first second code=0
    rm -rf logs
    hosts_scenario "{duration: 4, settle: 0.5, extra_args: \"--rate 200\", analyzer: {no_traffic: 6},
        timeouts: {silence: 3, stop: 3},
        schedule: {initial_delay: 0.2, cycles: \"inf\", faults: [$1 + {downtime: 1, uptime: 0.2}]}}"
    start_run
    wait_for_line out 'clients started'
    wait_until 60 pid_of client >/dev/null
    first=$(pid_of "$3") second=$(pid_of "$6")
    sleep "$2"
    kill "-$4" "$first" || true
    sleep "$5"
    kill "-$7" "$second" || true

    wait_until 60 has_ended "$RUN_PID"
    wait "$RUN_PID" || code=$?
    wait_until 30 is_clean
    run ! grep 'may be left' out
    # A failure of the rig is not the library's.
    [[ $* == *server\ [KS]* || $* == *client\ [KS]* ]] || ((code != 1))
}

@test "io_run ends in bounded time with the fault undone, whichever two processes are hit" {
    local round drawn started
    RANDOM=${VICTIMS_SEED:-1}
    for ((round = 1; round <= ${VICTIMS_COUNT:-8}; round++)); do
        drawn=("${KINDS[RANDOM % 3]}" "$((RANDOM % 3)).$((RANDOM % 10))"
            "${PARTS[RANDOM % ${#PARTS[@]}]}" "${SIGNALS[RANDOM % 2]}" "0.$((RANDOM % 2 * (RANDOM % 10)))"
            "${PARTS[RANDOM % ${#PARTS[@]}]}" "${SIGNALS[RANDOM % 2]}")
        echo "round $round: ${drawn[*]}"
        started=$SECONDS
        one_round "${drawn[@]}"
        echo "# ${drawn[*]}: $((SECONDS - started)) s, $(grep -oE '^(PASS|FAIL|INCONCLUSIVE)' out)" >&3
    done
}
