#!/usr/bin/env bats
# Recorded runs of the stock io_demo, as they are and with one thing changed.
# shellcheck disable=SC2034,SC2154

load ../../lib/common
load ../../lib/analyzer

# Times in flap_reconnect_port_tag.
DOWN=1798218506.36
UP=1798218518.37
LOST='[UCX-connection 0x1: #9 192.0.2.1:20000] detected error: Endpoint timeout'

plus() {
    awk "BEGIN { printf \"%.3f\", $1 + $2 }"
}

@test "each recorded run gets its verdict for its reason" {
    local -A reasons=([client_hung]=stall [corruption_payload]=corruption [crash_segv]=crash
        [ended_early]=early-end [link_never_back]=stall [never_connects]=no-traffic
        [one_of_two_servers_killed]=stall)
    local truth name count=0
    for truth in "$STOCK_RUNS"/*/truth.json; do
        name=$(basename "$(dirname "$truth")")
        stock_run "$name"
        if grep -q '"verdict": *"pass"' "$truth"; then judge 0; else fails_for "${reasons[$name]}"; fi
        count=$((count + 1))
    done
    ((count == 17))
}

@test "recovery times agree with those that were recorded" {
    local name
    for name in flap_reconnect_host_am flap_reconnect_port_tag flap_ridden_port_tag \
        server_stop_recovers; do
        stock_run "$name"
        judge 0
        verdict "[[.faults[].recovery], $(jq -c '[.faults[].recovery_s]' "$STOCK_RUNS/$name/truth.json")]
            | transpose | all(.[0] - .[1] | fabs < 0.5)"
    done
    verdict '.faults[0] | .effect == "reconnected" and .detect == null and (.deadline | near(4.99))'
    fails_for recovery --max-recovery 100ms
    fails_for detection --max-detect 4
}

@test "the server that was lost is named, with file, line and time" {
    stock_run one_of_two_servers_killed
    judge 1
    verdict '.findings[0] | (.message | contains("192.0.2.1:20000")) and .files == 2 and .line > 0
        and (.t - 1798218834 | fabs < 1)'
    verdict '.findings[1] | .check == "log-stops" and .file == "iodemo_node1_server_00.log"'
}

@test "a bare -t is minutes, and a client that dies in silence fails whatever it is" {
    stock_run one_of_two_servers_killed
    fails_for stall -t 0.25
    fails_for log-stops -t 12
    stock_run client_hung
    fails_for log-stops -t 3
    RUN_OPTIONS=()
    fails_for stall
}

@test "a log that ends 9 s early fails, unless the server too sees a stall" {
    stock_run clean_tag
    sed -i '/^.179821818[6-9]/,$d' "$CLIENT"
    fails_for log-stops
    sed -i '/^.17982181\(8[7-9]\|9\)/s/total:[0-9]*/total:0/g' "$SERVER"
    judge 0
}

@test "a run that recovers to a fifth of its speed can be made to fail" {
    stock_run flap_ridden_port_tag
    judge 0 --min-throughput 0.5
    awk 'substr($1, 2) + 0 > 1798218510 && /total min/ { $9 /= 8; $16 /= 8 } 1' "$CLIENT" >"$CLIENT.new"
    mv "$CLIENT.new" "$CLIENT"
    fails_for throughput --min-throughput 0.5
    reports 'after fault 1'
}

@test "a silent gap in the middle of a log fails" {
    stock_run rxe_clean_tag_1.22
    awk '!/total min/ || ++n < 3 || n > 9' "$CLIENT" >"$CLIENT.new"
    mv "$CLIENT.new" "$CLIENT"
    fails_for stall
    judge 0 -t 20s
}

@test "a fault excuses errors from 1 s before it until the grace after it" {
    local time
    for time in "$(plus $DOWN -0.9)" "$(plus $UP 9.9)"; do
        stock_run flap_reconnect_port_tag
        insert_line "$SERVER" "$time" "$LOST"
        judge 0
    done
    fails_for connection --grace 9
    for time in "$(plus $DOWN -1.1)" "$(plus $UP 10.1)"; do
        stock_run flap_reconnect_port_tag
        insert_line "$SERVER" "$time" "$LOST"
        fails_for connection
    done
    reports '10.1 s after fault 1'
    reports '"peer-lost" matches, but no fault covers this time'
}

