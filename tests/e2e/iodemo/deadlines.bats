#!/usr/bin/env bats
# Silent and dead peers, links and logs: io_demo neither hangs nor lies about them.
# shellcheck disable=SC2030,SC2031

load ../../lib/demo
load ../../lib/shim

@test "with no server, -c and -l end the client with status 1" {
    client_exits 1 -c 3 -y 0.01
    grep -q 'failed (retry 3/3)' client.log
    grep -q "exit with status 'connection retries exceeded'" client.log
    client_exits 1 -l 0.3 -A -e
    grep -q 'ERROR: no operation has completed' client.log
    run ! grep Connected client.log
}

@test "a silent server: no Connected line, and -n, -l and signals hold" {
    server
    kill -STOP "$SERVER"
    client_exits 1 -A -e -n 0.2 -c 2 -y 0
    [[ $(grep -c 'detected error: Operation timed out' client.log) == 2 ]]
    run ! grep Connected client.log
    client_exits 1 -e -l 0.2 --exit-time 1
    client -e --exit-time 1
    wait_for_line client.log Connecting
    kill -TERM "$CLIENT"
    expect_exit "$CLIENT" 1
}

@test "a server that falls silent: zero reports, a timeout, and recovery with its times" {
    avoid_tcp_aborts
    server
    for api in '' -A; do
        client -q "${MIX[@]}" -i 0 -e -t 1 -P 0.1 -y 0.1 $api
        wait_until_moving
        kill -STOP "$SERVER"
        wait_for_line client.log 'due to "timeout for replies"'
        grep -q 'total min:0 max:0 total:0 .* active:0/1' client.log
        kill -CONT "$SERVER"
        wait_until 60 records client 'map(.event // empty) | join(" ") | test("stalled failed .*connected .*moving")'
        stop "$CLIENT"
        records client 'events("failed")[0] | .t - .since > 0.25'
        records client 'summary | .failures["timeout for replies"] >= 16 and .submitted == ops + (.failures | add)'
        records client 'any(only("interval")[]; .stalled == [0] and .peers[0].ops == 0)'
    done
}

@test "-D keeps a connection that timed out" {
    server
    client -i 0 -t 0.3 -D
    wait_until_moving
    kill -STOP "$SERVER"
    wait_for_line client.log 'timeout waiting for 16 replies'
    kill -CONT "$SERVER"
    wait_until 60 records client 'events("moving") | length > 1'
    stop "$CLIENT"
    records client 'events("connected") | length == 1'
}

@test "a stopped server does not stall the other, and is lost at the end" {
    ours second -p $((PORT + 1))
    local second=$PID
    server
    wait_for_line second.log 'started listener'
    client "127.0.0.1:$((PORT + 1)):50" -i 0 -P 0.1 -t inf
    wait_for_record client.jsonl '.conn == 50 and .event == "moving"'
    kill -STOP "$second"
    wait_until 60 records client 'only("interval") | map(select(.peers[0].ops > 100 and .peers[1].ops == 0)) | length > 5'
    kill -INT "$CLIENT"
    expect_exit "$CLIENT" 1
    grep -q "ERROR: server 127.0.0.1:$((PORT + 1)) is lost at the end" client.log
}

@test "a server that falls silent under churn is lost at the end" {
    avoid_tcp_aborts
    server
    # At this rate nothing is in flight: the client waits in a handshake, or in a goodbye.
    for mode in forced orderly; do
        client -i 0 --rate 0.001 --churn 0.5 --churn-mode "$mode" -P 0.1 -n inf --exit-time 2
        wait_until_moving
        kill -STOP "$SERVER"
        wait_until 60 records client "only(\"interval\")[-2].t > $(date +%s.%N) + 1"
        kill -INT "$CLIENT"
        expect_exit "$CLIENT" 1
        grep -q 'is lost at the end' client.log
        kill -CONT "$SERVER"
    done
}

@test "a server whose operations take longer than the drain is not lost" {
    avoid_tcp_aborts
    server
    tc qdisc add dev lo root tbf rate 8mbit burst 128k limit 8m || skip 'the kernel has no tbf'
    client -i 0 -w 1 -d 2M --exit-time 2
    wait_until_moving
    kill -INT "$CLIENT"
    local status=0
    wait "$CLIENT" || status=$?
    tc qdisc delete dev lo root
    ((status == 0))
}

@test "a restarted server binds at once, and its client comes back" {
    server
    client -q -i 0 -y 0.05
    wait_until_moving
    kill -KILL "$SERVER"
    expect_exit "$SERVER" 137
    server -c 1
    wait_until 60 records client 'map(.event // empty) | join(" ") | test("failed .*connected .*moving")'
    stop "$CLIENT"
}

