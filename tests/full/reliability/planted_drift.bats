#!/usr/bin/env bats
# Planted bugs that print nothing and stop nothing, at the analyzer's default limits.

load ../../lib/common
load ../../lib/shim
load ../../lib/planted

STEADY='{duration: 8}'
FLAPS='{duration: 12, settle: 1, schedule: {initial_delay: 3.5, cycles: 3, faults: [
    {downtime: 0.05, uptime: 1.2}]}}'

@test "memory leaked with each message, with no fault and no reconnect" {
    plant memory-leak-by-message server "$STEADY" '{SHIM_AMOUNT: "8e6"}'
    expect_fail growth 'memory leak'
}

@test "descriptors leaked as time passes" {
    plant descriptor-leak-by-time client "$STEADY"
    expect_fail growth 'descriptor leak'
}

@test "a fall to a trickle" {
    plant trickle server "$STEADY" '{SHIM_AFTER: "3", SHIM_AMOUNT: "10"}'
    expect_fail collapse 'collapsed to (9|1[01])%'
}

@test "each recovery slower than the last" {
    plant slower-each-recovery server "$FLAPS" '{SHIM_AMOUNT: "1.9"}'
    expect_fail collapse 'of its healthy start'
}
