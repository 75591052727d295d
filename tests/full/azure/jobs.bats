#!/usr/bin/env bats
# The jobs of the entry pipeline, and of the wire-compatibility and build templates.
# shellcheck disable=SC2016 # The stand-ins expand these.

load ../../lib/common
load ../../lib/runner
load ../../lib/azure

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_agent_folder
    export INSTALL_DEPS=0
    # A checkout in which nothing is installed, and no setting of this machine's kernel is changed.
    mkdir -p source/scripts
    cp "$ROOT"/scripts/azure-*.sh source/scripts
    stand_in sudo
    stand_in deps.sh
    cp stand-ins/deps.sh source/scripts
}

teardown() {
    leave_agent_folder
}

# What each client of a job would run, one line for each test.
client_lines() {
    grep -h '^  client_0: ' artifacts/*_"$1"_1/*/commands.txt
}

@test "the hosted stage passes in namespaces" {
    expand templates/main.yml
    mv artifacts/drop_7 artifacts/drop_hosted_7
    # A pipeline's variable outranks a step's env.
    expect_job succeeded stress_namespaces --source source --variable iodemo_duration=3 \
        --variable iodemo_initial_delay=0 --variable iodemo_downtime=0.3
    everything_is_published artifacts/Namespaces_stress_namespaces_1
    holds artifacts/Namespaces_stress_namespaces_1/verdict.json \
        '.tests | length == 2 and all(.totals.ops > 0 and (.faults | length) == 1)'
    grep -q apparmor_restrict_unprivileged_userns=0 sudo.log
}

@test "the lab's stages plan the stock matrix and the soak, and are red without RDMA" {
    expand templates/main.yml soak=true "site={launcher: '$NETNS_LAUNCHER'}"
    for job in interference quiet soak; do
        expect_job failed "stress_$job" --variable roce_interfaces=data0
    done
    pattern='s/.*UCX_TLS=([a-z_]+) UCX_RC_ECE=([a-z0-9]+) .* -t 60 (.*)-I .*/\1 \2 \3/p'
    diff <(for job in interference quiet soak; do client_lines "$job"; done |
        sed -En "$pattern" | sed 's/ $//') - <<'EOF'
rc_x 0
rc_x 0 -A
dc_x 0
dc_x 0 -A -q
dc_x auto
dc_x 0 -A -z
rc_x 0 -A
rc_x 0 -q
EOF
    [[ $(client_lines interference | grep -c ' -q -d 512:524288 ') == 5 ]]
    lab=artifacts/Lab_stress
    grep -q '^tag match on RC: 600 s' "$lab"_interference_1/01-*/commands.txt
    grep -q 'at 20.000 s: link data0 on n1 for 5 s' "$lab"_interference_1/01-*/commands.txt
    paths=$lab'_quiet_1/02-am_rc_paths/commands.txt'
    grep -q '^unequal paths on RC: 120 s' "$paths"
    grep -q 'client_0: .*UCX_IB_NUM_PATHS=1' "$paths"
    grep -q 'server_0: .*UCX_IB_NUM_PATHS=2' "$paths"
    run ! grep -q io_injector.--driven "$paths"
    grep -Fx 'The time limit is 29700 s.' out
}

