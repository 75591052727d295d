#!/usr/bin/env bats
# What a fault's record tells the analyzer about its step, and about what it reaches.

load ../../lib/injector

setup() {
    injector_setup
}

teardown() {
    injector_teardown
}

@test "each record has its step's index, and what the step expects" {
    io_injector --events events --schedule '{"initial_delay": 0, "faults": [
        {"interfaces": "a0", "downtime": 0.02, "uptime": 0},
        {"interfaces": "a0", "downtime": 0.02, "uptime": 0, "expect": "slowdown"},
        {"interfaces": "a0,a1", "downtime": 0.02, "uptime": 0, "kind": "loss", "percent": 1}]}'
    faults_are 'map([.step, .expect]) == [[0, "outage"], [1, "slowdown"], [2, "slowdown"], [2, "slowdown"]]'
    jq -se 'map(select(.type == "fault")) | all(has("step") and has("expect"))' events
}

@test "flags give a fault the default of its kind, or what --expect says" {
    flap -i a0 --kind loss --percent 50
    faults_are 'map([.step, .expect]) == [[0, "outage"]]'
    flap -i a0 --kind loss --percent 0.5
    faults_are '.[0].expect == "slowdown"'
    flap -i a0 --expect slowdown
    faults_are '.[0].expect == "slowdown"'
    refused '--expect' -i a0 --expect nothing
}

@test "a record names all that is stacked on its target" {
    ip link add br0 type bridge
    ip link set a0 master br0
    ip link add upper link br0 type macvlan
    flap -i a0,a1
    faults_are '(.[0].carries | sort) == ["br0", "upper"] and (.[1] | has("carries") | not)'
}
