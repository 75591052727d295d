#!/usr/bin/env bats
# exec, blackhole, loss, corrupt and pause, each against real traffic.

# shellcheck source=tests/lib/injector.bash
source "$BATS_TEST_DIRNAME/../../lib/injector.bash"

setup() {
    injector_setup
}

teardown() {
    injector_teardown
}

# Echo requests that have reached the IP layer: echoes [NAMESPACE]
echoes() {
    ${1:+ip netns exec "$1"} cat /proc/net/snmp |
        awk '$1 == "Icmp:" && !n { while ($++n != "InEchos"); next } $1 == "Icmp:" { print $n }'
}

# Which ways a ping gets through, whether or not its answer does.
open_ways() {
    local here there ways=
    here=$(echoes) there=$(echoes peer)
    ip netns exec peer ping -q -c 1 -W 0.05 10.0.0.1 >/dev/null 2>&1 || true
    reaches 10.0.0.2 0.05 || true
    (($(echoes) == here)) || ways+=in
    (($(echoes peer) == there)) || ways+=out
    echo "$ways"
}

pin_neighbours() {
    ip neighbour replace 10.0.0.2 dev a0 lladdr "$(ip netns exec peer cat /sys/class/net/b0/address)"
    ip -n peer neighbour replace 10.0.0.1 dev b0 lladdr "$(</sys/class/net/a0/address)"
}

need_rewriting() {
    may_rewrite_packets && return
    refused "only real root rewrite packets" --kind corrupt -i a0
    skip "this kernel lets only real root rewrite packets"
}

# stream ADDRESS SIZE COUNT [A0 B0]: prints how many bytes TCP delivered changed.
stream() {
    python3 "$ROOT/tests/lib/injector_stream.py" /run/netns/peer "$@"
}

@test "exec: the commands cut the carrier, and their output is kept" {
    ip nexthop add id 1 via 10.0.0.2 dev a0
    ip route add 10.4.0.0/16 nhid 1
    before=$(network_state)
    hold_fault "${switch[@]}"
    run ! reaches 10.0.0.2 0.1
    stop_injector 0
    reaches 10.0.0.2
    faults_are '.[0] | .state == "restored" and .output == "port of a0 goes down\nport of a0 goes up\n"'
    expect_state "$before" 0
}

@test "exec: arguments arrive as they are, with no shell" {
    cat >schedule.json <<'END'
{"initial_delay": 0, "faults": [{"kind": "exec", "interfaces": "a0", "downtime": 0.01,
  "down": ["./switch", "down", "$(touch x); 'a b' {host}/{mac} {{interface} {\"k\": 1} {}"],
  "up": ["./switch", "up"]}]}
END
    io_injector --schedule schedule.json --events events
    expected="port of \$(touch x); 'a b' $(uname -n)/$(</sys/class/net/a0/address) {interface} {\"k\": 1} {} goes down"
    [[ $(jq -r '.output // empty' events | grep -m 1 down) == "$expected" && ! -e x ]]
}

@test "exec: a command that does nothing, fails or hangs is a fault that did not take" {
    run -3 flap "${switch[@]}" --down true --confirm-timeout 0.1 --cycles 5
    faults_are 'length == 1 and (.[0] | .state == "not_applied" and .confirmed == null
        and (.error | test("has its carrier")) and (.output | test("goes up")))'
    has_record events '.type == "summary" and .failed == 1 and .exit == 3'

    run -3 flap "${switch[@]}" --down "ls /no/such/port"
    [[ $output == *'the "down" command exited with 2'*"/no/such/port"* ]]

    script hang 'sleep 600 & echo $! >child; ./switch down; seq 100000; wait'
    run -3 flap "${switch[@]}" --down ./hang --timeout 1
    faults_are '.[0] | (.error | test("timed out")) and (.output | length <= 2048)'
    wait_until 10 has_ended "$(<child)"
    is_up a0
}

@test "exec: a failed up is retried, and one that never works stays in the journal" {
    script up 'echo >>tries; test -e repaired && exec ./switch up; touch once; exit 1'
    start_injector "${switch[@]}" --up ./up --initial-delay 0 --cycles 1 --downtime 0.01
    wait_until 10 test -e once
    touch repaired
    expect_exit "$injector" 0
    is_up a0

    rm repaired tries
    run -3 flap "${switch[@]}" --up ./up --restore-timeout 0.5
    faults_are '.[0] | .state == "not_restored" and .reverted == null and (.error | test("3 attempts"))'
    (($(wc -l <tries) == 3))
    refused "a0 has an earlier fault that is not undone" -i a0
    touch repaired
    (cd / && io_injector --reset)
    is_up a0
    journal_is_empty
}

@test "blackhole: both ways or one, and nobody else's rules are touched" {
    pin_neighbours
    nft add table inet site
    before=$(network_state)
    [[ $(open_ways) == inout ]]
    for pair in both: in:out out:in; do
        hold_fault --kind blackhole -i a0 --direction "${pair%:*}"
        [[ $(open_ways) == "${pair#*:}" ]]
        reaches 10.0.1.2
        stop_injector 0
        faults_are '.[0] | .state == "restored" and .matched >= 1'
    done
    [[ $(open_ways) == inout ]]
    expect_state "$before" 0
}

