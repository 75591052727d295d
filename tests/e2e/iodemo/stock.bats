#!/usr/bin/env bats
# io_demo against the stock one, in both roles.
# shellcheck disable=SC2030,SC2031

load ../../lib/demo

# both_roles FLAG...: validated traffic with the same flags on both sides.
both_roles() {
    stock_server -q -d 512:524288 "$@"
    client_exits 0 -q "${MIX[@]}" -i 200 "$@"
    records client 'summary | ops == 200 and .read.ops > 0 and .write.ops > 0 and .failures == {}'
    records client 'events("connected")[0].extended == false'
    logs_no_error client.log
    run ! grep -a corruption server.log
    kill -KILL "$SERVER"

    PORT=$((PORT + 1))
    server -q "$@"
    # Stock's client hangs under -e more often than not, against stock's server too.
    local flags=" $* "
    # shellcheck disable=SC2086
    start client "$STOCK" "127.0.0.1:$PORT" -q "${MIX[@]}" -i 200 ${flags/ -e / }
    expect_exit "$PID" 0
    stop "$SERVER"
    records server 'summary | ops >= 184 and .submitted == 200'
    run ! grep -aE 'ERROR|WARN' server.log
    run ! grep -a corruption client.log
}

@test "tag" { both_roles; }
@test "active messages" { both_roles -A; }
@test "tag, in chunks of an odd size, with long control messages" { both_roles -k 30001 -r 1001; }
@test "tag, registered and event-driven, with bare control messages" { both_roles -z -e -r 21; }
@test "active messages, registered and event-driven" { both_roles -A -z -e -r 100 -k 999; }

@test "payloads of a few bytes, and past the wrap of stock's pattern" {
    for sizes in 1:20 600000:1200000; do
        PORT=$((PORT + 1))
        stock_server -q -d "$sizes"
        client_exits 0 -q -o read,write -d "$sizes" -i 60
        run ! grep -a corruption server.log
        kill -KILL "$SERVER"
    done
}

@test "a server with no flags adopts stock's API, -q and -r" {
    server
    for flags in '-q -r 500' '-q -A' '-r 64'; do
        # shellcheck disable=SC2086
        start client "$STOCK" "127.0.0.1:$PORT" "${MIX[@]}" -i 100 $flags
        expect_exit "$PID" 0
    done
    run ! grep -aE 'ERROR|WARN' server.log
}

@test "a stock server without -q is named, not taken for corruption" {
    stock_server
    client_exits 2 -q -o read
    grep -q 'Give -q to both sides' client.log
}

@test "a stock server with -q gets filled writes from a client without" {
    stock_server -q
    client_exits 0
    grep -q 'WARN: the server .* has -q and this client has not' client.log
    run ! grep -a corruption server.log
}

@test "a stock client without -q is named by a server with -q" {
    server -q
    start client "$STOCK" "127.0.0.1:$PORT" -i 10
    expect_exit "$PID" 0
    grep -q 'WARN: this server has -q and the client .* has not' server.log
}

@test "-A on one side only is named" {
    stock_server
    client_exits 2 -A
    grep -q 'Give -A to both sides or neither' client.log
    kill -KILL "$SERVER"

    PORT=$((PORT + 1))
    stock_server -A
    client_exits 1 -n 1 -c 1
    grep -q 'Give -A to both sides or neither' client.log
}

@test "another -r is named" {
    stock_server -r 300
    client_exits 2 -r 200
    grep -q 'same -r' client.log
    client -r 400 -n 1 -y 0.1
    wait_for_line client.log 'same -r'
}

@test "another -k or -d is named" {
    for flags in '-d 64K' '-d 64K -k 4K'; do
        stock_server -q -d 65536 -k 8192
        # shellcheck disable=SC2086
        client_exits 2 -q -o read $flags
        grep -q "Stock's -k, and its largest -d, must match" client.log
        kill -KILL "$SERVER" || true # it may have aborted, when the client left
        PORT=$((PORT + 1))
    done
    stock_server -d 65536
    client -t 1 -d 128K
    wait_for_line client.log "Stock's -k, and its largest -d, must match"
    kill -KILL "$CLIENT"

    PORT=$((PORT + 1))
    server
    start client "$STOCK" "127.0.0.1:$PORT" -q -d 65536 -k 8192
    wait_for_line server.log "dropping .* Stock's -k"
    stop "$SERVER"
}
