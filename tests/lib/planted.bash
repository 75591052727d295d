# Whole runs of io_run in the local lab, on a library with one planted bug.
# shellcheck shell=bash

APIS=(tag am)

# Light enough for several runs at a time on two busy cores. TCP's put and zero-copy are off because
# UCX 1.13.1 has real bugs there, which would fail the controls; see docs/reliability.md.
BASE='{
    duration: 3, seed: (env.SHIM_SEED | tonumber),
    args: "-d 1024:65536 -o read,write -w 8 -q -e -t 2 -n 1 -y 0.1 -P 0.25 --rate 400",
    env: {UCX_RNDV_THRESH: "16k", UCX_TCP_PUT_ENABLE: "n", UCX_ZCOPY_THRESH: "inf",
          LD_PRELOAD: env.SHIM},
    server: {args: "-e"}
}'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export TMPDIR=$PWD
    unset SLURM_JOB_NODELIST "${!UCX_@}"
    ulimit -c 0
}

teardown() {
    [[ $BATS_TEST_COMPLETED ]] || tail -n 25 ./*.proof ./*.out
}

# start_run NAME API JQ_SCENARIO
start_run() {
    jq -n "$BASE * {extra_args: {tag: \"\", am: \"-A\"}.$2} * ($3)" >"$1.json"
    {
        "$BIN/io_run" "$1.json" --log-dir "$1" >"$1.out" 2>&1 && echo 0 >"$1.exit" ||
            echo $? >"$1.exit"
    } 3>&- &
    runs+=($!)
}

# plant BUG SIDE JQ_SCENARIO [JQ_SHIM_SETTINGS]: runs the scenario with the bug on that side, in each
# API. The first time that a file uses a scenario, it also runs with no bug, and must pass.
plant() {
    local api runs=() controls=() marker
    for api in "${APIS[@]}"; do
        start_run "$api" "$api" "($3) * {$2: {env: ({SHIM_BUG: \"$1\", SHIM_SEED: env.SHIM_SEED,
                                     SHIM_PROOF: \"$PWD/$api.proof\"} + ${4:-{\}})}}"
        marker=$BATS_FILE_TMPDIR/$(md5sum <<<"$api $3" | cut -c 1-32)
        if [[ ! -e $marker ]]; then
            start_run "control-$api" "$api" "$3"
            controls+=("control-$api:$marker")
        fi
    done
    wait "${runs[@]}"
    for api in "${controls[@]}"; do
        [[ $(<"${api%%:*}.exit") == 0 ]]
        meets "${api%%:*}/verdict.json" '.verdict == "pass" and .totals.ops > 0'
        touch "${api#*:}"
    done
}

# expect_fail CHECK REGEX [JQ_CONDITION]: the bug acted, and each run failed with that check first,
# for a reason that matches. The condition is on verdict.json, and may use $proof.
expect_fail() {
    local api
    for api in "${APIS[@]}"; do
        [[ -s $api.proof ]]
        [[ $(<"$api.exit") == 1 ]]
        meets "$api/verdict.json" "\$proofs[0] as \$proof | .verdict == \"fail\" and
            .findings[0].check == \$check and (.reason | test(\$regex)) and (${3:-true})" \
            --slurpfile proofs "$api.proof" --arg check "$1" --arg regex "$2"
    done
}
