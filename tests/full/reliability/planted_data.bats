#!/usr/bin/env bats
# Planted bugs that deliver the wrong thing. Each strikes once, in a few hundred messages.
# shellcheck disable=SC2016 # the variables in single quotes are jq's

load ../../lib/common
load ../../lib/shim
load ../../lib/planted

# The whole run lies within the grace of a flap, when the allow-list excuses the most.
FLAP='{duration: 4, schedule: {initial_delay: 0, faults: [{downtime: 0.05}]}}'
TWO="$FLAP * {connections: 2}"
PAYLOAD='{SHIM_RARITY: "200", SHIM_SIZES: "1024:65536"}'
MESSAGE='{SHIM_RARITY: "200"}'

# The reason gives the size of the payload that the bug struck.
STRUCK='.reason | contains("of \($proof.length) bytes")'

@test "one flipped bit" {
    plant flipped-bit server "$FLAP" "$PAYLOAD"
    expect_fail corruption 'one flipped bit' "$STRUCK"
}

@test "stale data from an earlier operation" {
    plant stale-data client "$FLAP" "$PAYLOAD"
    expect_fail corruption 'data of another operation' "$STRUCK"
}

@test "another connection's data" {
    plant foreign-data server "$TWO" "$PAYLOAD"
    expect_fail corruption 'data of another connection' "$STRUCK"
}

@test "two chunks swapped" {
    plant swapped-chunks client "$FLAP" "$PAYLOAD"
    expect_fail corruption 'data of this operation, out of place' "$STRUCK"
}

@test "a short transfer reported as whole" {
    plant short-receive client "$FLAP" "$PAYLOAD"
    expect_fail corruption 'short transfer' "$STRUCK"
}

@test "a short transfer reported as whole to the sender only" {
    plant short-send client "$FLAP" "$PAYLOAD"
    expect_fail corruption 'short transfer' '.reason | endswith("received \($proof.length)")'
}

@test "a completion with no data written" {
    plant nothing-written server "$FLAP" "$PAYLOAD"
    expect_fail corruption 'nothing was written' "$STRUCK"
}

@test "a send buffer read after completion" {
    plant late-read client "$FLAP" "$PAYLOAD"
    expect_fail corruption 'read after its completion' "$STRUCK"
}

@test "a receive buffer written after a forced close" {
    plant write-after-close client '{duration: 3, client: {args: "--churn 50ms --churn-mode forced"},
        args: "-d 256K:512K -o read -w 8 -q -e -t 2 -n 1 -y 0.1 -P 0.25"}' \
        '{SHIM_RARITY: "4", SHIM_SIZES: "262144:524288"}'
    expect_fail corruption 'written after close' "$STRUCK"
}

@test "a duplicate reply" {
    plant duplicate server "$FLAP" "$MESSAGE"
    expect_fail corruption 'duplicate'
}

@test "a duplicate of a write" {
    plant duplicate client "$FLAP" '{SHIM_RARITY: "200", SHIM_SIZES: "1024:70000"}'
    expect_fail corruption 'duplicate'
}
