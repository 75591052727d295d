#!/usr/bin/env bats
# What io_analyzer prints and writes.
# shellcheck disable=SC2016,SC2154

load ../../lib/common
load ../../lib/analyzer

xpath() {
    [[ $(xmllint --xpath "$1" "$OUT/junit.xml") == "$2" ]]
}

@test "the terminal's verdict is a table of faults, the claims and one last line" {
    synthetic_run
    judge 0
    diff - <(echo "${REPORT/memory * MiB,/memory ...,}") <<'END'
synthetic: 1 client, 1 server, 40.0 s, 33,000 I/Os, 92.4 MiB/s, latency p50 164 us, p99 180 us
UCX 1.18.1 over transports that the logs do not name

  #  Fault                   At  Lasted  Effect       Detected  Recovery  Speed after
  1  link eth2 on node1  10.0 s  3.00 s  reconnected    1.00 s    0.50 s         100%
  2  link eth2 on node1  20.0 s  3.00 s  reconnected    1.00 s    0.50 s         100%

  Claim       State        Evidence
  data        not checked  no byte was verified: that takes -q
  completion  not checked  only stalls could be seen: a client keeps no ledger of its operations
  isolation   not checked  the evidence does not give the faults' reach
  recovery    held         0 faults ridden out, 2 reconnected; back within 0.50 s
  steadiness  held         speed 100% of its start; memory ..., descriptors +0 over 38.0 s
  faults      held         2 of 2 seen to hit the traffic
  logs        held         4 lines in 2 logs, with no crash and no unexcused error

Note: The evidence does not say which connections the faults reach, so time alone decides what is excused.
PASS: ran through 2 faults, with no I/O on a connection for up to 3.50 s; the slowest recovery took 0.50 s; 33,000 I/Os, data not checked
END
}

@test "--out has the reports and the metrics, with port events, counters and the command" {
    synthetic_run
    judge 0
    [[ $(cd "$OUT" && echo .[!.]* *) == '.[!.]* junit.xml metrics.prom report.html summary.md verdict.json' ]]
    xpath 'concat(/testsuites/@tests, count(//failure | //error))' 10
    grep -q 'port error at 10.0 s, port active at 13.0 s.*local_ack_timeout_err +12' "$OUT/report.html"
    grep -qF 'local\_ack\_timeout\_err +12' "$OUT/summary.md"
    grep -qF 'io_run &#39;my scenario.json&#39;' "$OUT/report.html"
    [[ $(grep -c '<svg' "$OUT/report.html") == 4 ]]
    verdict '.v == 1 and .exit == 0 and .faults[0].counters.local_ack_timeout_err == 12'
    judge 2 --out "$CLIENT/below"
    reports '--out: cannot write'
}

@test "like lines make one finding with a count, and endless shapes stay few" {
    synthetic_run
    awk -v line="$(library_line ERROR)" 'BEGIN {
        for (i = 0; i < 50; i++) printf "[1700000001.%06d] %s ep 0x%x broke\n", i, line, 4096 + i
        for (i = 0; i < 676; i++) printf "[1700000002.%06d] %s %c%c\n", i, line, 97 + i / 26, 97 + i % 26
    }' | tee -a "$CLIENT" >>"$SERVER"
    judge 1
    verdict '.findings[0] | .count == 100 and .files == 2 and .line == 3 and .t == 1700000001'
    verdict '(.findings | length) < 210 and ([.findings[].count] | add) == 2 * 726'
}

@test "text from logs and names stays text everywhere" {
    local nasty=$'<script>x</script> ]]> & "q" | *b* [l](u) `c` \e[31m \a \xff ###vso[task.complete] %0A;'
    synthetic_run
    insert_line "$CLIENT" 1700000005 "$(library_line ERROR "$nasty")"
    edit_json faults_node1.jsonl '.target = "<i>\u009b\uffff\n##vso[x]"'
    mv "$SERVER" "$RUN/<b>;]"$'\n'"##vso[y]_server_0.log"
    judge 1 --azure --name "$nasty" --allow_list '##vso[z]'
    xmllint --noout "$OUT/junit.xml"
    [[ $(xmllint --xpath 'string(//failure)' "$OUT/junit.xml") == *'<script>x</script> ]]> & "q"'* ]]
    run -1 grep -E '<script|<i>|<b>;|##vso' "$OUT/report.html" "$OUT/summary.md" "$OUT/junit.xml"
    grep -qF '\| \*b\* \[l\](u) \`c\`' "$OUT/summary.md"
    run -1 env LC_ALL=C grep -P '[\x00-\x09\x0b-\x1f]|\xc2\x9b|\xff' - "$OUT"/*.{html,md,xml} <<<"$REPORT"
    run -1 grep -P '.##|^##(?!vso\[task\.(logissue type=error;|uploadsummary\]/))' <<<"$REPORT"
    reports 'linenumber=2;code=error;]'
    reports '%AZP250A%3B'
    reports "##vso[task.uploadsummary]$OUT/summary.md"
}

@test "--baseline compares throughput, latency and recovery, and can fail" {
    local baseline=$BATS_TEST_TMPDIR/baseline.json
    synthetic_run
    judge 0
    cp "$OUT/verdict.json" "$baseline"
    judge 0 --baseline "$baseline" --max-regression 0
    synthetic_run recovery=2 slow=0.5
    judge 0 --baseline "$baseline"
    verdict '.baseline | INDEX(.metric) | .max_recovery.ratio == 4 and .throughput.ratio < 0.7 and .p99_ns.ratio == 1'
    fails_for baseline --baseline "$baseline" --max-regression 0.2
    reports 'slowest recovery is 2.00 s'
    judge 2 --baseline "$RUN/run.json"
}

@test "--combine gives one summary and one JUnit file, and the worst exit code" {
    local top=$BATS_TEST_TMPDIR
    synthetic_run
    judge 0 --out "$OUT/a b" --name good
    synthetic_run untouched=1
    judge 3 --out "$top/missed"
    synthetic_run dead=1
    judge 1 --out "$top/bad"
    run -0 "$BIN/io_analyzer" --combine "$OUT/a b"
    run -3 "$BIN/io_analyzer" --combine "$OUT/a b" "$top/absent"
    run -2 "$BIN/io_analyzer" --combine "$top/bad" --out "$top/bad"
    run -1 "$BIN/io_analyzer" --combine "$OUT/a b" "$top/bad" "$top/missed" --out "$OUT"
    [[ ${lines[-1]} == 'FAIL: 1 passed, 1 failed, 1 inconclusive' ]]
    xpath 'concat(count(//testsuite), count(//failure), count(//error), //testsuite/@name)' 311good
    verdict '[.tests[].verdict] == ["pass", "fail", "inconclusive"]'
    grep -q 'a%20b/report.html' "$OUT/report.html"
    [[ $(grep -c '^## ' "$OUT/summary.md") == 3 ]]
}

# The last point of the throughput line lies on the axis.
chart_ends_at_zero() {
    grep -m1 -o '<path class="curve main" d="[^"]*' "$OUT/report.html" | grep -q ' 182$'
}

@test "throughput is drawn as zero after a hang, and not after the launcher's kill" {
    stock_run client_hung
    judge 1
    chart_ends_at_zero
    stock_run clean_tag
    judge 0
    run -1 chart_ends_at_zero
}
