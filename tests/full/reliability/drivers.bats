#!/usr/bin/env bats
# A quick, seeded part of `make planted-bugs`, `make false-alarms` and `make soak`, and proof that
# each can fail.

load ../../lib/common
load ../../lib/shim

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export TMPDIR=$PWD INSTALL_DEPS=0
    unset SLURM_JOB_NODELIST "${!UCX_@}"
    ulimit -c 0
}

driver() {
    python3 -B "$ROOT/tests/reliability/$1.py" --bin "$BIN" "${@:2}"
}

# light_soak [ARGUMENT...]: small payloads at a fixed rate, so that memory settles at once.
light_soak() {
    driver soak --duration 20 --set settle=2 --set schedule.initial_delay=0.5 \
        --set 'extra_args=-d 512 -w 4' --set 'client.args=--rate 200' "$@"
}

# Debian's UCX, and the newest where it is installed.
releases() {
    echo system
    ! "$ROOT/scripts/ucx-prefix.sh" 1.22.0 >/dev/null 2>&1 || echo 1.22.0
}

@test "planted bugs of each family are hits, and leave no logs" {
    # shellcheck disable=SC2046
    run -0 driver planted_bugs --count 10 --ucx $(releases) --bug memory-leak-by-message trickle \
        freeze-beside-flap blocking-freeze resets-in-grace no-read-completes stuck-send \
        flipped-bit stale-data crash-after-link-up
    [[ $output == *"acted in 10 of "*": 10 hits, 0 misses"* ]]
    [ "$(jq -s 'map(select(.logs)) | length' runs/*/results.jsonl)" = \
        "$(find runs -name verdict.json | wc -l)" ]
}

@test "a bug that passes is a miss, whose kept scenario repeats the run" {
    # This io_run is blind to wrong bytes, since it drops -q.
    mkdir -p blind/bin
    ln -s "$BUILD/tests" blind/tests
    ln -s "$BIN/io_analyzer" blind/bin
    printf '#!/bin/sh\nexec "%s" "$@" --set duration=3 --set "args=%s"\n' "$BIN/io_run" \
        '-d 2K:8K -o read,write --rate 400' >blind/bin/io_run
    chmod +x blind/bin/io_run
    run -1 driver planted_bugs --bin blind/bin --bug flipped-bit --run 11
    [[ $output == *"Miss 11, flipped-bit: pass: "*"right: corruption"*": 0 hits, 1 misses"* ]]
    run -1 "$BIN/io_run" runs/*/*/scenario.json --log-dir again
    meets again/verdict.json '.findings[0].check == "corruption"'
}

@test "a bug that never acts is no hit" {
    SHIM_RARITY=1e15 run -1 driver planted_bugs --bug flipped-bit --run 23
    [[ $output == *"acted in 0 of 1 runs"*" 1 did not act"* ]]
}

@test "healthy runs raise no false alarm, and leave no logs" {
    # shellcheck disable=SC2046
    run -0 driver false_alarms --seed 4 --count 10 --ucx $(releases)
    [[ $output == *"10 runs, "*" 0 false alarms"* ]]
    [ "$(jq -s 'map(select(.outcome != "pass")) | length' runs/*/results.jsonl)" = \
        "$(find runs -name verdict.json | wc -l)" ]
}

@test "a run that fails is counted as a false alarm, and its logs are kept" {
    export SHIM_BUG=crash SHIM_AFTER=0.5
    LD_PRELOAD=$SHIM run -1 driver false_alarms --case no-fault --seed 2 --count 1
    [[ $output == *"false alarm: crash: "*" 1 false alarms"* ]]
    meets runs/*/001/verdict.json '.verdict == "fail"'
}

@test "the kept logs of each real library fault still fail for that fault" {
    run -1 "$BIN/io_analyzer" -d "$ROOT/tests/data/library-faults/tcp-put-ack"
    [[ ${lines[-1]} == FAIL:*PUT_TX_WAITING_ACK* ]]
    run -1 "$BIN/io_analyzer" -d "$ROOT/tests/data/library-faults/no-rcache"
    [[ $output == *ucs_rcache_region_invalidate*"FAIL: Caught signal 11"* ]]
    run -1 "$BIN/io_analyzer" -d "$ROOT/tests/data/library-faults/tcp-fin"
    [[ ${lines[-1]} == "FAIL: Caught signal 11"* ]]
}

@test "a short soak passes, and one with a leak is not flat" {
    light_soak --set "client.env.LD_PRELOAD=$SHIM" --set client.env.SHIM_BUG=descriptor-leak \
        --set 'client.args=--rate 200 --churn 500ms' >leaky.out 2>&1 3>&- &
    local leaky=$!
    run -0 light_soak
    [[ ${lines[-1]} == "soak: PASS"* ]]
    expect_exit "$leaky" 1
    grep -E '^soak: io_demo \(.*client.*\): descriptors grew' leaky.out
}
