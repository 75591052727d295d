#!/usr/bin/env bats
# Two of ours: what they agree on, the load, and what they report.
# shellcheck disable=SC2030,SC2031

load ../../lib/demo

@test "one server with no flags serves clients of both APIs and any flags at once, with no error" {
    server
    local clients=() number=0 flags
    for flags in '-q' '-q -A -z' '-q -k 30001 -r 21 -b 8 -L 4' '-r 100K -e' '-q -A -d log:1:4M --poison full'; do
        # shellcheck disable=SC2086
        ours "client$((++number))" "localhost:$PORT:2" "${MIX[@]}" -i 0 -w 4 $flags
        clients+=("$PID")
        wait_until_moving "client$number"
    done
    for pid in "${clients[@]}"; do stop "$pid" TERM; done
    stop "$SERVER"
    logs_no_error ./*.log
    records server 'events("closed") | length == 10 and all(.reason == "goodbye")'

    # The two sides have counted the same operations and bytes.
    counts() { jq -sc '[.[] | select(.type == "summary") | [.read.ops, .write.ops, .read.bytes, .write.bytes]] | transpose | map(add)' "$@"; }
    [[ $(counts server.jsonl) == "$(counts client?.jsonl)" ]]
}

@test "a server that is stopped first says goodbye" {
    server
    client -q "${MIX[@]}" -i 0 -y 100
    wait_until_moving
    stop "$SERVER"
    stop "$CLIENT"
    logs_no_error ./*.log
    records client 'events("closed")[0].reason == "goodbye" and summary.failures == {}'
}

@test "report lines keep stock's format, and the intervals add up to the summary" {
    server -P 0.1
    client -q "${MIX[@]}" -i 0 -P 0.1 -V -w 1
    wait_for_line client.log 'total:[1-9]'
    wait_for_line server.log 'total:[1-9]'
    stop "$CLIENT"
    local half='[0-9.e+-]+ MBs min:[0-9]+\(127\.0\.0\.1:[0-9]+\) max:[0-9]+ total:[0-9]+'
    grep -qE "^\[[0-9]+\.[0-9]{6}\] \[DEMO\] total min:[0-9]+ max:[0-9]+ total:[0-9]+ \| read $half \| write $half \| active:1/1 latency:[0-9.e+]+usec buffers:[0-9]+" client.log
    grep -qE "\[DEMO\] read $half \| write $half \| active: 1/1, buffers:[0-9]+$" server.log
    grep -qE '\[UCX-connection .*\] read [0-9.e+-]+MBs iops: [0-9]+ max-lat: .*us \| write .* \| total ' client.log
    records client '(only("interval") | map(ops) | add) == (summary | ops)'
    records client 'summary | .submitted == ops and .in_flight == 0 and .rss > 0 and .fds > 3'
    records client 'summary.read | .latency.p50_ns <= .latency.p99_ns and .latency.p999_ns <= .latency.max_ns
        and ([.latency.buckets | to_entries[] | select(.key % 2 == 1).value] | add) == .ops'
}

@test "-H stamps lines with the local time" {
    server
    client_exits 0 -H -i 1
    grep -qE '^\[[A-Z][a-z]{2} [A-Z][a-z]{2} [0-9]{2} [0-9:]{8}\] \[DEMO\] total min:1 ' client.log
}

@test "the same seed gives the same operations, whatever the window and the API" {
    server
    operations() {
        client_exits 0 "${MIX[@]}" -i 50 -v "$@" >&2
        grep -oE '(read|write) sn .*' client.log
    }
    first=$(operations -s 5)
    [[ $(wc -l <<<"$first") == 50 ]]
    [[ $(operations -s 5 -w 3 -A --rate 1e6 --arrival poisson) == "$first" ]]
    [[ $(operations -s 6) != "$first" ]]
}

@test "--read-ratio sets the share of reads" {
    server
    client_exits 0 --read-ratio 0.9 -i 1000 -s 1 -d 1
    records client 'summary.read.ops | . > 860 and . < 940'
}

@test "under --rate, operations are not early, and latency counts from the intended start" {
    server
    client_exits 0 --rate 200 -i 61
    records client 'summary.seconds >= 0.3'

    # All are due at once, so the last has waited for most of the run, one at a time as they go.
    client_exits 0 --rate 1e9 -w 1 -i 2000
    records client 'summary.write.latency.sum_ns > 100e9 * (events("closed")[0].t - events("moving")[0].t)'
}

@test "orderly churn reopens connections and loses nothing" {
    server
    client -q "${MIX[@]}" -i 0 --churn 30ms
    wait_for_line server.log '#6 .*due to "goodbye"'
    stop "$CLIENT"
    logs_no_error ./*.log
    records client '(events("closed") | map(select(.reason == "churn")) | length) >= 5 and summary.failures == {}'
}

@test "forced churn cuts operations off, and accounts for each" {
    avoid_tcp_aborts
    server
    for api in '' -A; do
        client -q "${MIX[@]}" -i 0 --churn 30ms --churn-mode forced $api
        wait_for_line client.log '#6 .*Remote id'
        stop "$CLIENT"
        records client 'summary | .abandoned > 0 and .abandoned == (.failures | add) and .submitted == ops + .abandoned'
    done
    stop "$SERVER"
}

@test "IPv6, --listen, -I and -C" {
    ip link add v0 type veth peer v1
    ip address add 2001:db8::1/64 dev v0 nodad
    ip link set v0 up
    ip link set v1 up
    server --listen 2001:db8::1
    ours client "[2001:db8::1]:$PORT" -q "${MIX[@]}" -i 50
    expect_exit "$PID" 0
    stop "$SERVER"
    ip link delete v0

    ip address add 127.0.0.2/8 dev lo
    ip address add 127.0.0.3/8 dev lo
    server --listen 127.0.0.1
    ours client "127.0.0.1:$PORT:2" -I 127.0.0.2 -I 127.0.0.3 -i 0 -C 77
    wait_for_line server.log 'from client 127.0.0.2:'
    wait_for_line server.log 'from client 127.0.0.3:[0-9]+ client_id 77$'
}

@test "--wireup address carries traffic, and reconnects after a restart" {
    avoid_tcp_aborts
    for api in '' -A; do
        server --wireup address
        rm -f client.jsonl
        ours client "127.0.0.1:$PORT:3" -q "${MIX[@]}" -i 0 -y 0.05 --wireup address $api
        CLIENT=$PID
        wait_for_record client.jsonl '.conn == 2 and .event == "moving"'
        kill -KILL "$SERVER"
        expect_exit "$SERVER" 137
        server --wireup address
        wait_until 60 records client 'events("connected") | length == 6'
        stop "$CLIENT"
        stop "$SERVER"
        logs_no_error server.log
    done
}

@test "--wireup address pairs endpoints again after answers that were lost" {
    server --wireup address
    kill -STOP "$SERVER"
    client -q "${MIX[@]}" -i 100 -n 0.5 -y 0 --wireup address
    wait_for_line client.log 'retry 2'
    kill -CONT "$SERVER"
    expect_exit "$CLIENT" 0
}

@test "worker addresses pair up when one server is reached through two of its addresses at once" {
    server -e --wireup address
    client_exits 0 "127.0.0.2:$PORT" "127.0.0.3:$PORT" -e --wireup address -q -i 300 --rate 300 --churn 5ms -y 0.01
    records client '(events("connected") | length) > 3 and events("connect_failed") == []'
}
