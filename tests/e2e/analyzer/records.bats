#!/usr/bin/env bats
# Runs with records and run.json. They are synthetic, so that the right figures are known.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

T0=1700000000
FAULTS=faults_node1.jsonl
RECORDS=iodemo_node2_client_00.jsonl
RESET='[UCX-connection 0x1: #9 192.0.2.2:4000] detected error: Connection reset by remote peer'

@test "each fault and connection has its detection, recovery and throughput" {
    synthetic_run servers=2 detect=1.25 recovery=0.75
    judge 0
    verdict '.faults | length == 2 and all(.effect == "reconnected" and .affected == 4
        and .detect == 1.25 and .recovery == 0.75 and .throughput_before == 2e8
        and .throughput_ratio == 1 and [.connections[].conn] == [0, 1, 2, 3] and (.paths | length) == 2)'
    judge 0 --max-detect 1.3 --max-recovery 0.8 --min-throughput 0.99
    fails_for detection --max-detect 1.2
    fails_for recovery --max-recovery 700ms
    synthetic_run detect=0 recovery=0
    judge 0 --max-detect 1ms
    verdict '.faults | all(.effect == "ridden out" and .recovery == 0 and .detect == null)'
}

@test "time under a fault does not count against -t" {
    synthetic_run seconds=90 period=30 cycles=1 down=20 recovery=5.5
    judge 0 -t 6s
    fails_for stall -t 5s
    reports 'for 5.5 s, not counting faults'
}

@test "clock offsets are corrected for" {
    synthetic_run offset=-100
    insert_line "$CLIENT" $((T0 + 11 - 100)) "$RESET"
    judge 0
    verdict '[.faults[].recovery] == [0.5, 0.5]'
    edit_json run.json 'del(.hosts)'
    judge 1
}

@test "one of two connections that never recovers is named, whatever -t is" {
    synthetic_run dead=1
    fails_for stall
    reports '192.0.2.1:20000 (connection 1)'
    fails_for recovery -t 3
    reports '(connection 1) never recovered from fault 2'
    verdict '[.faults[].effect] == ["reconnected", "not recovered"]'
    synthetic_run dead=1 seconds=25
    inconclusive_for cut-short
}

@test "a client that stops submitting without a word fails" {
    synthetic_run cycles=0
    edit_json $RECORDS "if .peers and .t > $T0 + 20 then .peers[0].ops = 0 else . end"
    fails_for stall
}

@test "a path that recovers to a fifth of its speed fails" {
    synthetic_run servers=4 slow=0.2
    fails_for collapse
    fails_for throughput --min-throughput 0.5
    reports 'with 192.0.2.1:20000 recovered to only 20% after fault 1'
}

@test "memory or descriptors that grow with each fault fail" {
    synthetic_run seconds=70 cycles=6 leak=1500000
    fails_for growth
    reports 'memory leak'
    judge 0 --max-growth 16M
    synthetic_run seconds=70 cycles=6 fd_leak=1
    fails_for growth
    reports 'descriptor leak'
    synthetic_run seconds=70 cycles=6
    edit_json $RECORDS "if .rss and .t > $T0 + 35 then .rss *= 3 else . end"
    judge 0
}

@test "growth within what the process gives back while it is idle is no leak" {
    synthetic_run seconds=70 cycles=6 leak=1500000
    edit_json $RECORDS 'if .rss and .read.ops + .write.ops == 0 then .rss -= 12e6 else . end'
    judge 0
    synthetic_run seconds=70 cycles=6 leak=6000000
    edit_json $RECORDS 'if .rss and .read.ops + .write.ops == 0 then .rss -= 12e6 else . end'
    fails_for growth
}

