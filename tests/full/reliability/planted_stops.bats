#!/usr/bin/env bats
# Planted bugs that stop traffic or drop a connection, where no fault can be the cause.

load ../../lib/common
load ../../lib/shim
load ../../lib/planted

# A deadline that does not run out leaves no line in any log.
QUIET='{duration: 6, client: {args: "-t 50"}}'
LOSS="$QUIET"' * {settle: 0.3, schedule: {initial_delay: 0.3, faults: [
    {kind: "loss", percent: 0.5, downtime: 5.2}]}}'
TWO_SERVERS="$QUIET"' * {settle: 0.3, lab: {hosts: 3}, server: {count: 2, hosts: ["node1", "node2"]},
    client: {hosts: ["node3"]}, schedule: {initial_delay: 0.3, faults: [{host: "node2", downtime: 4.5}]}}'
FLAP='{duration: 4, schedule: {initial_delay: 0, faults: [{downtime: 0.05}]}}'
FREEZE='{SHIM_AFTER: "1.5", SHIM_AMOUNT: "3.5"}'

@test "a call that blocks for seconds, with no fault" {
    plant blocking-freeze client "$QUIET" "$FREEZE"
    expect_fail pause 'no I/O completed .* with no fault to cause it'
}

@test "a server whose progress does nothing, under slight loss" {
    plant idle-freeze server "$LOSS" "$FREEZE"
    expect_fail expectation 'fault 1 expects only a slowdown'
}

@test "one server stops while the other's link is down" {
    plant endpoint-freeze server "$TWO_SERVERS" "$FREEZE + {SHIM_HOST: \"node1\"}"
    expect_fail isolation '198.18.0.1:.* fault 1 does not reach it'
}

@test "resets in the grace of a flap that is over" {
    plant spurious-reset client "$FLAP" '{SHIM_AFTER: "2", SHIM_EVERY: "0.5"}'
    expect_fail relapse 'failed after it had recovered from fault 1'
}

@test "a reset in the last seconds of a run with no fault" {
    plant spurious-reset server '{}' '{SHIM_AFTER: "1.5"}'
    expect_fail dropped 'failed with no fault'
}

@test "no large message completes, while the small ones go on" {
    plant receives-never-complete client '{client: {args: "-d 512@49,64K@1 -w 256 -a 256 -t 50"}}' \
        '{SHIM_AFTER: "1", SHIM_SIZES: "65536:65536"}'
    expect_fail lost-completion '65536 bytes'
}