@test "a server with a silent client ends in order" {
    server -e
    client "${MIX[@]}" -i 0
    wait_until_moving
    kill -STOP "$CLIENT"
    stop "$SERVER" TERM
}

@test "a server outlives a connection request that arrives after it began to stop" {
    server -P 0.05 --exit-time 30
    client -i 0
    wait_until_moving
    kill -STOP "$CLIENT" # which keeps the server waiting for a goodbye

    # A relay that connects to the server now, and passes a client's request on when told to.
    mkfifo go
    start relay python3 -uc '
import socket, sys
server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
listener = socket.create_server(("127.0.0.1", int(sys.argv[1]) + 1))
print("listening")
request = listener.accept()[0].recv(65536)
print("holding")
open("go").read()
server.sendall(request)
server.recv(1)
print("answered")' "$PORT"
    wait_for_line relay.log listening
    ours late "127.0.0.1:$((PORT + 1))" -c 1
    wait_for_line relay.log holding
    kill -INT "$SERVER"
    wait_until 60 records server "only(\"interval\")[-2].t > $(date +%s.%N) + 0.2"
    : >go
    wait_for_line relay.log answered
    kill -CONT "$CLIENT"
    expect_exit "$SERVER" 0
}

@test "a server that cannot listen exits 1" {
    server
    ours second -p "$PORT" -c 2 -y 0.01
    expect_exit "$PID" 1
    grep -q 'ERROR: cannot listen' second.log
    ours third -p "$PORT"
    wait_for_line third.log 'restarting listener'
    kill -INT "$PID"
    expect_exit "$PID" 1
    ours fourth --listen 192.0.2.99
    expect_exit "$PID" 1
}

@test "both sides wait for a link that is down at the start" {
    ip link add w0 type veth peer w1
    ip address add 192.0.2.1/24 dev w0
    ip link set w0 up
    ours server -p "$PORT"
    UCX_NET_DEVICES=w0 ours client "192.0.2.1:$PORT" -q -i 10 -y 0.05
    CLIENT=$PID
    wait_for_line server.log 'waiting for w0 to come up'
    wait_for_line client.log 'waiting for w0 to come up'

    ours unrouted 198.51.100.1 -n 0.1 -c 2
    expect_exit "$PID" 1
    grep -q 'the route to 198.51.100.1:1337 is still down (retry 2)' unrouted.log

    ip link set w1 up
    expect_exit "$CLIENT" 0
    ip link delete w0
}

@test "a close that never returns does not hold up the end of -i" {
    server
    LIBRARY+=(LD_PRELOAD="$SHIM" SHIM_BUG=blocking-close SHIM_PROOF=proof)
    client_exits 1 -i 10 --exit-time 1
    grep -q 'ucp_ep_close_nbx has not returned' client.log
}

@test "a crash prints a backtrace" {
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:handle_segv=0
    server
    kill -SEGV "$SERVER"
    expect_exit "$SERVER" 139
    grep -aq '==== backtrace' server.log
}

@test "a closed, full or blocked log is told of, the run goes on, and it exits 3" {
    server
    demo() { env "${LIBRARY[@]}" "$BIN/io_demo" "127.0.0.1:$PORT" -v -i 5000 "$@"; }
    mkfifo pipe
    exec 7<>pipe # never read
    mkfifo closed
    # shellcheck disable=SC2094
    exec 6<>closed 8>closed 6<&-
    exec 9>/dev/full
    for fd in 7 8 9; do
        status=0
        demo --events "$fd.jsonl" 1>&"$fd" 2>error.log || status=$?
        ((status == 3))
        grep -q 'cannot write the log' error.log
        records "$fd" '(summary | ops == 5000 and .exit == 3) and (only("error") | length > 0)'
    done
    run -3 demo --events /dev/full
    [[ $output == *'ERROR: cannot write to the --events file (No space left on device)'* ]]
}

@test "a client that was held up reports the gap once, with no sliver of an interval after it" {
    server -P 0.1
    client -i 0 -P 0.1
    wait_until_moving
    kill -STOP "$CLIENT"
    wait_until 60 records server 'only("interval") | any(ops > 0) and all(.[-5:][]; ops == 0)'
    kill -CONT "$CLIENT"
    wait_until 60 records client 'only("interval")[:-3] | any(.seconds > 0.3)'
    stop "$CLIENT"
    records client 'only("interval")[:-1] | all(.seconds > 0.04)'
}