@test "traffic on another path is inconclusive, even with short faults or a kill that hit" {
    synthetic_run untouched=1
    inconclusive_for missed
    synthetic_run untouched=1 down=0.1
    judge 0
    synthetic_run untouched=1 down=0.1 path_bytes=300
    inconclusive_for missed
    synthetic_run
    edit_json $FAULTS 'if .id == 2 then .kind = "kill" else . end'
    edit_json $RECORDS "if .t > $T0 + 9 and .t < $T0 + 19
        then select(.type != \"conn\") | .read.ops = 1 | .peers[0].ops = 1 else . end"
    inconclusive_for missed
}

@test "packet loss counts as a hit if the filter matched" {
    synthetic_run untouched=1
    edit_json $FAULTS '.kind = "loss" | .matched = 40'
    judge 0
    edit_json $FAULTS '.matched = 0'
    inconclusive_for missed
}

@test "a failure of the injector or the rig is inconclusive, and a fail outranks that" {
    local change
    for change in 'if .id == 2 then .state = "not_restored" else . end' \
        '., (select(.id == 2) | {v, t, type, id: 3, state: "not_applied", error: "no such port"})' \
        '., (select(.id == 2) | {v, t, type: "error", message: "netlink"})' \
        'select(.type != "fault")'; do
        synthetic_run
        edit_json $FAULTS "$change"
        inconclusive_for injector
    done
    synthetic_run
    edit_json run.json '.processes += [{role: "injector", host: "node1", signal: 9}]'
    inconclusive_for injector
    edit_json run.json '.problems = ["node7 went silent"]'
    inconclusive_for rig
    reports 'node7 went silent'
    insert_line "$CLIENT" $((T0 + 5)) '[DEMO] ERROR: data corruption: a duplicate reply'
    fails_for corruption
}

@test "each way in which a process can end is judged" {
    local case
    for case in 'crash:{signal: 11, ended_by: "self"}' 'crash:{signal: 6, ended_by: "stop"}' \
        'crash:{signal: 11, ended_by: "fault"}' 'exit:{signal: 9, ended_by: "kill"}' \
        'exit:{exit: 1}' 'corruption:{exit: 4}' "early-end:{exit: 0, ended: ($T0 + 20)}"; do
        synthetic_run
        edit_json run.json ".processes[1] |= del(.exit) + ${case#*:}"
        fails_for "${case%%:*}"
    done
    synthetic_run
    edit_json run.json '.processes[0] |= del(.exit)'
    inconclusive_for rig
    rm "$SERVER"
    fails_for bad-log
}

@test "a crash says where it lies among the faults" {
    synthetic_run
    insert_line "$SERVER" $((T0 + 13)).2 '[DEMO] active: 0/0, buffers:0'
    insert_line "$SERVER" $((T0 + 14)) '-[node1:7:0:7] Caught signal 11 (Segmentation fault)'
    fails_for crash
    verdict '.findings[0].context == "0.2 s after fault 1"'
}

@test "only a kill of that very process explains a restart" {
    synthetic_run
    insert_line "$SERVER" $((T0 + 13)) '[DEMO] Starting io_demo pid 2 on node1'
    fails_for crash
    edit_json $FAULTS '.kind = "kill" | .process = "iodemo_node2_client_00"'
    fails_for crash
    edit_json $FAULTS '.process = "iodemo_node1_server_00"'
    edit_json run.json '.processes |= [.[0] | del(.exit) + {signal: 9, ended_by: "fault"}] + .'
    judge 0
}

@test "an interrupted run is inconclusive, even in the middle of an outage" {
    synthetic_run seconds=22
    edit_json run.json '.duration = 600 | .stopped_early = "interrupted" | .processes[1].exit = 1'
    insert_line "$CLIENT" $((T0 + 22)) '[DEMO] ERROR: server 192.0.2.1:20000 is lost at the end of the run (2 of 2 connections)'
    inconclusive_for cut-short
    insert_line "$CLIENT" $((T0 + 5)) "$RESET"
    fails_for connection
}

@test "the reset that a forced churn causes is no error, and another is" {
    synthetic_run cycles=0
    edit_json $RECORDS "., (select(.t == $T0 + 20 and .peers)
        | {v, t, type: \"conn\", conn: 0} | . + ({event: \"closed\", reason: \"churn\"}, {event: \"moving\"}))"
    insert_line "$SERVER" $((T0 + 20)).1 "$RESET"
    judge 0 --no-allow-list
    insert_line "$CLIENT" $((T0 + 21)) '[DEMO] WARN: UCX has not returned 2 requests of it after 1.0 s; parking them'
    judge 0
    insert_line "$SERVER" $((T0 + 26)) "$RESET"
    fails_for connection
}

@test "a close that never ends fails under a fault, and a lost completion outside one" {
    synthetic_run
    insert_line "$CLIENT" $((T0 + 12)) '[DEMO] timeout waiting for 1 replies on 1 connections'
    judge 0
    insert_line "$CLIENT" $((T0 + 38)) '[DEMO] timeout waiting for 1 replies on 1 connections'
    fails_for timeout
    insert_line "$CLIENT" $((T0 + 22)) '[DEMO] ERROR: closing it has not finished after 10.0 s'
    fails_for stuck-close
}

@test "the verdict does not depend on how many logs are read at a time" {
    synthetic_run clients=6 servers=6 dead=1 slow=0.2
    judge 1 -j 1 --min-throughput 0.5
    jq 'del(.analyzer_command)' "$OUT/verdict.json" >"$BATS_TEST_TMPDIR/first"
    judge 1 -j 8 --min-throughput 0.5
    jq 'del(.analyzer_command)' "$OUT/verdict.json" | diff "$BATS_TEST_TMPDIR/first" -
}

@test "a server may learn late of a connection that its client gave up under a fault" {
    synthetic_run cycles=1
    edit_json $RECORDS '., (select(.type == "start") | {v, t, type: "conn", conn: 0, event: "connected", local: "192.0.2.2:4000"})'
    insert_line "$SERVER" $((T0 + 30)) "$RESET"
    judge 0
    fails_for connection --no-allow-list
    insert_line "$SERVER" $((T0 + 31)) "${RESET/4000/4001}"
    fails_for connection
    verdict ".findings[0] | .count == 1 and .t == $T0 + 31"
}

@test "memory that grows with each reconnect fails, however few the faults" {
    synthetic_run cycles=1
    edit_json $RECORDS "if .rss then .rss += (.t - $T0) * 500000, {v, t, type: \"conn\", conn: 0, event: \"closed\", reason: \"churn\"}, {v, t, type: \"conn\", conn: 0, event: \"moving\"} else . end"
    fails_for growth
    reports reconnects
}

@test "a late line stays excused when the client uses that port again later in the run" {
    synthetic_run seconds=900 period=400 cycles=2
    edit_json $RECORDS '., (select(.type == "start") | {v, t, type: "conn", conn: 0, event: "connected", local: "192.0.2.2:4000"})'
    insert_line "$SERVER" $((T0 + 430)) "$RESET"
    judge 0
    insert_line "$SERVER" $((T0 + 700)) "$RESET"
    fails_for connection
    verdict '.findings[0].count == 1'
}
