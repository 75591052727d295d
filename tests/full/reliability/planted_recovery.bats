#!/usr/bin/env bats
# Planted bugs that print nothing, and leave a process worse off after it has reconnected.

load ../../lib/common
load ../../lib/shim
load ../../lib/planted

# Killing the peer is the quickest fault that forces a reconnect.
CYCLES='{duration: 9, settle: 1, connections: 4, schedule: {initial_delay: 0.3, cycles: "inf", faults: [
    {kind: "kill", process: "server_0", downtime: 0.05, uptime: 0.1, wait_for_recovery: true}]}}'
CHURN='{duration: 4, connections: 4, client: {args: "--churn 100ms"}}'
OUTAGE='{duration: 9, settle: 1, schedule: {initial_delay: 2, faults: [{downtime: 2.5}]},
         analyzer: {no_traffic: 4, min_throughput: 0.5}}'

@test "memory leaked with each reconnect after a fault" {
    plant memory-leak client "$CYCLES"
    expect_fail growth 'memory'
}

@test "a descriptor leaked with each reconnect after a fault" {
    plant descriptor-leak client "$CYCLES"
    expect_fail growth 'descriptors'
}

@test "memory leaked by a server with each reconnect under churn" {
    plant memory-leak server "$CHURN"
    expect_fail growth 'memory'
}

@test "memory leaked with each reconnect under churn, in a run with one flap" {
    plant memory-leak client "$CHURN * {schedule: {initial_delay: 1, faults: [{downtime: 0.05}]}}"
    expect_fail growth 'memory'
}

@test "one of two connections never recovers" {
    plant one-never-recovers client "$OUTAGE * {connections: 2}"
    expect_fail stall 'never resumed.*\(connection [01]\)'
}

@test "one of two connections reconnects, but never moves data again" {
    plant one-never-recovers client "$OUTAGE * {connections: 2, client: {args: \"-o write\"}}" \
        '{SHIM_SIZES: "1024:70000"}'
    # The stall has an end if the run stops just as the connection is back, before it has work.
    expect_fail lost-completion 'write sn .* for its reply' \
        'any(.findings[]; .check == "stall" and (.message | test("no I/O.*\\(connection [01]\\)")))'
}

@test "throughput stuck at a fifth after recovery" {
    plant slow-after-recovery client "$OUTAGE"
    expect_fail throughput 'recovered to only [123][0-9]%'
}
