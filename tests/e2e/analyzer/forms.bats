#!/usr/bin/env bats
# Logs as people bring them give the same verdict as clean ones.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

# What a change of form must leave alone.
essence() {
    jq -c '[.verdict, [.findings[].check], [.faults[].effect], .totals.ops]' "$OUT/verdict.json"
}

# same_verdict COMMAND...: after the command has been run on each log of some runs.
same_verdict() {
    local name expected file code
    for name in flap_reconnect_host_am:0 rxe_clean_tag_1.22:0 crash_segv:1 link_never_back:1; do
        code=${name#*:}
        stock_run "${name%:*}"
        judge "$code"
        expected=$(essence)
        for file in "$RUN"/*.log; do "$@" "$file"; done
        judge "$code"
        [[ $(essence) == "$expected" ]] || {
            printf '%s: %s, not %s\n' "$name" "$(essence)" "$expected" >&2
            return 1
        }
    done
}

# As -H would have stamped it, in a zone that is 10:30 ahead and so in the next day.
human_stamps() {
    jq -Rr 'capture("^\u0000?\\[(?<t>\\d+)\\.\\d+\\](?<rest> \\[(DEMO\\] (?!Starting)|UCX).*)") // .
        | if type == "string" then .
          else "[\(.t | tonumber + 37800 | strftime("%a %b %e %H:%M:%S"))]\(.rest)" end' "$1" >"$1.new"
    mv "$1.new" "$1"
}

@test "CRLF and a BOM" {
    same_verdict sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/'
}

@test "CR alone, and no-break spaces" {
    same_verdict sed -zi 's/\n/\r/g'
    same_verdict sed -i 's/ /\xc2\xa0/g'
}

@test "a CRLF that straddles two blocks is one line end" {
    stock_run clean_tag
    { head -c $((128 * 1024 - 1)) /dev/zero | tr '\0' x && printf '\r\nBus error\r\n'; } >"$CLIENT"
    fails_for crash
    verdict '.findings[0].line == 2'
}

@test "a run of CRs ends its line wherever a block ends" {
    local length
    stock_run clean_tag
    for length in 1 2 17 40; do
        {
            printf '%-*s' $((128 * 1024 - 1)) '[1700000000.000000] [DEMO] hint: x'
            printf '%*sBus error\n' "$length" '' | sed 's/ /\r/g; s/Bus\r/Bus /'
        } >"$CLIENT"
        fails_for crash
        verdict '.findings[0].line == 2'
    done
}

@test "a no-break space that straddles two blocks is a space" {
    stock_run clean_tag
    printf '%*s\xc2\xa0error\n' $((128 * 1024 - 1)) Bus >"$CLIENT"
    fails_for crash
}

@test "an error shows no byte that is not UTF-8" {
    run -2 "$BIN/io_analyzer" -d $'no\x9bne'
    [[ $output == *'-d: no?ne: '* ]]
}

@test "colour codes" {
    same_verdict sed -i 's/^/\x1b[0;32m/'
}

@test "gzip" {
    same_verdict gzip
}

@test "NUL and invalid bytes" {
    same_verdict sed -i 's/^/\x00\x00/; 2s/$/ \xff\xfe/; 3s/^/\xc3\x28\x80\n/'
}

@test "pdsh's host name in front, whatever it is called" {
    same_verdict sed -i 's/^/fail-2.error.lab: /'
}

@test "Azure's time in front of that" {
    same_verdict sed -i 's/^/2031-01-02T03:04:05.1234567Z node1: /'
}

@test "-H stamps in another zone" {
    same_verdict human_stamps
    grep -q '^\[Sat Dec 26 03:38:' "$CLIENT"
}

@test "-H stamps in a log whose start was cut off" {
    stock_run flap_reconnect_host_am
    human_stamps "$CLIENT"
    sed -i '0,/Connected to server/{/^\[1/d}' "$CLIENT"
    judge 0
    verdict '.faults[0] | .effect == "reconnected" and .recovery > 2.5 and .recovery < 4'
}

@test "a last line that is torn at any byte" {
    stock_run rxe_clean_tag_1.22
    local size cut
    size=$(stat -c %s "$SERVER")
    for ((cut = 1; cut < 130; cut += 3)); do
        truncate -s $((size - cut)) "$SERVER"
        "$BIN/io_analyzer" -d "$RUN" --duration 30
    done
}

@test "an error on a last line with no newline still counts" {
    stock_run clean_tag
    printf '[1798218193.9] %s' "$(library_line ERROR something new)" >>"$CLIENT"
    fails_for error
}

@test "a truncated or damaged gzip is a finding" {
    stock_run clean_tag
    gzip -k "$CLIENT"
    judge 0
    reports 'log.gz was not read'
    rm "$CLIENT"
    truncate -s -9 "$CLIENT.gz"
    fails_for bad-log
    reports 'gzip data is truncated'
    printf 'garbage garbage' >>"$CLIENT.gz"
    fails_for bad-log
}

@test "a line over the limit is a finding, and the lines after it are read" {
    stock_run clean_tag
    local lines
    lines=$(wc -l <"$CLIENT")
    { head -c 3M /dev/zero | tr '\0' x && printf '\nBus error\n'; } >>"$CLIENT"
    judge 1
    verdict "[.findings[] | [.check, .line]] == [[\"crash\", $lines + 2], [\"bad-log\", $lines + 1]]"
    reports 'longer than the limit of 1 MiB'
}

@test "records may be gzipped, or end in a torn line; other damage is a finding" {
    synthetic_run
    printf '{"v":1,"type":"inter' | tee -a "$RUN"/*.jsonl >/dev/null
    sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$RUN"/*.json*
    gzip "$RUN"/*.jsonl "$RUN"/*.log
    judge 0
    verdict '[.faults[].recovery] == [0.5, 0.5]'
    synthetic_run
    sed -i '7s/^/x/' "${CLIENT%.log}.jsonl"
    fails_for bad-log
    synthetic_run
    sed -i 's/"v":1/"v":2/' "${CLIENT%.log}.jsonl"
    fails_for bad-log
    reports 'format version 2'
}
