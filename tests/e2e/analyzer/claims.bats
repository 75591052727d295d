#!/usr/bin/env bats
# The ledger of operations, and the claims that each report shows.
# shellcheck disable=SC2016 # the variables in single quotes are jq's

load ../../lib/common
load ../../lib/analyzer
load ../../lib/story

# A story with a fault that is ridden out, -q, and ledgers on which the servers share the reads.
ledgers() {
    local file share
    story
    on_rail 0 tcp eth0
    stalls 0 10 13.5
    for file in "$RUN"/iodemo_*.jsonl; do
        [[ $file == *client* ]] && share=1 || share=0.5
        edit_json "${file##*/}" "if .type == \"start\" then .argv = [\"io_demo\", \"-Aq\"] | .ucx_path = \"/opt/ucx/libucp.so\"
            elif .type == \"interval\" then .ledger = [
                {op: \"read\", min_size: 1, submitted: (1900 * $share), succeeded: (1900 * $share)},
                {op: \"read\", min_size: 262145, submitted: (100 * $share), succeeded: (100 * $share)}]
            else . end"
    done
}

@test "every report shows each claim, and names the library and its transports" {
    local file
    ledgers
    judge 0
    claims held held held held held held held
    verdict '.ucx == {versions: ["1.18.1"], paths: ["/opt/ucx/libucp.so"], transports: ["tcp/eth0"]}'
    verdict '.claims.completion.numbers | .submitted == 80000 and .failed == 0'
    verdict '.ledger[1] == {op: "read", min_size: 262145, submitted: 4000, succeeded: 4000, oldest: 0, served: 4000}'
    reports 'PASS: ran through 1 fault, with no I/O on a connection for up to 3.50 s; the slowest recovery took 0.50 s; 80,000 I/Os verified'
    for file in summary.md report.html junit.xml; do
        grep -q 'UCX 1.18.1 .*libucp.so.* over tcp/eth0' "$OUT/$file"
        grep -q 'isolation.*held.*up to 2 connections' "$OUT/$file"
    done
    grep -q 'reads up to 2 MiB' "$OUT/report.html"
    [[ $(xmllint --xpath 'string(//property[@name="claim.data"]/@value)' "$OUT/junit.xml") == 'held: 80,000 I/Os'* ]]
}

@test "stock's logs name the library and its transports too" {
    local run
    for run in "$STOCK_RUNS"/rxe_*; do
        stock_run "${run##*/}"
        "$BIN/io_analyzer" -d "$RUN" --out "$OUT" >/dev/null || true
        verdict '.ucx | (.versions | length) == 1 and any(.transports[]; . == "rc_verbs/rxe0:1")'
    done
}

@test "only -q on the client's command line makes data checked" {
    local words
    for words in '"-q"' '"--validate"' '"--val"' '"-ezqA"'; do
        ledgers
        edit_json "$CLIENT_RECORDS" "(.argv | arrays) = [\"io_demo\", $words]"
        judge 0
        verdict '.claims.data.state == "held"'
    done
    for words in '"-v"' '"--verbose"' '"--events", "q"' '"-Iq"' '"--"'; do
        edit_json "$CLIENT_RECORDS" "(.argv | arrays) = [\"io_demo\", $words]"
        judge 0
        verdict '.claims.data.state == "not checked" and (.reason | endswith("data not checked"))'
    done
}

@test "data kept moving only if it never stopped" {
    story '{kind: "loss", expect: "slowdown", matched: 40}'
    judge 0
    reports 'PASS: data kept moving through 1 fault; 80,000 I/Os, data not checked'
    stalls 0 20 20.4
    judge 0
    [[ $REPORT != *'kept moving'* ]]
}

@test "after a crash no claim on the traffic has held" {
    ledgers
    insert_line "$SERVER" $((T0 + 20)) '-Segmentation fault'
    fails_for crash
    claims - - - - - held broken
}

@test "a lost completion in the records fails under a fault too, and one that is not certain only outside" {
    local lost='{message: "read sn 5 has waited", waited: 2, bytes_in_flight: 4096}'
    ledgers
    tell 0 12.5 overtaken "$lost + {certain: true}"
    fails_for lost-completion
    verdict '.claims.completion.state == "broken"'
    ledgers
    tell 0 12.5 overtaken "$lost"
    tell 0 24 overtaken "$lost + {waited: 18, bytes_in_flight: 5e7}"
    tell 0 35 overtaken "$lost + {bytes_in_flight: 5e8}"
    judge 0
    tell 0 36 overtaken "$lost"
    fails_for lost-completion
    ledgers
    tell 2 12.5 overtaken "$lost"
    fails_for lost-completion
}

@test "a size class that stops completing fails, and one that never does proves nothing" {
    ledgers
    edit_json "$CLIENT_RECORDS" "if .ledger and .t > $T0 + 30 then .ledger[1].succeeded = 0 | .abandoned = 100 else . end"
    fails_for lost-completion
    reports 'reads up to 2 MiB stopped completing: none of 1000 succeeded'
    edit_json "$CLIENT_RECORDS" 'if .ledger then .ledger[1].succeeded = 0 else . end'
    inconclusive_for unproven
}

@test "the clients' counts must agree with the servers'" {
    local line='{op: "read", min_size: 1, submitted: 10, succeeded: 8}' served
    for served in 7:1 8:0 10:0 11:1; do
        ledgers
        tell 2 20 closed "{reason: \"churn\", ledger: [$line], served: ${served%:*}}"
        tell 2 20.1 moving
        judge "${served#*:}"
    done
    verdict '.findings[0].check == "ledger"'

    for served in 49 51; do
        ledgers
        edit_json iodemo_node1_server_01.jsonl "if .t == $T0 + 5 then .ledger[1].submitted = $served else . end"
        fails_for ledger
    done
}

@test "a run that checked next to nothing is inconclusive" {
    local conn
    story '{host: "node2", planned_end: 1700000038, applied: 1700000001, confirmed: 1700000001,
            reverted: 1700000038, restored: 1700000038}'
    for conn in 0 1 2 3; do stalls $conn 1 38.2; done
    inconclusive_for unproven
    reports 'moved for only 2.7 of 40.0 s'

    story '{kind: "loss", expect: "slowdown", matched: 40}'
    for conn in 0 1 2 3; do stalls $conn 1 38.2 '{backlog: 30}'; done
    judge 0
}
