#!/usr/bin/env bats
# A quick, seeded part of `make false-alarms` and `make soak`, and proof that each can fail.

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

@test "healthy runs raise no false alarm, and leave no logs" {
    local versions=(system)
    ! "$ROOT/scripts/ucx-prefix.sh" 1.22.0 >/dev/null || versions+=(1.22.0)
    run -0 driver false_alarms --count 8 --jobs 4 --ucx "${versions[@]}"
    [[ $output == *"8 runs, "*" 0 false alarms"* ]]
    [ "$(jq -s 'map(select(.outcome != "pass")) | length' runs/*/results.jsonl)" = \
        "$(find runs -name verdict.json | wc -l)" ]
}

@test "a run that fails is counted as a false alarm, and its logs are kept" {
    export SHIM_BUG=flipped-bit SHIM_RARITY=50 SHIM_SIZES=1024:65536
    LD_PRELOAD=$SHIM run -1 driver false_alarms --count 1
    [[ $output == *"false alarm: "*"data corruption"*" 1 false alarms"* ]]
    meets runs/*/001/verdict.json '.verdict == "fail"'
}

@test "the kept logs of each real library fault still fail for that fault" {
    run -1 "$BIN/io_analyzer" -d "$ROOT/tests/data/library-faults/tcp-put-ack"
    [[ ${lines[-1]} == FAIL:*PUT_TX_WAITING_ACK* ]]
    run -1 "$BIN/io_analyzer" -d "$ROOT/tests/data/library-faults/no-rcache"
    [[ $output == *ucs_rcache_region_invalidate*"FAIL: Caught signal 11"* ]]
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
