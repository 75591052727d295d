#!/usr/bin/env bats
# A scenario's "args": what the servers get of them, and what is said of them before a run.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
}

@test "flags that both sides must have reach the server" {
    scenario '{duration: 1, extra_args: "--wireup address --pois=full --rate 500"}'
    "$IO_RUN" s.json --log-dir logs
    has_record logs/iodemo_node1_server_00.jsonl \
        '.argv // [] | index(["--wireup", "address", "--pois=full"])'
}

@test "a stock server is spared our own flags" {
    scenario '{duration: 1, args: "-q -P 0.2 --poison full", server: {program: env.STOCK, args: []}}'
    "$IO_RUN" s.json --log-dir logs
}

@test "a flag that io_demo refuses is a bad scenario, not a failed run" {
    scenario '{client: {args: "-w -1"}}'
    run -2 "$IO_RUN" s.json --log-dir logs
    [[ $output == *"node2: the client's io_demo"*"-w"* && ! -e logs/verdict.json ]]
}

@test "--check tries the arguments of both roles" {
    scenario
    run -2 "$IO_RUN" s.json --check --set server.args=--frobnicate --set 'client.args=-k 1 -d 1G'
    [[ $output == *"node1: the server's io_demo"*--frobnicate*"node2: the client's io_demo"*-k* ]]
    run -2 "$IO_RUN" s.json --check --set 'extra_args=--poison'
    [[ $output == *"node1: the server's io_demo"* ]]
}

@test "--check tries the arguments of a stock io_demo" {
    scenario '{args: "-q", program: env.STOCK, server: {args: []}}'
    "$IO_RUN" s.json --check
    run -2 "$IO_RUN" s.json --check --set 'args=-o erase' --set server.args=-Q
    [[ $output == *node1:*"invalid option -- 'Q'"*node2:*"invalid operation name 'erase'"* ]]
    run -2 "$IO_RUN" s.json --check --set 'args=--rate 5'
    [[ $output == *"node2: the client is a stock io_demo, which has no --rate"* ]]
}

@test "a corrupt step that nothing would notice gets a warning" {
    scenario '{args: "-d 9", duration: 60, schedule: {initial_delay: 0, faults: [{kind: "corrupt"}]}}'
    run -0 "$IO_RUN" s.json --dry-run
    [[ $output == *"faults[0] corrupts data that nothing checks"* ]]
    for setting in args=-eq client.args=--valid; do
        run -0 "$IO_RUN" s.json --dry-run --set "$setting"
        [[ $output != *warning* ]]
    done
}