@test "blackhole: rules that are removed, or lose their interface, are a fault that did not take" {
    hold_fault --kind blackhole -i a0
    nft flush ruleset
    stop_injector 3
    faults_are '.[0] | .state == "not_applied" and (.error | test("table is missing"))'

    start_driven --kind blackhole -i a0
    ip link set a0 name other 2>/dev/null || skip "this kernel renames no interface that is up"
    order '{"step":0,"downtime":0.01}'
    wait_for_record events '.id == 0 and .state == "not_applied" and .error == "a0 has been renamed to other"'
    ip link set other name a0
    order '{"step":0,"downtime":"inf"}'
    wait_for_record events '.id == 1 and .state == "confirmed"'
    ip link set a0 name other
    stop_injector 3
    ip link set other name a0
    faults_are '.[1] | .state == "not_applied" and (.error | test("early: a0 has been renamed"))'
    [[ -z $(nft list ruleset) ]]
}

@test "blackhole: a name that nftables would read as syntax is refused" {
    for name in 'a*' 'a";b'; do
        ip link add link a0 name "$name" up type macvlan
        wait_until 10 is_up "$name"
        refused "nftables cannot name" --kind blackhole -i "$name" --check
    done
}

@test "loss: drops about its share, and counts it" {
    pin_neighbours
    before=$(network_state)
    hold_fault --kind loss --percent 30 --direction out -i a0
    bash -c 'for _ in {1..400}; do echo >/dev/udp/10.0.0.2/9; done' 2>/dev/null || true
    arrived=$(ip netns exec peer cat /proc/net/snmp | awk '$1 == "Udp:" && $3 ~ /^[0-9]/ { print $3 }')
    stop_injector 0
    # 280 are expected, and this is six standard deviations.
    ((arrived > 225 && arrived < 335))
    faults_are ".[0].matched - (400 - $arrived) | . >= 0 and . < 20"
    expect_state "$before" 0
}

@test "corrupt: TCP delivers exactly one changed byte, over IPv4 and IPv6" {
    need_rewriting
    add_fragile_state
    before=$(network_state)
    for address in 10.0.0.2 fd00::2; do
        hold_fault --kind corrupt -i a0
        [[ $(stream "$address" 20000 20) == 1 ]]
        stop_injector 0
        faults_are '.[0] | .state == "restored" and .matched == 1'
    done
    [[ $(stream 10.0.0.2 20000 20) == 0 ]]
    expect_state "$before" 0
}

@test "corrupt: the checksum stays right where it is really computed and checked" {
    need_rewriting
    hold_fault --kind corrupt -i a0 --packets 40
    [[ $(stream 10.0.0.2 1300 100 a0 b0) == 40 ]]
    stop_injector 0
    background ip netns exec peer io_injector --kind corrupt -i b0 --direction in --packets 40 \
        --initial-delay 0 --downtime inf --events peer-events >/dev/null
    wait_for_record peer-events '.state == "confirmed"'
    [[ $(stream 10.0.0.2 1300 100 a0 b0) == 40 ]]
    kill "$pid"
    expect_exit "$pid" 0
}

@test "corrupt: small packets are spared until many have passed" {
    need_rewriting
    hold_fault --kind corrupt -i a0
    [[ $(stream 10.0.0.2 400 500) == 0 ]]
    [[ $(stream 10.0.0.2 400 700) == 1 ]]
    stop_injector 0
}

@test "pause: the process stops working, and goes on afterwards" {
    background sh -c 'while echo; do sleep 0.01; done >beats'
    worker=$pid
    wait_until 10 test -s beats
    hold_fault --kind pause --pid "$worker"
    is_stopped "$worker"
    beats=$(wc -l <beats)
    refused "another io_injector holds it" --kind pause --pid "$worker"
    (($(wc -l <beats) == beats))
    stop_injector 0
    beats_again() {
        (($(wc -l <beats) > beats))
    }
    wait_until 10 beats_again
    faults_are ".[0] | .state == \"restored\" and .target == \"pid $worker\""
}

@test "pause: a process that has taken over the pid is left alone" {
    background sleep 600
    old=$pid
    hold_fault --kind pause --pid "$old"
    kill -KILL "$old"
    expect_exit "$old" 137
    echo $((old - 1)) >/proc/sys/kernel/ns_last_pid || skip "this kernel cannot choose a pid"
    background sleep 600
    echo $((old + 1000)) >/proc/sys/kernel/ns_last_pid
    ((pid == old))
    kill -STOP "$pid"
    wait_until 10 is_stopped "$pid"
    stop_injector 3
    is_stopped "$pid"
    faults_are '.[0] | .state == "not_restored" and .error == "the process has ended"'
}
