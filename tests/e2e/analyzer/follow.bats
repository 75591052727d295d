#!/usr/bin/env bats
# --follow, on a run whose progress the test gives.

load ../../lib/common
load ../../lib/analyzer
load ../../lib/story

teardown() {
    [[ ! ${FOLLOWER-} ]] || has_ended "$FOLLOWER" || kill "$FOLLOWER"
}

# Starts to follow the run, of which run.json does not know the end yet.
follow() {
    local log
    for log in "$RUN"/*.log; do
        jq -r 'select(.type == "interval") | "[\(.t).0] [UCX] created"' "${log%.log}.jsonl" |
            sort -s -k 1,1 "$log" - -o "$log"
    done
    cp "$RUN/run.json" "$BATS_TEST_TMPDIR/whole.json"
    edit_json run.json 'del(.ended) | .processes[] |= del(.ended, .ended_by, .exit)'
    echo '{}' >"$RUN/progress.json"
    "$BIN/io_analyzer" -d "$RUN" -t 12s --out "$OUT" --follow "$@" >/dev/null 3>&- &
    FOLLOWER=$!
}

so_far_is() {
    jq -e "$1" "$OUT/verdict-so-far.json" >/dev/null 2>&1
}

# at SECONDS JQ_CONDITION: once the files are complete until then, the verdict so far meets it.
at() {
    echo "{\"complete_until\": $((T0 + $1))}" >"$RUN/draft"
    mv "$RUN/draft" "$RUN/progress.json"
    wait_until 30 so_far_is ".seconds == $1 - 1"
    so_far_is "$2" || {
        cat "$OUT/verdict-so-far.json" >&2
        return 1
    }
}

# ends_with STATUS
ends_with() {
    cp "$BATS_TEST_TMPDIR/whole.json" "$RUN/run.json"
    rm "$RUN/progress.json"
    expect_exit "$FOLLOWER" "$1"
}

HEALTHY='.verdict == "running" and .findings == []'

@test "a pause is a failure once it has stood for 2 s, and not before" {
    story
    stalls 2 26 39
    follow
    at 29 "$HEALTHY"
    at 31 '.verdict == "running" and .findings[0].check == "pause"'
    at 32 '.verdict == "running"'
    at 33 '.verdict == "fail" and .claims.completion.state == "broken"'
    ends_with 1
}

@test "an outage under a fault is no failure, until the back-off and the grace are over" {
    story
    stalls 0 10 39
    follow -t 3m
    at 12 "$HEALTHY"
    at 26 "$HEALTHY and .claims.recovery.state != \"broken\""
    at 29 '.findings[0].check == "recovery"'
    ends_with 1
}

@test "a fault whose end is not recorded yet excuses for as long as it lasts" {
    story '{state: "confirmed", reverted: null, restored: null}'
    stalls 0 10 39
    follow
    at 38 "$HEALTHY"
}

@test "growth that may be a cache waits for the end, and vast growth does not" {
    synthetic_run seconds=70 cycles=6 leak=1500000
    follow
    at 69 "$HEALTHY"
    ends_with 1
    synthetic_run seconds=70 cycles=6 leak=150000000
    follow
    at 68 '.findings[0].check == "growth"'
}

@test "with no run under way it is a plain analysis, and it needs a run directory" {
    synthetic_run
    judge 0 --follow
    run -2 "$BIN/io_analyzer" -f "$CLIENT" --follow
    run -2 "$BIN/io_analyzer" -d "$RUN" --metrics-file "$RUN"
    [[ $output == *'--metrics-file: cannot write '*'Is a directory' ]]
}
