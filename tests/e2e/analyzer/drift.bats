#!/usr/bin/env bats
# Leaks, lost speed and baselines. The runs are synthetic, so that the right figures are known.
# shellcheck disable=SC2016,SC2154

load ../../lib/common
load ../../lib/analyzer

CLIENT_RECORDS=iodemo_node2_client_00.jsonl
SERVER_RECORDS=iodemo_node1_server_00.jsonl

# intervals FILE JQ_FILTER: edits each interval record. `$t` is the end of it, from the run's start.
intervals() {
    edit_json "$1" '
        def scale($by): (.ops, .bytes) *= $by;
        def speed($by): (.read, .peers[]?) |= scale($by);
        def cpu($ran; $waited): .cpu = $ran | .cpu_wait = $waited;
        if .type == "interval" then (.t - 1700000000) as $t | '"$2"' else . end'
}

# slow_between FROM TO SHARE
slow_between() {
    intervals $CLIENT_RECORDS "if \$t > $1 and \$t <= $2 then speed($3) else . end"
}

# command_line FILE WORDS
command_line() {
    edit_json "$1" "if .type == \"start\" then .argv = (\"io_demo $2\" | split(\" \")) else . end"
}

@test "a leak fails with no fault, in a client or a server, whenever it begins" {
    local records
    for records in $CLIENT_RECORDS $SERVER_RECORDS; do
        synthetic_run cycles=0 seconds=12
        intervals "$records" '.rss_buffers = 0 | .rss += ([$t - 8, 0] | max) * 2e6'
        fails_for growth
        verdict ".findings[0].file == \"$records\""
        reports 'memory leak'
        judge 0 --max-growth 16M
    done
    synthetic_run cycles=0 seconds=12
    intervals $SERVER_RECORDS '.fds += ([$t - 8, 0] | max)'
    fails_for growth
    reports 'descriptors grew by 4 over'
}

@test "io_demo's own buffers are no leak, and hide none" {
    synthetic_run cycles=0 seconds=20
    intervals $CLIENT_RECORDS '.rss_buffers = $t * 8e6 | .rss += .rss_buffers'
    judge 0
    synthetic_run cycles=0 seconds=20
    intervals $CLIENT_RECORDS '.rss_buffers = $t % 2 * 1e8 | .rss += .rss_buffers + $t * 5e5'
    fails_for growth
}

@test "pools that grow with the operations in flight are no leak" {
    synthetic_run cycles=0 seconds=20
    intervals $CLIENT_RECORDS '.rss_buffers = 0 | .in_flight = 10 * $t | .rss += $t * 5e5'
    judge 0
    intervals $CLIENT_RECORDS '.in_flight = 200'
    fails_for growth
}

@test "a large leak fails in records that do not tell the buffers" {
    synthetic_run cycles=0 seconds=20
    intervals $CLIENT_RECORDS '.rss += $t * 27e6'
    fails_for growth
}

@test "clients that connect one by one are no leak, and connections that a server keeps are" {
    synthetic_run cycles=0 seconds=20
    intervals $SERVER_RECORDS '.connections = 10 * $t | .fds += 2 * .connections'
    intervals $CLIENT_RECORDS '.connections = 200'
    judge 0
    intervals $CLIENT_RECORDS '.connections = 10'
    fails_for growth
}

@test "a collapse fails with no limit given, if it lasts" {
    synthetic_run cycles=0 seconds=20
    slow_between 17 20 0.2
    fails_for collapse
    reports 'collapsed to 20% of its healthy start for 3.00 s'
    judge 0 --min-throughput 0.1
    synthetic_run cycles=0 seconds=20
    slow_between 2 20 0.27
    judge 0
    fails_for throughput --min-throughput 0.5
    synthetic_run cycles=0 seconds=20
    slow_between 8 12 0.01
    judge 0
    slow_between 12 14 0.01
    fails_for collapse
}

@test "a late stamp does not cut the healthy start short, and lucky sizes hide no collapse" {
    synthetic_run cycles=0 seconds=20
    slow_between 0 2 0.5
    slow_between 10 20 0.2
    intervals $CLIENT_RECORDS 'if $t == 3 then .t += 0.05 elif $t > 10 then (.read.bytes, .peers[].bytes) *= 1.5 else . end'
    fails_for collapse
}

@test "a trickle with empty reports is a collapse from the second second on" {
    synthetic_run cycles=0 seconds=12
    intervals $CLIENT_RECORDS 'if $t > 1 then speed($t % 2 / 1000) else . end'
    judge 1
    verdict 'any(.findings[]; .check == "collapse")'
}

@test "a server is not slow while one of its connections is still out after a fault" {
    synthetic_run cycles=1 seconds=25 period=15 dead=1
    slow_between 18 25 0.1
    judge 3
    verdict 'all(.findings[]; .check != "collapse")'
    synthetic_run cycles=1 seconds=25 period=15
    slow_between 18 25 0.1
    fails_for collapse
}

@test "each recovery a little slower than the last is held to the start" {
    synthetic_run seconds=110 cycles=10
    intervals $CLIENT_RECORDS 'speed(pow(0.9; $t / 10 | floor))'
    judge 0
    fails_for throughput --min-throughput 0.5
    reports 'of its healthy start'
}

@test "a fall is not checked if a client or its server became short of CPU" {
    local records
    for records in $CLIENT_RECORDS $SERVER_RECORDS; do
        synthetic_run cycles=0 seconds=20
        slow_between 10 20 0.1
        intervals "$records" 'if $t > 10 then cpu(0.2; 0.7) else cpu(0.5; 0.5) end'
        judge 0
    done
}

