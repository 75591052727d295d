#!/usr/bin/env bats
# What io_run and run_io_demo.sh say before anything runs.

load ../../lib/common
load ../../lib/runner

setup() {
    enter_test_folder
}

@test "every shipped scenario is valid, from any directory" {
    run -0 "$IO_RUN" --list
    ((${#lines[@]} >= 5))
    for line in "${lines[@]}"; do
        "$IO_RUN" "${line%% *}" --dry-run --set hosts=a,b --set interfaces=eth2 >plan 2>warnings
        [[ ! -s warnings ]]
        # It validates, and sets a limit. Those of the Soft-RoCE lab have tests of their own.
        [[ $line != roce-* ]] || continue
        [[ $(grep '^  client_' plan | grep -cv -e ' -q ') == 0 ]]
        [[ $(grep '^analyzer: ' plan | grep -cvE -e '--(max-recovery|min-throughput)=') == 0 ]]
    done
    [[ $("$IO_RUN" ci --dry-run --set hosts=a,b | grep -c '^Test . of 7') == 7 && ! -e runs ]]
    run -2 "$IO_RUN" dmeo
    [[ $output == *"the nearest is demo" ]]
}

@test "--dry-run prints the launcher, each process, the faults and the analyzer" {
    run -0 "$IO_RUN" ci --dry-run --set hosts=a,b --test 'tag match on DC with ECE' --azure \
        --set client.ucx_prefix='/opt/my ucx' --set server.memory=cuda --set-string analyzer.allow_list=1.18
    grep "^a: ssh .* a '.*/bin/io_run --agent=5'$" <<<"$output"
    grep '^  server_0: .*UCX_RC_ECE=auto .*io_demo .* -m cuda -p 20000$' <<<"$output"
    grep "^  client_0: .*LD_LIBRARY_PATH='/opt/my ucx/lib:.* '<a/bond0>:20000'$" <<<"$output"
    grep '^  injector: .*io_injector --driven' <<<"$output"
    [[ $(grep -c '^  at .* link bond0 on a for 5 s$' <<<"$output") == 3 ]]
    grep '^analyzer: .*--no-traffic=180s --allow_list=1.18 .*--azure$' <<<"$output"
}

@test "a typo names the file, the key and the nearest valid one" {
    echo '{"client": {"cuont": 2}}' >typo.json
    run -2 "$IO_RUN" typo.json
    [[ $output == 'io_run: typo.json: client: unknown key "cuont"; the nearest valid one is "count"' ]]
    run -2 "$IO_RUN" demo --set duration=soon
    [[ $output == 'io_run: demo with --set: "duration": '* ]]
    run -2 "$IO_RUN" demo --set analyzer.allow_list_dir=/none
    [[ $output == */none* && -z $(ls -A runs) ]]
}

@test "a file from Windows, with keys in any case, is the same scenario" {
    printf '\xef\xbb\xbf{\r\n"Seed": 1, " Client ": {"COUNT": "2"}, "Name": "x"\r\n}\r\n' >saved.json
    [[ $("$IO_RUN" saved.json --dry-run --set client.args=-q) == \
        "$("$IO_RUN" - --dry-run <<<'{"seed": 1, "client": {"count": 2, "args": "-q"}, "name": "x"}')" ]]
}

@test "a hostile name stays text" {
    run -0 "$IO_RUN" demo --dry-run --set name=$'x\n##vso[task.complete]\033[2J'
    [[ $output != *'##vso['* && $output != *$'\033'* && ${lines[0]} == x*task.complete* ]]
}

@test "run_io_demo.sh has the stock defaults, and takes hosts from Slurm" {
    SLURM_JOB_NODELIST='gpu[08-10]' SLURM_TASKS_PER_NODE='4(x2),3' LD_PRELOAD='' \
        "$ROOT/scripts/run_io_demo.sh" --print-scenario --env all $'A=1\n"2"\\' io_demo -d $'1\n' >s.json
    holds s.json '.hosts == "gpu[08-10]" and .tasks_per_node == 4 and .interfaces == "bond0" and
        .duration == "30" and .args == ["-d", "1\n"] and .client.env.A == "1\n\"2\"\\" and
        .server.env.PATH == env.PATH'
    "$IO_RUN" s.json --dry-run | grep '^gpu09: pdsh -b -w gpu09 '
}

@test "run_io_demo.sh names a bad option" {
    for words in '--num-clients two' '--env both A=1' '--env all A' '--frobnicate'; do
        # shellcheck disable=SC2086
        run -2 "$ROOT/scripts/run_io_demo.sh" -H a $words io_demo
        [[ $output == *"${words%% *}"* ]]
    done
    run -2 "$ROOT/scripts/run_io_demo.sh" io_demo
    [[ $output == *-H* ]]
    run -2 "$ROOT/scripts/run_io_demo.sh" -H
    [[ $output == *"-H: needs a value" ]]
}
