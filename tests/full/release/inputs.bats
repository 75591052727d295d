#!/usr/bin/env bats
# The files that people wrote for a release: scenarios, schedules, allow-lists, wire-compat.json.

load ../../lib/common
load ../../lib/release

INPUTS=$RELEASE_TESTS/inputs

setup() {
    unset "${!UCX_@}" "${!SLURM_@}"
}

# examples PAGE: writes each whole object among the JSON examples of a page of the release, as
# PAGE-1.json and so on.
examples() {
    awk -v name="$(basename "$1" .md)" '
        /^```/ { first = $0 == "```json"; file = ""; next }
        first { if (/^\{/) file = name "-" ++count ".json"; first = 0 }
        file { print >file }' "$RELEASE/$1"
}

check_scenarios() {
    local file hosts
    examples README.md
    examples docs/scenarios.md
    echo '{}' >defaults.json
    echo '{"schedule": {"faults": [{}]}}' >default-fault.json
    for file in "$RELEASE"/configs/scenarios/*.json "$RELEASE"/tests/data/*/*/scenario.json \
        "$PWD"/*.json "$INPUTS/scenario.json"; do
        hosts=()
        if jq -e '.launcher and (.hosts | not)' "$file" >/dev/null; then hosts=(--set 'hosts=a,b'); fi
        same_plan "$(label "$file")" "$file" --set seed=7 "${hosts[@]}"
    done
    same_plan overrides "$RELEASE/configs/scenarios/demo.json" --set seed=8 --set 'hosts=n[1-3]' \
        --set interfaces=eth2 --set client.count=2 --set 'schedule.faults[0].downtime=[1, 2]' \
        --set-string env.NUMBER=1
    same_plan "one test" "$INPUTS/scenario.json" --test 'by slot' --set seed=8
}

# label FILE: its path within the tree or the folder that it comes from.
label() {
    local name=${1#"$RELEASE"/}
    name=${name#"$PWD"/}
    echo "${name#"$ROOT"/}"
}

@test "scenarios plan the same processes, faults and limits" {
    for_each_release check_scenarios
}

# same_timeline SUBJECT ARGUMENT...
same_timeline() {
    both 0 tool io_injector --dry-run "${@:2}"
    compare timeline "$1"
}

check_schedules() {
    local file seed
    examples docs/schedules.md
    for file in "$PWD"/schedules-*.json "$INPUTS/schedule.json"; do
        for seed in 1 4000000000; do
            same_timeline "$(label "$file") seed $seed" --schedule "$(jq -c ".seed = $seed" "$file")"
        done
    done
    same_timeline file --schedule "$PWD/schedules-1.json"
    same_timeline defaults -i eth2
    same_timeline flags -i eth2,eth3 --mode in_turn --seed 5 --cycles 20 --initial-delay 1:2 \
        --downtime 100ms:8s --uptime 5:1m --kind loss --percent 3
    same_timeline "exec" -i eth2,eth3 --cycles 2 --mode together --kind exec --timeout 5 \
        --down 'port {interface} down' --up 'port {interface} up' --probe 192.0.2.2,192.0.2.3
    same_timeline corrupt -i eth2 --cycles 2 --kind corrupt --packets inf --direction out
    same_timeline pause --kind pause --pid 4242 --cycles 1 --downtime inf
    same_timeline "stock words" 'interfaces=eth2 eth3' initial_delay=3 cycles=4 downtime=2 uptime=7
}

@test "schedules give the same timeline for a seed" {
    for_each_release check_schedules
}

# plant_examples LOG: each entry's example in each phase of a run of 40 s with a fault from 10 to 13 s.
plant_examples() {
    local time
    {
        cat "$1"
        for time in 00.05 05.00 11.00 20.00 30.00 39.00; do
            jq -r --arg stamp "[17000000$time""0000] " \
                '.entries[]?.example | $stamp + sub("^\\[[0-9.]+\\] "; "")' lists/*.json
        done
    } | LC_ALL=C sort -s -k 1,1 >planted
    mv planted "$1"
}

check_allow_lists() {
    local file name
    cp -r "$RELEASE/configs/allowlists" lists
    examples docs/allow-lists.md
    cp allow-lists-*.json "$INPUTS/allow-list.json" lists/
    released_synthetic_run noisy cycles=1
    for file in noisy/*.log; do plant_examples "$file"; done

    for file in lists/*.json; do
        name=$(basename "$file" .json)
        same_verdict 1 "list $name" -d ../noisy --allow-list-dir ../lists --allow_list "$name"
        jq -e '[.allow_list.entries[] | select(.hits > 0)] | length > 10' released/out/verdict.json
    done
    same_verdict 1 "no list" -d ../noisy --no-allow-list
    both 1 tool io_analyzer -d ../noisy --allow-list-dir ../lists --suggest
    compare suggestions noisy

    # A branch that had a shipped list still has one, and does not fall back to the default.
    for file in "$RELEASE"/configs/allowlists/*.json; do
        [[ -e $ROOT/configs/allowlists/${file##*/} ]]
    done
    same_verdict 1 "shipped list" -d ../noisy --allow_list refs/heads/master
}

@test "allow-lists load, and excuse the same lines" {
    for_each_release check_allow_lists
}

check_wire_compat() {
    local prefix
    prefix=$(dirname "$(dirname "$(command -v ucx_info)")")
    both 0 tool io_wire_compat --ucx "$prefix" --against "$prefix" --out out \
        --known "$RELEASE/configs/wire-compat.json" --cells old-server-am-net-sockaddr \
        --cells 'bandwidth-tcp-*'
    compare wire_results wire-compat.json
}

@test "wire-compat.json is accepted, and results.json keeps its fields" {
    for_each_release check_wire_compat
}
