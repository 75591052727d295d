#!/usr/bin/env bats
# SIGKILL at random moments leaves no fault behind. KILL_SEED picks other moments.

# shellcheck source=tests/lib/injector.bash
source "$BATS_TEST_DIRNAME/../../lib/injector.bash"

setup() {
    injector_setup
}

teardown() {
    injector_teardown
}

is_clean() {
    state_is "$before" && ! is_stopped "$sleeper"
}

@test "200 kills at random moments leave no fault behind" {
    kinds="blackhole corrupt exec link loss pause"
    may_rewrite_packets || kinds=${kinds/corrupt /}
    add_fragile_state
    before=$(network_state)
    background sleep 600
    sleeper=$pid
    jq -n --argjson pid "$sleeper" --arg kinds "$kinds" \
        '{initial_delay: 0, cycles: "inf", order: "random", faults: [
        {interfaces: ["a0", "a1"]}, {interfaces: ["a0", "a1"], mode: "in_turn"},
        {kind: "exec", interfaces: "a0", down: ["./switch", "down"], up: ["./switch", "up"]},
        {kind: "blackhole", interfaces: ["a0", "a1"]}, {kind: "loss", percent: 50, interfaces: "a0"},
        {kind: "corrupt", interfaces: "a1"}, {kind: "pause", pid: $pid}
        ] | map(select(.kind // "link" | inside($kinds)) + {downtime: [0, "20ms"], uptime: "1ms"})}' >schedule.json
    RANDOM=${KILL_SEED:-1}
    for round in {1..200}; do
        delay=$(printf 0.%04d $((RANDOM % 1200)))
        start_injector --schedule schedule.json --seed "$RANDOM"
        # Every tenth kill may come during start-up, and every fifth takes the guardian too.
        ((round % 10 == 1)) || wait_for_line log "Initial delay"
        guardian=
        ((round % 5)) || guardian=$(guardian_of "$injector")
        [[ -z $guardian ]] || kill -STOP "$guardian"
        sleep "$delay"
        killed_at=$EPOCHREALTIME
        kill -KILL "$injector" ${guardian:+"$guardian"}
        expect_exit "$injector" 137 2>/dev/null
        wait_until 20 nothing_is_held
        if [[ -n $guardian ]]; then
            io_injector --reset >>log
        else
            echo "$killed_at $EPOCHREALTIME" >>undo-times
        fi
        is_clean || {
            echo "round $round:" && cat log && diff <(echo "$before") <(network_state)
            false
        }
        grep -oP 'Undoing from the journal: \K\w+' log >>undone || true
    done
    io_injector --reset
    journal_is_empty

    # The kills did hit every kind of fault.
    [[ $(sort -u undone | xargs) == "$kinds" ]]
    slowest=$(awk '$2 - $1 > most { most = $2 - $1 } END { print most }' undo-times)
    echo "# $(wc -l <undone) faults undone; the slowest guardian was done within $slowest s" >&3
    ((${slowest%.*} < 2))
}

@test "1,000 flaps of 10 ms do not drift, and leak nothing" {
    start_injector -i a0 --initial-delay 0 --cycles inf --downtime 10ms --uptime 10ms
    usage() {
        awk '$1 == "RssAnon:" { print $2 }' "/proc/$injector/status"
        find "/proc/$injector/fd" -mindepth 1 | wc -l
    }
    wait_for_line log '#100 Put it down'
    mapfile -t early < <(usage)
    wait_for_line log '#1001 Put it down' 200
    mapfile -t late < <(usage)
    stop_injector 0
    ((late[1] <= early[1] + 2))
    # AddressSanitizer keeps freed memory.
    ldd "$BIN/io_injector" | grep -q libasan || ((late[0] - early[0] < 200))
    faults_are 'all(.state == "restored") and (.[1000].planned_start - .[0].planned_start - 20 | fabs) < 0.02'
    jq -sr 'map(select(.state == "restored") | (.applied - .planned_start) * 1000) | [.[:100], .[900:1000]]
        | map(sort[50] * 100 | round / 100) | "# median ms late: \(.[0]) at first, \(.[1]) at last"' events >&3
}

@test "an injector that was held up returns to its timeline" {
    start_injector -i a0 --initial-delay 0 --cycles inf --downtime 100ms --uptime 300ms
    wait_for_line log '#1 Put it up'
    kill -STOP "$injector"
    sleep 2 # the hold-up itself
    kill -CONT "$injector"
    wait_for_record events '.applied and .applied - .planned_start > 1'
    held=$(jq -Rn '[inputs | fromjson?] | map(select(.applied and .applied - .planned_start > 1).id) | min' events)
    wait_for_record events ".applied and .id > $held and .applied - .planned_start < 0.1"
    stop_injector 0
}
