#!/usr/bin/env bats
# Runs, verdicts and state that were stored with a release, in today's analyzer.

load ../../lib/common
load ../../lib/release

check_recorded_runs() {
    local folder duration
    while read -r folder; do
        duration=()
        if [[ -e $folder/truth.json ]]; then
            duration=(--duration "$(jq .duration_s "$folder/truth.json")")
        fi
        same_verdict '[013]' "${folder#"$RELEASE"/tests/data/}" -d "$folder" -t 12s "${duration[@]}"
    done < <(find "$RELEASE/tests/data" -name '*_client_*' -printf '%h\n' | sort -u)
    [[ -s today/out/verdict.json ]]
}

@test "every recorded run keeps its verdict" {
    for_each_release check_recorded_runs
}

# same_synthetic_verdict STATUS NAME 'KEY=VALUE...' [ARGUMENT...]
same_synthetic_verdict() {
    # shellcheck disable=SC2086
    released_synthetic_run "$2" $3
    same_verdict "$1" "synthetic/$2" -d "../$2" "${@:4}"
}

check_limits() {
    same_synthetic_verdict 0 healthy 'clients=2 servers=2 offset=100' --name other \
        --max-detect 2 --max-recovery 1 --min-throughput 0.5
    same_synthetic_verdict 1 detection '' --max-detect 0.5
    same_synthetic_verdict 1 recovery 'recovery=2' --max-recovery 1
    same_synthetic_verdict 1 throughput 'slow=0.3' --min-throughput 0.5
    same_synthetic_verdict 1 growth 'seconds=120 cycles=10 leak=5000000 fd_leak=1'
    same_synthetic_verdict 1 stall 'dead=1' -t 0.1
    same_synthetic_verdict 3 missed 'untouched=1'
    gzip healthy/*.log healthy/*.jsonl
    same_verdict 0 synthetic/gzipped -d ../healthy
}

@test "limits and figures mean the same on the release's synthetic runs" {
    for_each_release check_limits
}

# store_verdict STATUS NAME [KEY=VALUE...]: a synthetic run, with the release's reports in it.
store_verdict() {
    released_synthetic_run "${@:2}"
    run "-$1" "$RELEASE_BIN/io_analyzer" -d "$2" -t 6s --name "$2" --out "$2"
}

check_stored_verdicts() {
    store_verdict 0 good
    store_verdict 1 bad dead=1
    store_verdict 3 missed untouched=1
    released_synthetic_run slower recovery=2 slow=0.5
    same_verdict 0 baseline/same -d ../good --baseline ../good/verdict.json --max-regression 0
    same_verdict 1 baseline/slower -d ../slower --baseline ../good/verdict.json --max-regression 0.2
    same_verdict 0 combine/pass --combine ../good
    same_verdict 3 combine/inconclusive --combine ../good ../missed
    same_verdict 1 combine/fail --combine ../good ../bad ../missed
}

@test "a released verdict.json serves as a baseline, and is combined" {
    for_each_release check_stored_verdicts
}

# judge_growing_logs STATE: with a copy of it, since the analyzer rewrites it.
judge_growing_logs() {
    cp "$1" state && tool io_analyzer -d "$RELEASE/tests/data/stock-runs/clean_tag" --duration 600 \
        -s state --out out
}

check_state() {
    : >empty
    on_side released judge_growing_logs ../empty
    cp released/state recent
    both 0 judge_growing_logs ../recent
    compare verdict state/recent

    # Only an analyzer that reads the file can know that the logs stopped long ago.
    jq '.logs[].since = 1000' recent >old
    both 1 judge_growing_logs ../old
    compare verdict state/old
}

@test "a released state file is read" {
    for_each_release check_state
}
