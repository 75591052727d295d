# Kills one side again and again in mid-transfer, and watches what that does to the other.

load ../../lib/demo

LOAD=(-q -o 'read,write' -d 1M:2M -i 0 -y 0.01)

# The newest interval's value of a field.
latest() {
    grep -a '"type":"interval"' "$1.jsonl" | tail -n 1 | jq ".$2"
}

# is_back_to NAME FDS RSS: as many descriptors, and at most 20 MB more memory.
is_back_to() {
    (($(latest "$1" fds) <= $2 && $(latest "$1" rss) <= $3 + 20000000))
}

tell() {
    echo "# $1: RSS $(($2 / 1000000)) MB, then $(($(latest "$1" rss) / 1000000)) MB;" \
        "$(latest "$1" parked) parked; UCX aborted ${ABORTS:-0} times" >&3
}

# kill_a_client FLAG...: once its first operation has completed, with the rest in flight.
kill_a_client() {
    local events pid status=0
    exec {events}< <(exec env "${LIBRARY[@]}" "$BIN/io_demo" "127.0.0.1:$PORT" "${LOAD[@]}" "$@" \
        -c 1 -l 60 --events /dev/fd/4 4>&1 >victim.log 2>&1 3>&-)
    pid=$!
    grep -qm1 '"event":"moving"' <&"$events" || status=1
    kill -KILL "$pid" || true
    exec {events}<&-
    return $status
}

# ucx_aborted NAME PID: it has died of one of the two assertions that UCX 1.13's TCP transport fails
# when a peer vanishes. Any other death is ours, and fails the test.
ucx_aborted() {
    has_ended "$2" && grep -aq 'on UCX 1\.13\.' "$1.log" &&
        grep -aqE "Assertion .(ep->flags & UCT_TCP_EP_FLAG_PUT_TX_WAITING_ACK|comp->count > 0)" "$1.log" &&
        ((++ABORTS))
}

restart_server_if_ucx_aborted() {
    wait_until 10 ucx_aborted server "$SERVER"
    server -P 0.2
}

server_survives() {
    local fds rss i
    server -P 0.2
    wait_for_line server.jsonl '"type":"interval"'
    fds=$(latest server fds) rss=$(latest server rss)
    for ((i = 0; i < ${KILLS:-300}; i++)); do
        until kill_a_client "$@"; do restart_server_if_ucx_aborted; done
    done
    until client_exits 0 "${LOAD[@]}" -i 50 -c 1 "$@"; do restart_server_if_ucx_aborted; done
    wait_until 20 is_back_to server "$fds" "$rss" || { tell server "$rss" && false; }
    tell server "$rss"
    stop "$SERVER"
    records server "(events(\"failed\") | length) >= ${KILLS:-300} - ${ABORTS:-0}"
    records server 'summary | .submitted == ops + (.failures | add) and .in_flight == 0'
    run ! grep -a '\[DEMO\] ERROR' server.log
}

# is_moving_again FLAG...: the client has completed something with the newest server.
is_moving_again() {
    if ucx_aborted client "$CLIENT"; then client "${LOAD[@]}" -P 0.2 "$@"; fi
    grep -aqs '"event":"connected"' server.jsonl &&
        [[ $(grep -aoE '"event":"(failed|connected|moving)"' client.jsonl | tail -n 1) == *moving* ]]
}

client_survives() {
    local fds rss i
    server
    client "${LOAD[@]}" -P 0.2 "$@"
    wait_for_record client.jsonl '.type == "interval" and .read.ops > 16'
    fds=$(latest client fds) rss=$(latest client rss)
    for ((i = 0; i < ${KILLS:-100}; i++)); do
        kill -KILL "$SERVER"
        wait "$SERVER" || true
        rm server.jsonl
        server -c 1
        wait_until 60 is_moving_again "$@"
    done
    wait_for_line client.jsonl '"type":"interval"'
    wait_until 20 is_back_to client "$fds" "$rss" || { tell client "$rss" && false; }
    tell client "$rss"
    stop "$CLIENT"
    records client 'summary | .submitted == ops + (.failures | add) and .in_flight == 0'
    run ! grep -a '\[DEMO\] ERROR' client.log
}

all_have_moved() {
    (($(grep -a '"event":"moving"' client.jsonl | grep -o '"conn":[0-9]*' | sort -u | wc -l) == 4000))
}

many_connections() {
    server
    ours client "127.0.0.1:$PORT:4000" -q -o read,write -i 0 -n 120 -t 120
    CLIENT=$PID
    wait_for_line server.log 'active: 4000/4000' 240
    wait_until 120 all_have_moved
    echo "# RSS: client $(($(latest client rss) / 1000000)) MB, server $(($(latest server rss) / 1000000)) MB" >&3
    (($(latest client rss) <= 64000000 && $(latest server rss) <= 64000000))
    stop "$CLIENT"
    stop "$SERVER"
}
