#!/usr/bin/env bats
# What scripts and pipelines depend on: options, refusals, output for programs, and templates.

load ../../lib/common
load ../../lib/release

TOOLS=(io_demo io_injector io_analyzer io_run run_io_demo.sh io_wire_compat)

setup() {
    unset "${!UCX_@}" "${!SLURM_@}"
    export IO_INJECTOR_JOURNAL_DIR=$BATS_TEST_TMPDIR/journal
}

describe_options() {
    "${PYTHON[@]}" "$RELEASE_TESTS/options.py" describe "$(path_of "$1")" ../tries
}

check_options() {
    local name
    for name in "${TOOLS[@]}"; do
        use_side released
        "${PYTHON[@]}" "$RELEASE_TESTS/options.py" lines "$(path_of "$name")" >tries
        [[ $(jq length tries) == "$(tool "$name" --help | grep -cE '^ {2,6}-')" ]]
        both 0 describe_options "$name"
        # Each option has been given something that it takes.
        run -0 jq -r 'to_entries[] | select(all(.value["status of"][]; . != 0)).key' released/stdout
        [[ -z $output ]]
        compare output "$name"
    done
}

@test "every option keeps its letter, its default and the values that it takes" {
    for_each_release check_options
}

same_refusal() {
    both 2 tool "$@"
    compare refusal "$*"
}

check_refusals() {
    local name
    for name in "${TOOLS[@]}"; do
        same_refusal "$name" --no-such-option
    done
    for name in io_injector io_analyzer io_run run_io_demo.sh io_wire_compat; do
        same_refusal "$name"
    done
    echo '{"no_such_key": 1}' >unknown.json
    echo '{"version": 1000}' >future.json
    same_refusal io_demo 127.0.0.1:no-port
    same_refusal io_injector -i absent0
    same_refusal io_analyzer -d absent
    for name in absent.json unknown.json future.json; do
        same_refusal io_run --dry-run "../$name"
        same_refusal io_injector --dry-run --schedule "../$name"
    done
}

@test "bad usage still exits 2, and says why" {
    for_each_release check_refusals
}

check_listings() {
    both 0 tool io_demo --info-json
    compare info io_demo
    both 0 tool io_injector --list --json
    compare output "io_injector --list"
    both 0 tool io_run --list
    compare first_words "io_run --list"
}

@test "--info-json and the listings keep their fields and values" {
    ip link add name v0 type veth peer name v1
    ip link set v0 up
    ip address add 192.0.2.1/24 dev v0
    for_each_release check_listings
    ip link delete v0
}

check_launcher_scenarios() {
    both 0 tool run_io_demo.sh --print-scenario -H a,b io_demo
    compare output "run_io_demo.sh defaults"
    both 0 tool run_io_demo.sh --print-scenario -H a,b -i eth2,eth3 -d 90 --bind --env client A=1 \
        --env server B=2 --env all C=3 --port-num 21000 --num-clients 3 --num-servers 2 \
        --tasks-per-node 4 --map-by slot --client-wait 5 --launcher ssh io_demo -d 512 -q
    compare output "run_io_demo.sh options"
}

@test "run_io_demo.sh makes the same scenario of a command line" {
    for_each_release check_launcher_scenarios
}

describe_parameters() {
    "${PYTHON[@]}" "$RELEASE_TESTS/parameters.py" "$RELEASE/azure-pipelines" "$TREE/azure-pipelines"
}

# The release's own pipeline stands for a user's. Other jobs depend on its jobs by name.
describe_jobs() {
    cp -r "$TREE/azure-pipelines" templates &&
        cp "$RELEASE/azure-pipelines/main.yml" templates/ &&
        "${PYTHON[@]}" "$ROOT/tests/azure/expand.py" templates/main.yml gpu=true soak=true >pipeline &&
        jq '.stages | INDEX(.stage) | map_values(.jobs | INDEX(.job) |
            map_values({dependsOn, legs: (.strategy.matrix // {} | map_values("a leg"))}))' pipeline
}

check_templates() {
    both 0 describe_parameters
    compare output templates
    both 0 describe_jobs
    compare output main.yml
}

@test "the templates keep their parameters, and make the same jobs of the release's pipeline" {
    for_each_release check_templates
}
