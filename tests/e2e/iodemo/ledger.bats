#!/usr/bin/env bats
# io_demo accounts for each operation, and tells one that is lost from one that is slow.
# shellcheck disable=SC2030,SC2031

load ../../lib/demo
load ../../lib/shim

# planted NAME BUG ARGUMENT...: as `ours`, on a library with that bug.
planted() {
    start "$1" LD_PRELOAD="$SHIM" SHIM_BUG="$2" SHIM_PROOF=proof SHIM_RARITY=20 SHIM_SIZES=4096:65536 \
        "$BIN/io_demo" --events "$1.jsonl" "${@:3}"
}

# Until an operation is 0.8 s old, which is long after the pings that follow a stall.
wait_until_oldest() {
    wait_for_line "$1.jsonl" '"oldest":([1-9]\.|0\.[89])'
}

@test "each connection's ledger adds up to the run's, and the server has counted the same" {
    server -e
    client_exits 0 -e -i 600 -o read,write -d 512,513,1M --churn 20ms
    stop "$SERVER"
    # shellcheck disable=SC2016 # the variables are jq's
    records client 'events("closed") as $ends | summary.ledger as $all |
        ($all | map([.op, .min_size])) == ([("read", "write") as $op | (1, 513, 262145) | [$op, .]]) and
        ([$ends[].ledger[].succeeded] | add) == 600 and ($all | map(.submitted) | add) == 600 and
        all($ends[]; (.served // 0) == ([.ledger[].submitted] | add // 0))'
    [[ $(jq -c 'select(.type == "summary").ledger' client.jsonl server.jsonl | uniq | wc -l) == 1 ]]
}

@test "a completion that is lost at a window of 1 is named at the end of the run" {
    local api
    avoid_tcp_aborts
    server -e
    for api in --am --event-driven; do
        rm -f client.jsonl
        planted client lost-receive-completion "127.0.0.1:$PORT" -e $api -i 0 -w 1 -o read -d 16K -P 0.1
        CLIENT=$PID
        wait_until_oldest client
        kill -INT "$CLIENT"
        expect_exit "$CLIENT" 1
        grep -q 'ERROR: lost completion on .* read sn [0-9]* of 16384 bytes' client.log
        records client 'events("overtaken") | length == 1 and .[0].certain and .[0].laps > 8'
    done
}

@test "a send that a closed endpoint never returns is a lost completion, with nothing to overtake it" {
    avoid_tcp_aborts
    UCX_RNDV_THRESH=1024 start server LD_PRELOAD="$SHIM" SHIM_BUG=lost-send-completion \
        SHIM_SIZES=16384:16384 "$BIN/io_demo" -p "$PORT" -e
    SERVER=$PID
    wait_for_line server.log 'started listener'
    client -e -A -i 0 --rate 0.01 -o read -d 16K
    wait_until_moving
    kill -KILL "$CLIENT"
    wait_for_line server.log 'disconnecting'
    stop "$SERVER"
    grep -q 'ERROR: lost completion on .* for ucp_am_send_nbx, though its endpoint has been closed' server.log
}

@test "a server's send that is stuck at the goodbye is lost, though it fails with its endpoint" {
    avoid_tcp_aborts
    UCX_RNDV_THRESH=1024 start server LD_PRELOAD="$SHIM" SHIM_BUG=stuck-send SHIM_SIZES=16384:16384 \
        "$BIN/io_demo" -p "$PORT" -e
    SERVER=$PID
    wait_for_line server.log 'started listener'
    client_exits 0 -e -A -i 1 -o read -d 16K
    stop "$SERVER"
    grep -q 'ERROR: lost completion on .* for ucp_am_send_nbx, though the client has completed it' server.log
}

@test "large transfers on a slow link are neither lost nor silent at the end" {
    local api
    avoid_tcp_aborts
    ip link set lo mtu 1500
    tc qdisc replace dev lo root tbf rate 40mbit burst 32k limit 64k
    UCX_RNDV_THRESH=4k server -e
    for api in --am --event-driven; do
        UCX_RNDV_THRESH=4k client -e $api -i 0 -o read,write -d 512,32M -s 1 -P 0.1 -n 60
        wait_until_oldest client
        stop "$CLIENT"
        records client 'events("overtaken") == [] and any(events("closed")[0].ledger[]; .in_flight)'
    done
    tc qdisc del dev lo root
}

@test "connections that a low rate leaves idle pass, with records and without" {
    server -e -P 0.1
    ours client "127.0.0.1:$PORT:20" -e -i 12 --rate 4 -P 0.1
    expect_exit "$PID" 0
    jq -nc '{v: 1, type: "start", t: now}' >none.jsonl
    "$BIN/io_analyzer" -f client.log -r client -t 2s --faults none.jsonl
    rm client.jsonl
    "$BIN/io_analyzer" -f client.log -r client -t 2s --faults none.jsonl
}

@test "a client that is held up while it waits for an operation's time has stalled" {
    server -e
    client -e -i 0 --rate 2 --arrival fixed -P 0
    wait_for_line client.jsonl '"event":"moving"'
    kill -STOP "$CLIENT"
    sleep 2 # the hold-up itself
    kill -CONT "$CLIENT"
    wait_for_record client.jsonl '.event == "stalled" and .t - .since > 1.4'
}

@test "a goodbye that is not answered is a stall" {
    server -e
    client -e -i 0 --rate 0.01 --churn 4
    wait_until_moving
    kill -STOP "$SERVER"
    wait_for_line client.jsonl '"event":"stalled"'
}

@test "data whose request was lost is not called a duplicate" {
    avoid_tcp_aborts
    start server LD_PRELOAD="$SHIM" SHIM_BUG=stuck-receive SHIM_RARITY=20 SHIM_SIZES=256:256 \
        "$BIN/io_demo" -p "$PORT" -e
    SERVER=$PID
    wait_for_line server.log 'started listener'
    client -e -q -i 0 -d 512 --rate 200 -P 0.1
    wait_for_line client.jsonl '"oldest":[2-9]\.'
    kill -INT "$CLIENT"
    wait_for_line client.log 'ERROR: lost completion on .* write sn'
    stop "$SERVER"
}
