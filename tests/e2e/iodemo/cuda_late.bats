#!/usr/bin/env bats
# io_demo's asynchronous path, and the plug-in's own code, on the back end that completes late.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154

load ../../lib/common
load ../../lib/cuda

setup() {
    cuda_setup
    export IODEMO_MEMORY_PLUGIN=$LATE LATE_REPORT=1 UCX_TLS=tcp UCX_RNDV_THRESH=8k UCX_MEM_EVENTS=n
    # UCX 1.13's TCP transport can abort when a peer vanishes during one of its own PUTs.
    export UCX_TCP_PUT_ENABLE=n UCX_ZCOPY_THRESH=inf
}

teardown() {
    cuda_teardown
}

# jobs_of ROLE KIND: a count from the back end's report.
jobs_of() {
    sed -nE "s/^late:.* $2 ([0-9]+).*/\1/p" "$1.log"
}

count_of() {
    jq "select(.type == \"summary\") | $1" client.jsonl
}

wait_for_traffic() {
    wait_for_record client.jsonl '.type == "interval" and .read.ops + .write.ops > 0'
}

@test "the plug-in's jobs match the reference" {
    "$BUILD/gpu/kernels"
}

@test "every payload is filled, checked and poisoned once, late and out of order" {
    start_server -m cuda-managed
    exchange 500 -m cuda -d log:1:256K
    stop_server
    (($(jobs_of client fills) == $(count_of .write.ops)))
    (($(jobs_of server checks) == $(count_of .write.ops)))
    (($(jobs_of server fills) == $(count_of .read.ops)))
    (($(jobs_of client checks) == $(count_of .read.ops)))
    for role in client server; do
        (($(jobs_of $role spoils) == 500 && $(jobs_of $role out-of-order) > 0))
    done
}

@test "active messages, chunks, registration, extra buffers, full poison and sleeping" {
    start_server -m cuda -z -b 8 -e
    for flags in -A '-k 1001' '-k 4096 -z' '-A -z -b 40' '--poison full -e' '-w 200 -a 200'; do
        # shellcheck disable=SC2086
        exchange 250 -m cuda -d log:1:64K $flags
    done
    stop_server
}

@test "eager active messages are checked in host memory" {
    start_server -m cuda
    exchange 200 -m cuda -A -d 1:1000
    (($(jobs_of client checks) == 0 && $(jobs_of client fills) > 0))
    plant_in_write 999 1000 -A
}

@test "stock's pattern, in chunks, with stock's io_demo as the server" {
    [[ -x /usr/bin/io_demo ]] || skip "stock io_demo is not installed"
    UCX_CM_REUSEADDR=y /usr/bin/io_demo -q -d 70000 -k 4096 >server.log 2>&1 3>&- &
    server=$!
    exchange 300 -m cuda -d 1:70000 -k 4096 -y 0.05
    has_record client.jsonl '.event == "connected" and .extended == false'
}

@test "a bad byte is found in a write's last chunk, and in a read by rendezvous" {
    start_server -m cuda
    plant_in_write 30002 30003 -k 1001

    server_env=(LATE_PLANT_FILL=9 LATE_PLANT_AT=12345)
    client_env=()
    start_server -m cuda
    start_client -m cuda -q -A -o read -d 30003
    end_of_client 4
    has_record client.jsonl '.type == "corruption" and .op == "read" and .offset == 12345'
    [[ $(cmp -l mismatch.*."$(jq 'select(.type == "start") | .pid' client.jsonl)".* | wc -l) == 1 ]]
}

@test "a bad byte in the last operation of a run is still found" {
    server_env=(LATE_PLANT_FILL=1)
    client_env=(SIMULATED_DELAY_US=20000)
    start_server -m cuda
    start_client -m cuda -q -o read -i 1
    end_of_client 4
}

@test "connections that are closed by force in mid-job raise no alarm" {
    export SIMULATED_DELAY_US=2000
    start_server -m cuda
    for flags in '-k 16K' -A; do
        # shellcheck disable=SC2086
        start_client -m cuda -q -o read,write -d log:1:256K -i 0 -P 0.05 --churn 20ms \
            --churn-mode forced $flags
        wait_for_line client.log '#20 .*Remote id'
        kill -TERM "$client"
        end_of_client 0
        (($(count_of .abandoned) > 0))
    done
    stop_server
}

@test "each side outlives a peer that is killed in mid-job" {
    export SIMULATED_DELAY_US=2000
    for flags in '' -A; do
        start_server -m cuda
        # shellcheck disable=SC2086
        start_client -m cuda -q -o read,write -d log:1:256K -i 0 -P 0.05 -y 0.05 $flags
        wait_for_traffic
        kill -KILL "$server"
        end_of_server 137
        start_server -m cuda -P 0.05
        wait_for_record server.jsonl '.type == "interval" and .read.ops > 0'
        kill -KILL "$client"
        end_of_client 137
        wait_for_record server.jsonl '.event == "failed"'
        # shellcheck disable=SC2086
        exchange 100 -m cuda -d log:1:256K $flags
        stop_server
    done
}

@test "a client that fills the card says so, and a server drops only that client" {
    start_server -m cuda
    for memory in cuda:22 cuda-managed:278; do
        client_env=("SIMULATED_MIB=${memory#*:}")
        start_client -m "${memory%:*}" -q -d 8M -w 4
        end_of_client 1
        grep -q 'out of memory on GPU 0: buffers hold 1. MiB and need 8 more' client.log
    done
    stop_server

    server_env=(SIMULATED_MIB=7)
    client_env=()
    start_server -m cuda
    start_client -q -d 8M -w 1
    wait_for_line server.log 'dropping .*out of memory on GPU 0'
    kill -TERM "$client"
    end_of_client 1
    exchange 50 -d 4096
    stop_server
}

@test "buffers that are still being poisoned are waited for at the memory limit" {
    export SIMULATED_DELAY_US=3000
    start_server -m cuda --max-memory 8M
    exchange 30 -m cuda -d 2M -w 2 --max-memory 6M
    stop_server
}

@test "a device that fails in mid-run ends the process" {
    start_server
    client_env=(SIMULATED_DYING_LAUNCH=20)
    start_client -m cuda -q -o read,write
    end_of_client 1
    grep -q 'the memory device failed: cudaEventQuery() failed on GPU 0.*error 719' client.log
    stop_server
}
