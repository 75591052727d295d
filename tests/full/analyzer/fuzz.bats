#!/usr/bin/env bats
# A short run of each of the analyzer's fuzzers, for FUZZ_SECONDS each.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

# fuzz NAME [OPTION...]: from the seeds in $BATS_TEST_TMPDIR/corpus. An input that fails is kept.
fuzz() {
    mkdir -p "$BATS_TEST_TMPDIR/work/lists"
    cd "$BATS_TEST_TMPDIR/work" || return
    cp "$ROOT/configs/allowlists/default.json" lists
    run "$BUILD/fuzz/fuzzers/analyzer_$1" -seed=1 -max_total_time="${FUZZ_SECONDS:-8}" -timeout=60 \
        -artifact_prefix="$BUILD/test-logs/analyzer_$1-" "${@:2}" ../corpus
    output=$(tail -n 60 <<<"$output")
    [[ $status == 0 && $output == *Done*runs* ]]
}

seed() {
    mkdir -p "$BATS_TEST_TMPDIR/corpus"
    cat >"$BATS_TEST_TMPDIR/corpus/$1"
}

@test "one line" {
    mkdir "$BATS_TEST_TMPDIR/corpus"
    cat "$STOCK_RUNS"/{crash_segv,clean_am_human_time,server_stop_recovers}/*.log |
        split -l 1 - "$BATS_TEST_TMPDIR/corpus/"
    fuzz line -max_len=600
}

@test "an allow-list" {
    local index
    for index in 0 8 13; do
        jq "{entries: [.entries[$index] + {expires: \"2027-01-01\", max_count: 2}]}" \
            "$ROOT/configs/allowlists/default.json" | seed "$index"
    done
    echo '{"extends": ["lists/default"], "remove": "peer-lost"}' | seed extends
    fuzz allow -max_len=2000
}

@test "a whole run, and its reports" {
    local name file
    for name in server_stop_recovers crash_segv clean_am_human_time; do
        stock_run "$name"
        touch "$RUN/corrupter.log"
        for file in "$CLIENT" "$SERVER" "$RUN/corrupter.log"; do
            grep -avE 'canceling|completing|INFO|created' "$file" || true
            printf '\f'
        done | seed "$name"
    done
    synthetic_run seconds=12 period=4 down=1 cycles=2
    for file in "$CLIENT" "$SERVER" /dev/null "${CLIENT%.log}.jsonl" "$RUN"/faults* "$RUN/run.json"; do
        cat "$file"
        printf '\f'
    done | seed records
    fuzz run -max_len=16000
}
