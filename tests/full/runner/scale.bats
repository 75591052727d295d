#!/usr/bin/env bats
# Many hosts, clocks that disagree, other UCX releases, and the shipped scenarios.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
    # As users run it. UCX 1.16 to 1.20 can also crash without memory hooks.
    unset UCX_MEM_EVENTS
}

@test "32 hosts start within 10 s" {
    scenario '{duration: 4, lab: {hosts: 32}, server: {count: 1}, client: {count: 31},
               extra_args: "-w 1 -d 4096 -t 30 -n 30 -P 1"}'
    begun=$(date +%s.%N)
    "$IO_RUN" s.json --log-dir logs
    holds logs/run.json '(.hosts | length) == 32'
    cat logs/*client*.jsonl | jq -s "map(select(.event == \"moving\").t - $begun)" >moving.json
    echo "# the last client moved data after $(jq 'sort[30]' moving.json) s" >&3
    holds logs/run.json ".started - $begun < 10"
}

@test "a host's clock offset is measured, and the analyzer corrects for it" {
    make_hosts n1 n2
    hosts_scenario '{duration: 6, settle: 0.5,
        hosts: [{name: "n1", launcher: "ip netns exec n1 env DONT_FAKE_MONOTONIC=1 faketime -f -100 {argv}"}, "n2"],
        schedule: {initial_delay: 1, faults: [{downtime: 2.5}]}}'
    "$IO_RUN" s.json --log-dir logs
    holds logs/run.json '(.hosts[0].clock_offset + 100 | fabs) < 0.2 and .hosts[1].clock_offset == 0'
    holds logs/verdict.json '.faults[0] | .effect == "reconnected" and .recovery < 20'
    holds logs/verdict.json '.faults[0].start - .started | . > 0.5 and . < 10'
}

@test "each role loads the UCX of its own prefix, and shared memory is used on request" {
    old=$("$ROOT/scripts/ucx-prefix.sh" 1.18) new=$("$ROOT/scripts/ucx-prefix.sh" 1.22.0)
    scenario "{server: {ucx_prefix: \"$old\"}, client: {ucx_prefix: \"$new\"},
               matrix: [{name: \"tcp\"}, {name: \"sm\", lab: {shared_memory: true},
                                          server: {ucx_prefix: \"$new\"}}]}"
    "$IO_RUN" s.json --log-dir logs
    holds logs/01-tcp/run.json '[.hosts[].ucx_version[:4]] == ["1.18", "1.22"]'
    has_record logs/01-tcp/iodemo_node2_client_00.jsonl '[.transports[]?.transport] | unique == ["tcp"]'
    has_record logs/02-sm/iodemo_node2_client_00.jsonl 'any(.transports[]?; .device == "memory")'
}

@test "the shipped soak, churn and all-to-all scenarios pass, cut short" {
    unset "${!UCX_@}"
    for name in soak churn all-to-all; do
        "$IO_RUN" "$name" --log-dir "$name" --set duration=16 --set settle=1 --set seed=1
        holds "$name/verdict.json" '.faults | length > 0'
    done
    grep -q '"reason":"churn"' churn/iodemo_node2_client_00.jsonl
    holds all-to-all/verdict.json '[.processes[] | select(.ops > 0)] | length == 8'
}