@test "the GPU stage asks srun for a GPU on each host, and is red without one" {
    stand_in srun 'host=${3#--nodelist=}; shift 5; exec ip netns exec "$host" "$@"'
    export CUDA_VISIBLE_DEVICES=
    expand templates/main.yml gpu=true "site={hosts: other, launcher: ssh, overtime: 77}"
    expect_job failed stress_gpu --variable gpu_hosts=n1,n2 --variable gpu_interfaces=data0
    grep -q -- '--nodelist=n1 --gres=gpu:1' srun.log
    grep -q -- '--nodelist=n2 --gres=gpu:1' srun.log
    grep -Fx 'The time limit is 197 s.' out
    # Both roles use the memory and the transports of the shipped scenario.
    pattern='UCX_TLS=[a-z_,]+| -m [a-z-]+| -[Az]\b'
    diff <(cat artifacts/GPU_*/*/commands.txt | grep -E '^  (server|client)_0' |
        grep -oE "$pattern" | sort) \
        <("$BIN/io_run" gpu-srun --dry-run --set hosts=n1,n2 | grep -E '^  (server|client)_0' |
            grep -oE "$pattern" | sort)
    [[ $(client_lines gpu | grep -c ' -m cuda') == 4 ]]
}

@test "the wire-compatibility job runs each target, and publishes one table and JUnit" {
    # The other tests' settings would hide the known break between these two releases.
    unset "${!UCX_@}"
    use_template wire-compat.yml "$(jq -n '{name: "old", ucx_prefix: env.UCX,
        args: "--cells \"old-*-am-net-sockaddr\"",
        ucx_targets: {"1.18 / newest": {ucx_tag: "v1.18.x"}, itself: {ucx_tag: env.UCX}}}')"
    # With 1.18 the one cell is known to fail, which proves nothing.
    expect_job failed wire_compat_old
    step_is '1.18 / newest' '.exit == 3'
    step_is itself '.result == "succeeded"'
    holds job.json '([.tests[] | select(.failed).name | endswith("any-cell-works")] == [true])
        and ([.tests[] | select(.name | endswith("-am-net-sockaddr"))] | length) == 2
        and ([.commands[] | .content // empty] | length == 1 and (.[0] | test("1\\.18\\.")))'
    logs=artifacts/__default_wire_compat_old_1/01-v1.18.x
    grep -E '^1\.18\..* old-server-am-net-sockaddr +known' out
    grep -rq 'UCX library path: .*/1\.18/' "$logs"
    grep -rq "UCX library path: $UCX/" "$logs"
}

@test "a target that cannot run fails the wire-compatibility job, and stays text" {
    use_template wire-compat.yml "$(jq -n '{ucx_prefix: env.UCX, args: "--cells old-server-am-net-sockaddr",
        ucx_targets: {bad: {ucx_tag: "`touch pwned` ##vso[task.complete]"}, none: {tag: "v1.18.x"},
                      good: {ucx_tag: env.UCX}}}')"
    expect_job failed wire_compat_subtest
    step_is bad '.exit == 2'
    step_is good '.result == "succeeded"'
    was_annotated error 'ucx_tag is missing'
    was_annotated error 'no result for: 01-'
    holds job.json 'all(.commands[]; .command != "task.complete") and (.tests | length > 0)'
    [[ ! -e work/s/pwned ]]
}

@test "the build job runs test and distcheck for each compiler, with and without CUDA" {
    stand_in make
    use_template build.yml '{}'
    for leg in $(jq -r '.stages[0].jobs[1].strategy.matrix | keys_unsorted[]' expanded.json); do
        expect_job succeeded build_check --leg "$leg" --source source
        step_is 'Publish the logs' '.result == "skipped"'
    done
    diff make.log <(printf '%s\n' 'CC='{gcc,clang}' CUDA='{0,1}' '{test,distcheck} \
        'CC=gcc CUDA=0 test-cross')
}

@test "a failed build keeps its logs, and what it prints stays text" {
    stand_in make 'mkdir -p build/test-logs; echo "not ok 1" >build/test-logs/a.tap
                   echo "##vso[task.complete result=Succeeded]"; exit 2'
    use_template build.yml '{"pool": "builders"}'
    BUILD='' expect_job failed build_check --leg clang --source source
    holds job.json '.commands == []'
    grep -q 'not ok' artifacts/build_check_*/build/test-logs/a.tap
    grep -q task.complete artifacts/build_check_*/make.log
    [[ ! -e sudo.log ]]
}

@test "the drop job publishes the installed tree under the name that the tests download" {
    stand_in make 'for word; do [[ $word != DESTDIR=* ]] || mkdir -p "${word#*=}/iodemo/bin"; done'
    rm -r artifacts/drop_7
    use_template drop.yml '{"name": "pack", "cuda": 0}'
    expect_job succeeded pack --source source
    grep -qE '^CUDA=0 install DESTDIR=.* PREFIX=/iodemo$' make.log
    tar -tf artifacts/drop_7/iodemo.tar | grep -x iodemo/bin/
}
