#!/usr/bin/env bats
# One cause, one finding; the timeline around it; and the table of a matrix.

load ../../lib/common
load ../../lib/analyzer
load ../../lib/story

CRASH='-[node1:7:0:7] Caught signal 11 (Segmentation fault)'

# causes JQ_ARRAY: each finding's check, with the number of its cause if it is folded.
causes() {
    verdict "[.findings[] | [.check, .follows | values] | join(\" \")] == $1"
}

@test "what comes with a failure is folded under it, and one at another time is not" {
    story
    stalls 0 10 13.1
    stalls 2 26 32
    fails 3 31 31.5
    insert_line "$CLIENT" $((T0 + 31)) "$(library_line WARN 'made up')"
    judge 1
    causes '["pause", "warning 1", "dropped 1"]'
    reports '      with it, dropped: '
    [[ $(grep -o '<a href="#finding-[0-9]*' "$OUT/report.html" | sort -u) == *finding-1 ]]
    grep -q '| warning, dropped |' "$OUT/summary.md"
    judge 1 --azure
    (($(grep -c 'task.logissue type=error' <<<"$REPORT") == 1))

    insert_line "$CLIENT" $((T0 + 3)) "$(library_line ERROR 'long before')"
    judge 1
    causes '["error", "pause", "warning 2", "dropped 2"]'
}

@test "all that comes after a crash is folded, but another process's crash and a leak are not" {
    synthetic_run seconds=70 cycles=6 leak=1500000
    insert_line "$SERVER" $((T0 + 5)) '[DEMO] active: 0/0, buffers:0'
    insert_line "$SERVER" $((T0 + 5)).1 "$CRASH"
    insert_line "$CLIENT" $((T0 + 45)) "$(library_line WARN 'made up')"
    insert_line "$CLIENT" $((T0 + 46)) '-Bus error'
    judge 1
    causes '["crash", "crash", "growth", "warning 1"]'
}

@test "a freeze comes before growth, which a frozen peer can cause" {
    synthetic_run servers=2 seconds=70 cycles=6 leak=1500000
    stalls 2 15 19
    judge 1
    causes '["pause", "growth"]'
}

@test "the timeline merges the hosts on one clock, from where the cause began to show" {
    synthetic_run offset=-100
    insert_line "$CLIENT" $((T0 + 8 - 100)) "$(library_line WARN 'first <b>sign</b>')"
    insert_line "$SERVER" $((T0 + 9)) '[UCX] started listener'
    insert_line "$CLIENT" $((T0 + 10 - 100)).5 "$(library_line ERROR 'the worst')"
    insert_line "$SERVER" $((T0 + 19)) '[UCX] started listener, too late'
    judge 1
    verdict "[.timeline[] | select(.t > $T0) | \"\(.t - $T0) \(.file // .fault // .finding)\"] == [
        \"8 iodemo_node2_client_00.log\", \"8 2\", \"9 iodemo_node1_server_00.log\", \"10 1\",
        \"10.5 iodemo_node2_client_00.log\", \"10.5 1\", \"13 1\"]"
    grep -q 'first &#60;b&#62;sign' "$OUT/report.html"
    grep -q '^FAIL: the worst' "$OUT/bug-report.txt"
    synthetic_run
    judge 0
    verdict '.timeline == null'
    [[ ! -e $OUT/bug-report.txt ]]
}

@test "lines that io_run left out count, also against max_count" {
    synthetic_run
    insert_line "$CLIENT" $((T0 + 5)) '-io_run left out 99 lines like the next'
    insert_line "$CLIENT" $((T0 + 5)) "$(library_line WARN 'made up')"
    insert_line "$CLIENT" $((T0 + 6)) "$(library_line WARN 'made up')"
    fails_for warning
    verdict '[.findings[].count] == [101]'
    allow_list default "{\"entries\": [$(entry own 'made up' '"when": "always", "max_count": 100')]}"
    fails_for max-count --allow-list-dir "$LISTS"
}

@test "verdict.json has every fault of a long run, and the page the worst" {
    synthetic_run seconds=7000 cycles=600 untouched=1
    edit_json faults_node1.jsonl 'if .id == 555 then .error = "odd one" else . end'
    judge 3
    verdict '[.faults[].number] == [range(600) + 1] and .totals.faults == 600'
    reports '... and 588 more'
    grep -q '<td class="r">555</td>' "$OUT/report.html"
    run ! grep -q '<td class="r">556</td>' "$OUT/report.html"
}

@test "the page of a matrix is a table of its tests, with their reasons and figures" {
    synthetic_run
    OUT=$BATS_TEST_TMPDIR/all/good judge 0
    synthetic_run dead=1
    OUT="$BATS_TEST_TMPDIR/all/bad one" judge 1 --name '<bad>'
    cd "$BATS_TEST_TMPDIR/all"
    run -1 "$BIN/io_analyzer" --combine good 'bad one' --out .
    grep -E '^<tr class="PASS"><td><a href="[./]*good/report.html">synthetic</a></td><td>PASS</td>.*MiB/s.*>2</td>.*0.50 s' report.html
    grep -E '^<tr class="FAIL">.*bad%20one/report.html">&#60;bad&#62;</a></td><td>FAIL</td><td>traffic never resumed' report.html
}
