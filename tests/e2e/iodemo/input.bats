#!/usr/bin/env bats
# Bad command lines, limits, and peers that get the protocol wrong.

load ../../lib/demo

refuses() {
    run -2 "$BIN/io_demo" "${@:2}"
    [[ $output == *"$1"* ]]
}

@test "bad flags exit 2 and are named" {
    refuses '-d (--size)' -d 0
    refuses '-d (--size)' -d 9:1
    refuses '-k (--chunk)' -k 0
    refuses '-k (--chunk)' -k 1 -d 1M 127.0.0.1
    refuses '-p (--port)' -p 99999
    refuses '-p (--port)' -p abc
    refuses '-w (--window)' -w -1
    refuses '-w (--window)' -d 1G 127.0.0.1
    refuses '-r (--control-size)' -r 20
    refuses '-r (--control-size)' -A -r 1M 127.0.0.1
    refuses '-t (--timeout): needs a value' -t
    refuses "-o (--operations): 'raed' is not one of" -o raed
    refuses 'did you mean --validate?' --valdiate
    refuses 'unknown option -x' -x
    refuses "unknown host 'no such host'" 'no such host'
    refuses '-I (--source)' -I 'no such host' 127.0.0.1
    refuses '--events' --events /nonexistent/events.jsonl
    UCX_TLS=nonesuch refuses 'UCX_TLS'
}

@test "--help has every flag of stock, and --info tells what is loaded" {
    run -0 "$BIN/io_demo" --help
    for flag in p o d i l w a k r b n t c y s q A z m I C e L D P V v H; do
        [[ $output == *"  -$flag, --"* ]]
    done
    [[ $("$BIN/io_demo" --version) == "io_demo (iodemo) $(<"$ROOT/VERSION")" ]]
    run -0 "$BIN/io_demo" --info
    [[ $output =~ UCX\ version:\ +1\.[0-9]+.*libucp\.so.*Vector\ path:.*tcp/lo.*Memory\ types:\ +host ]]
    UCX_PREFIX=/usr "$BIN/io_demo" --info-json | jq -e '.memory_types[0] == "host" and any(.transports[]; .device == "lo")'
    run ! grep -E 'RPATH|RUNPATH' <(readelf -d "$BIN/io_demo")
}

@test "a low descriptor limit is raised, or named" {
    server
    (
        ulimit -Sn 64
        env "${LIBRARY[@]}" "$BIN/io_demo" "127.0.0.1:$PORT:100" -i 500 -l 60 >client.log
    )
    # Without the right to raise the hard limit.
    limited=(prlimit --nofile=120 setpriv --bounding-set=-sys_resource "$BIN/io_demo")
    run -2 "${limited[@]}" "127.0.0.1:$PORT:100"
    [[ $output == *"100 connections need 364 descriptors, and 'ulimit -n' allows 120"* ]]
    start small "${limited[@]}" -p $((PORT + 1))
    wait_for_line small.log 'started listener'
    ours client "127.0.0.1:$((PORT + 1)):25" -i 0
    wait_for_line small.log "all that 'ulimit -n' allows"
}

@test "a client over a server's limit is told which" {
    server --max-payload 1M --max-window 8 --max-connections 4
    client_exits 2 -d 2M -w 8
    grep -q -- "-d goes above the server's --max-payload, 1048576" client.log
    client_exits 2
    grep -q -- "-a is above the server's --max-window, 8" client.log
    ours client "127.0.0.1:$PORT:5" -w 8 -i 0
    wait_for_line server.log '4 connections are all that --max-connections allows'
}

@test "a read of fresh memory returns zeros" {
    MALLOC_PERTURB_=165 server
    env "${LIBRARY[@]}" "$BUILD/test-bin/confused_peer" "$PORT" tag none
}

# costs API MISTAKE REGEX: the server drops the peer, and says why.
costs() {
    local before
    before=$(wc -l <server.log)
    env "${LIBRARY[@]}" "$BUILD/test-bin/confused_peer" "$PORT" "$1" "$2" >peer.log
    tail -n "+$((before + 1))" server.log | grep -aE -- "$3"
}

@test "a confused peer loses its connection, and nobody else notices" {
    export UCX_RNDV_THRESH=1k
    avoid_tcp_aborts
    server --max-window 100 --max-memory 64M -t 0.5 -n 2
    client -q -o read,write -i 0 --rate 500 -e
    wait_until_moving
    for api in tag am; do
        costs $api stub 'a control message of 5 bytes'
        costs $api operation 'operation 200'
        costs $api reply 'write done'
        costs $api empty 'a payload of 0 bytes'
        costs $api huge 'a payload of 18446744073709551615 bytes; --max-payload'
        costs $api less-data 'expected 1048576 bytes .* received 524288'
        costs $api more-data 'expected 100 bytes .* received (more|1048576)'
        costs $api no-data 'received 0|timed out'
        costs $api flood '--max-window'
        costs $api hoard '--max-memory is running out'
    done
    costs tag long-control 'a control message above 1048576 bytes'
    costs tag stray-data 'which no request has announced'
    costs tag stream 'an unexpected connection id'
    costs tag long-replies 'control messages take more than a quarter of --max-memory'
    costs am silence 'timed out'
    stop "$CLIENT"
    logs_no_error client.log
    stop "$SERVER"
}

@test "the systemd unit's command serves a client, and ends in order" {
    local command
    read -ra command < <(sed -n "/^ExecStart=/ { s|^ExecStart=[^ ]*||; s|%i|$PORT|; s|\${STATE_DIRECTORY}|.|
        s|\$IO_DEMO_OPTIONS||; p }" "$ROOT/configs/systemd/io_demo@.service")
    ours server "${command[@]}"
    SERVER=$PID
    wait_for_line server.log 'started listener'
    client_exits 0 -q -i 10
    stop "$SERVER" TERM
}
