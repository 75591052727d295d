#!/usr/bin/env bats
# Large input: memory stays bounded, and hostile input ends.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

# peak STATUS OPTION...: the analyzer ends with that status, in less than 64 MB.
peak() {
    run "-$1" /usr/bin/time -q -f %M -o "$BATS_TEST_TMPDIR/peak" "$BIN/io_analyzer" "${@:2}"
    echo "peak: $(<"$BATS_TEST_TMPDIR/peak") KiB"
    (($(<"$BATS_TEST_TMPDIR/peak") * 1024 < 64000000))
}

@test "2 GB of logs take less than 64 MB, excused or not" {
    local files=()
    mkdir "$RUN"
    awk -v mix=reconnects -v megabytes=32 -f "$ROOT/tests/lib/stock-log.awk" >"$RUN/log"
    for _ in {1..64}; do files+=(-f "$RUN/log"); done
    peak 0 -r client -j 8 "${files[@]}"
    peak 1 -r client -j 8 "${files[@]}" --no-allow-list
    [[ $output == *'times in 64 files'* ]]
}

@test "one log of 2 GB takes less than 64 MB, and its last line is found" {
    mkdir "$RUN"
    awk -v mix=reconnects -v megabytes=32 -f "$ROOT/tests/lib/stock-log.awk" | tail -n +3 |
        gzip -1 >"$RUN/part"
    for _ in {1..64}; do cat "$RUN/part"; done >"$CLIENT.gz"
    echo 'Bus error' | gzip >>"$CLIENT.gz"
    peak 1 -f "$CLIENT.gz"
    [[ $output == *"log.gz:$((64 * $(zcat "$RUN/part" | wc -l) + 1)),"* ]]
}

@test "a line of 100 MB is refused by name, and 100 MB of NUL bytes are nothing" {
    stock_run clean_tag
    truncate -s +100M "$CLIENT"
    peak 0 -d "$RUN"
    head -c 100M /dev/zero | tr '\0' '[' >>"$CLIENT"
    peak 1 -d "$RUN"
    [[ ${lines[-1]} == *'a line is longer than the limit of 1 MiB' ]]
}

@test "a run.json of 500 MB that is no JSON is not read to its end" {
    stock_run clean_tag
    truncate -s 500M "$RUN/run.json"
    peak 3 -d "$RUN"
    [[ ${lines[-1]} == *'cannot read how the run ended: line 1: '* ]]
}

@test "a pattern that is slow without tripping PCRE2's limit is given up" {
    stock_run clean_tag
    allow_list default '{"entries": [{"id": "slow", "pattern": "[ab]{1,200}?[ab]{1,200}?c\\d", "reason": "Why", "example": "aac1"}]}'
    yes "[1798218185.0] $(library_line ERROR "$(printf 'a%.0s' {1..900})cc")" | head -n 100000 >>"$CLIENT"
    run -2 timeout 120 "$BIN/io_analyzer" -d "$RUN" --allow-list-dir "$LISTS"
    [[ $output == *'entry "slow": the pattern backtracks too much on iodemo_node2_client_00.log:'* ]]
}
