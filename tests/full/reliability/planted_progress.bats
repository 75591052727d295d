#!/usr/bin/env bats
# Planted bugs by which something never ends, or the process dies.

load ../../lib/common
load ../../lib/shim
load ../../lib/planted

# Longer than -t and -n together, so the connection breaks and one handshake fails.
OUTAGE='{duration: 6, settle: 1, schedule: {initial_delay: 0.3, faults: [{downtime: 3.5}]}}'
FLAP='{duration: 4, schedule: {initial_delay: 0, faults: [{downtime: 0.05}]}}'
PAYLOAD='{SHIM_RARITY: "150", SHIM_SIZES: "16384:65536"}'

@test "a lost receive completion, on a healthy network" {
    plant lost-receive-completion client '{duration: 4}' "$PAYLOAD"
    expect_fail lost-completion 'lost completion'
}

@test "a lost receive completion, just after a flap" {
    plant lost-receive-completion server "$FLAP" "$PAYLOAD"
    expect_fail lost-completion 'lost completion'
}

@test "a lost send completion on the server, in a run shorter than -t" {
    plant lost-send-completion server "$FLAP * {client: {args: \"-t 50\"}}" "$PAYLOAD"
    expect_fail lost-completion 'lost completion'
}

@test "a close that never ends" {
    plant endless-close client "$OUTAGE"
    expect_fail stuck-close 'closing .* has not finished'
}

@test "a close that never returns" {
    plant blocking-close server '{}'
    expect_fail stuck-close 'ucp_ep_close_nbx has not returned'
}

@test "a crash just after link-up" {
    plant crash-after-link-up server "$OUTAGE"
    expect_fail crash 'Segmentation fault' \
        '(.findings[0].context | test("fault 1")) and .findings[0].t > .faults[0].start + 3.4'
}

@test "a crash just after link-up that prints nothing" {
    plant crash-after-link-up server "$OUTAGE" '{UCX_HANDLE_ERRORS: "none"}'
    expect_fail crash 'SEGV|Segmentation fault|signal 11'
}

@test "a crash in a handshake that overlaps a fault" {
    plant crash-in-handshake client "$OUTAGE"
    expect_fail crash 'Assertion .*wired_up' '.findings[0].context | test("during fault 1")'
}