@test "steady competition, spinning and sleeping are no want of CPU" {
    local later
    for later in 'cpu(0.3; 0.7)' 'cpu(0.5; 0.5)' 'cpu(0.03; 0.15)' 'cpu(0.15; 0.3)'; do
        synthetic_run cycles=0 seconds=20
        slow_between 10 20 0.1
        intervals $CLIENT_RECORDS "if \$t > 10 then $later else cpu(0.3; 0.7) end"
        fails_for collapse
    done
}

@test "a client that had the servers to itself has had no healthy start" {
    synthetic_run cycles=0 seconds=20 clients=2
    slow_between 0 6 5
    fails_for collapse
    intervals iodemo_node2_client_01.jsonl 'if $t <= 6 then speed(0) else . end'
    edit_json iodemo_node2_client_01.jsonl 'if .type == "conn" then .t += 6 else . end'
    jq -sc 'sort_by(.t)[]' "$RUN/iodemo_node2_client_01.jsonl" >"$RUN/sorted"
    mv "$RUN/sorted" "$RUN/iodemo_node2_client_01.jsonl"
    judge 0 --max-pause 10
}

@test "under --rate, catching up is not speed" {
    synthetic_run
    slow_between 14 20 5
    fails_for throughput --min-throughput 0.5
    command_line $CLIENT_RECORDS '--rate 1000'
    judge 0 --min-throughput 0.95
    slow_between 24 40 0.2
    fails_for collapse
}

@test "few operations, or a rare large size, are noise" {
    synthetic_run cycles=0 seconds=20
    slow_between 0 16 0.005
    slow_between 16 20 0.001
    judge 0
    synthetic_run cycles=0 seconds=20
    command_line $CLIENT_RECORDS '-d 512@999,256M@1'
    intervals $CLIENT_RECORDS 'if $t > 5 then (.read.bytes, .peers[].bytes) = 512000 else . end'
    judge 0
}

@test "a trickle in a stock log fails, also when its reports come late" {
    stock_run clean_tag
    awk '/total min/ && ++n > 4 { gsub(/:[1-4][0-9]+/, ":10"); $9 /= 30; $16 /= 30 } 1' "$CLIENT" \
        >"$CLIENT.slow"
    mv "$CLIENT.slow" "$CLIENT"
    fails_for collapse
    awk '!/total min/ || ++n <= 3 || n % 2' "$CLIENT" >"$CLIENT.late"
    mv "$CLIENT.late" "$CLIENT"
    fails_for collapse
}

@test "a baseline with another workload is not compared" {
    local baseline=$BATS_TEST_TMPDIR/baseline.json other
    synthetic_run
    command_line $CLIENT_RECORDS '-s 1 -qd 4K:1M -w16 --events a 192.0.2.1:20000:2'
    judge 0
    cp "$OUT/verdict.json" "$baseline"
    command_line $CLIENT_RECORDS '--seed=2 -P 5 --size 4096:1024K [::1]:7:2 --valid -I ::2'
    judge 0 --baseline "$baseline" --max-regression 0
    verdict '.baseline | length == 5'
    for other in '-d 4K:2M=--size 4096:1048576' '-A=--am off' '--rate 9=--rate none' 'b=connections 2'; do
        command_line $CLIENT_RECORDS "-q -d 4K:1M a:1:2 ${other%=*}"
        inconclusive_for unmeasured --baseline "$baseline" --max-regression 0.5
        reports "another workload: its clients had ${other#*=}"
    done
    synthetic_run servers=2
    judge 0 --baseline "$baseline"
    verdict '.baseline == [] and any(.notes[]; test("it had 1 server, and this run 2"))'
}

@test "every flag of io_demo is known to shape the workload, or not to" {
    local flag
    while read -r flag; do
        grep -qF "{\"$flag\"" "$ROOT/analyzer/input/workload.c"
    done < <("$BIN/io_demo" --help | grep -oP '^ +(-., )?--\K[a-z-]+' | grep -vxE 'help|version|info.*')
    "$BIN/io_demo" --help | grep -qP '^ +-d, --size'
}

@test "freezes that are each too short to be a pause add up to a collapse" {
    synthetic_run cycles=0 seconds=40
    intervals $CLIENT_RECORDS 'if $t > 8 and $t % 9 > 0 then speed(0) else . end'
    fails_for collapse --max-pause 10
}

@test "growth in steps is not steadiness, and past what a cache takes it is a leak" {
    synthetic_run cycles=0 seconds=30
    intervals $SERVER_RECORDS '.rss_buffers = 0 | .rss += ($t / 12 | floor) * 5e7'
    judge 0
    verdict '.claims.steadiness.state == "not checked"'
    intervals $SERVER_RECORDS '.rss += ($t / 12 | floor) * 5e8'
    fails_for growth
}

@test "a little waiting for a core does not excuse a deep fall, and none meets a limit" {
    synthetic_run cycles=0 seconds=20
    slow_between 10 20 0.01
    intervals $SERVER_RECORDS 'if $t > 10 then cpu(0.05; 0.25) else cpu(0.5; 0.01) end'
    fails_for collapse
    intervals $SERVER_RECORDS 'if $t > 10 then cpu(0.02; 0.95) else . end'
    judge 0
    reports 'speed not checked, as a host was short of CPU'
    inconclusive_for unmeasured --min-throughput 0.5
}