@test "with no fault record the whole run is under a fault, and the report says so" {
    stock_run flap_reconnect_port_tag
    mv "$RUN/corrupter.log" "$BATS_TEST_TMPDIR/elsewhere"
    insert_line "$SERVER" "$(plus $UP 12)" "$LOST"
    judge 0 -t 20s
    reports 'covers the whole run'
    fails_for connection --faults "$BATS_TEST_TMPDIR/elsewhere"
}

@test "a fault that was never restored stops excusing at its planned end" {
    stock_run flap_reconnect_port_tag
    sed -i '/Put it up/d; s/And sleep 12/And sleep 13/' "$RUN/corrupter.log"
    inconclusive_for injector
    insert_line "$SERVER" "$(plus $DOWN 13.2)" "$LOST"
    fails_for connection
}

@test "connection errors are teardown in the client's last 3 s, even with no allow-list" {
    stock_run clean_per_conn_w1
    judge 0 --no-allow-list --allow_list master
    insert_line "$SERVER" 1798218192.0 "$LOST"
    judge 0 --no-allow-list
    insert_line "$SERVER" 1798218193.0 "$(library_line ERROR something else)"
    fails_for error --no-allow-list
    insert_line "$SERVER" 1798218191.5 "$LOST"
    judge 1 --no-allow-list
    verdict '[.findings[].check] == ["error", "connection"]'
}

@test "a flood of errors is judged line by line, however many fall in teardown" {
    stock_run clean_tag
    awk -v text="$LOST" 'BEGIN {
        for (i = 0; i < 3000; i++) printf "[%.6f] %s\n", 1798218192.5 + i / 2000, text
    }' >>"$SERVER"
    judge 0 --no-allow-list
    insert_line "$SERVER" 1798218185 "$LOST"
    fails_for connection --no-allow-list
    verdict '.findings[0].count == 1'
}

@test "a crash fails in each of its shapes, under a fault too, and its backtrace is one finding" {
    local line
    for line in \
        '[node1:1234 :0:1234] ib_mlx5_log.c:177 Transport retry count exceeded on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)' \
        'Segmentation fault (core dumped)' 'free(): invalid pointer' 'Process frozen...' \
        ' 3  /lib/libucs.so.0(ucs_handle_error+0x2dc) [0x7f12]' ' 1 0x0000123 uct_send()  /src/a.c:12'; do
        stock_run flap_reconnect_port_tag
        insert_line "$SERVER" "$(plus $DOWN 1)" "-$line"
        fails_for crash
    done
    stock_run crash_segv
    sed -i 's/^ 3  .*/==>  12     ucs_error("assert failed");/' "$CLIENT"
    judge 1
    verdict '[.findings[].check] == ["crash", "stall"] and (.findings[0].detail | length > 10)'
}

@test "a crash line that is glued to another line is found" {
    stock_run clean_tag
    sed -i '0,/buffers:16$/s//buf[node2:1:0:1] Caught signal 6 (Aborted)/' "$CLIENT"
    fails_for crash
}

@test "DIAG lines are noise, except that of a dead device; leaks fail at shutdown too" {
    stock_run flap_reconnect_port_tag
    insert_line "$CLIENT" "$(plus $UP 12)" "$(library_line DIAG it failed with an error)"
    judge 0
    insert_line "$CLIENT" "$UP" "$(library_line DIAG IB Async event on mlx5_0: local catastrophic error on port 0)"
    insert_line "$CLIENT" 1798218537.5 "$(library_line WARN object 0x1 was not returned to mpool x)"
    judge 1
    verdict '[.findings[].check] == ["dead-device", "leak"]'
}

