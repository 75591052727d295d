#!/usr/bin/env bats
# What the records say of the process's own buffers, and of its share of the CPU.
# shellcheck disable=SC2016

load ../../lib/demo

@test "resident memory less the buffers is the same for any size, written to or not" {
    local flags
    server
    for flags in '-d 64' '-d 16M -q' '-d 16M'; do
        # shellcheck disable=SC2086
        UCX_RNDV_THRESH=8k client_exits 0 -w 4 -i 8 $flags
        cat client.jsonl >>all.jsonl
    done
    stop "$SERVER"
    records all 'only("summary") | .[1].rss_buffers >= 4 * 16 * 1048576
        and (map(.rss - .rss_buffers) | min > 0 and max - min < 8e6)'
}

@test "two processes on one core wait for it" {
    [[ -e /proc/self/schedstat ]] || skip 'this kernel keeps no account of waiting'
    taskset -pc "$(taskset -pc $BASHPID | grep -oP ': \K\d+')" $BASHPID
    server
    client_exits 0 -i 0 -l 0.5 -P 0.1
    stop "$SERVER"
    records client 'only("interval") | (map(.seconds) | add) as $all | (map(.cpu) | add) as $ran
        | (map(.cpu_wait) | add) as $waited
        | $ran > 0 and $waited > $all / 10 and $ran + $waited < 1.1 * $all and all(.cpu_steal >= 0)'
}