@test "the pieces of a library message share its fate" {
    stock_run flap_reconnect_port_tag
    insert_line "$CLIENT" "$UP" "$(library_line ERROR 'Transport retry count exceeded on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)')"
    insert_line "$CLIENT" "$UP" "$(library_line ERROR 'RC QP 0x1b wqe[7]: SEND s-e [inl len 18]')"
    judge 0
    judge 1 --no-allow-list
    verdict '[.findings[] | .message[:5] | select(. == "Trans" or . == "RC QP")] == ["Trans"]'
    insert_line "$CLIENT" "$UP" "$(library_line ERROR 'Local protection error on mlx5_0:1/RoCE')"
    fails_for error
}

@test "a second start in one log is a silent crash, unless a fault covers it" {
    stock_run flap_reconnect_port_tag
    insert_line "$SERVER" "$UP" '[DEMO] Starting io_demo pid 2 on node1'
    judge 0
    insert_line "$SERVER" "$(plus $UP 12)" '[DEMO] Starting io_demo pid 3 on node1'
    fails_for crash
    reports 'silent crash'
}

@test "a client that gives up fails, even at the end" {
    stock_run sigint_exit
    sed -i "s/run-time terminated by signal/connection retries exceeded/" "$CLIENT"
    fails_for exit
}

@test "faults that the traffic ran through are inconclusive; a short one is a pass" {
    stock_run clean_tag
    printf '2026-12-25T17:03:%s #1 Put it %s! And sleep 5\n' 00Z down 08Z up >"$RUN/corrupter.log"
    inconclusive_for missed
    insert_line "$CLIENT" 1798218185 "$(library_line ERROR new)"
    fails_for error
    stock_run clean_tag
    printf '2026-12-25T17:03:%s #1 Put it %s! And sleep 1\n' 00Z down 01Z up >"$RUN/corrupter.log"
    judge 0
    sed -i 's/T17/T11/' "$RUN/corrupter.log"
    inconclusive_for missed
}

@test "no logs, and a missing, empty or unreadable one, fail" {
    mkdir "$RUN"
    fails_for bad-log
    reports 'no logs at all'
    stock_run clean_tag
    rm "$SERVER"
    fails_for bad-log
    : >"$SERVER"
    fails_for bad-log
    echo 'some other text' >"$SERVER"
    fails_for bad-log
    ln -sf nowhere "$SERVER"
    fails_for bad-log
    rm "$SERVER"
    mkfifo "$SERVER"
    fails_for bad-log
    stock_run clean_tag
    rm "$CLIENT"
    fails_for bad-log
    stock_run one_of_two_servers_killed
    rm "$SERVER"
    fails_for bad-log
    reports 'none of the server at 192.0.2.1:20000'
}

@test "-f judges one log, and needs a role" {
    cp "$STOCK_RUNS/client_hung/iodemo_node2_client_00.log" "$BATS_TEST_TMPDIR/log"
    run -2 "$BIN/io_analyzer" -f "$BATS_TEST_TMPDIR/log"
    [[ $output == *'add -r client'* ]]
    run -1 "$BIN/io_analyzer" -f "$BATS_TEST_TMPDIR/log" -r client --duration 25
    run -0 "$BIN/io_analyzer" -f "$STOCK_RUNS/clean_tag/iodemo_node1_server_00.log" -r server
    run -1 "$BIN/io_analyzer" -f "$BATS_TEST_TMPDIR/absent" -r server
}

@test "-s passes logs that are still growing, and notices when they stop" {
    stock_run clean_tag
    judge 0 --duration 600 -s "$BATS_TEST_TMPDIR/state"
    sed -i 's/"since": .*/"since": 1000/' "$BATS_TEST_TMPDIR/state"
    fails_for log-stops --duration 600 -s "$BATS_TEST_TMPDIR/state"
    judge 2 -s "$CLIENT"
    cmp "$CLIENT" "$STOCK_RUNS/clean_tag/iodemo_node2_client_00.log"
}

@test "bad usage exits 2 and names the flag" {
    stock_run clean_tag
    local flag
    for flag in -t --duration --grace --min-throughput --baseline --faults --allow-list-dir -d -r; do
        judge 2 "$flag" nonsense
        reports "$flag"
    done
}
