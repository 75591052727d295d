#!/usr/bin/env bats
# The expanded steps of stress.yml, with real traffic and faults between namespaces.
# shellcheck disable=SC2016 # Azure's macros look like the shell's.

load ../../lib/common
load ../../lib/runner
load ../../lib/azure

LOGS=artifacts/__default_stress_subtest_1

setup_file() {
    make_hosts n1 n2
}

setup() {
    enter_agent_folder
}

teardown() {
    leave_agent_folder
}

# Writes the environment of each io_demo to spied/TEST-HOST-PID.
make_spy() {
    mkdir spied
    cat >spy <<EOF
#!/bin/sh
case \$* in *--info-json) ;; *) env >"$PWD/spied/\$SPY-\$(ip netns identify)-\$\$" ;; esac
exec "\$@"
EOF
    chmod +x spy
    export SPY_WRAPPER="wrapper=[\"$PWD/spy\"]"
}

# all_had TEST-HOST NAME=VALUE
all_had() {
    local file
    for file in "spied/$1"-*; do
        grep -qxF "$2" "$file" || { echo "$file lacks $2" && return 1; }
    done
}

# The faults of a test, as [{target, delay, downtime}] in seconds from the clients' start.
planned_faults() {
    jq -s --slurpfile run "$1/run.json" 'map(select(.state == "restored")
        | {target, kind, applied: (.applied - $run[0].started),
           downtime: (.planned_end - .planned_start), restored: (.restored - $run[0].started)})' \
        "$1/faults_n1.jsonl" >faults.json
}

@test "every parameter and key reaches its process" {
    make_spy
    # A veth has no RC, and UCX would say so of UCX_RC_ECE.
    export UCX_WARN_UNUSED_ENV_VARS=n UCX_LOG_LEVEL=warn
    stress '{duration: 4, initial_delay: 0.7, cycles: 2, downtime: 0.25, uptime: 0.6, ece: 48,
             ucx_prefix: env.UCX, overrides: env.SPY_WRAPPER, tests: {
        "tag match on CX6/RC": quick({test_name: "first", interface: "$(ports)", tls: "tcp,self",
            extra_run_args: "--env all SPY=one --env client UCX_IB_NUM_PATHS=1
                             --env server \"TEXT=a b\" --port-num 21000"}),
        "AM, own ECE": quick({test_name: "second", args: (env.LIGHT + " -A"), ece: "auto",
            initial_delay: 1.2, extra_run_args: "--env all SPY=two"})}}'
    expect_job succeeded stress_subtest --variable 'ports=data0 mgmt0'
    everything_is_published

    for host in n1 n2; do
        all_had "one-$host" UCX_RC_ECE=48
        all_had "two-$host" UCX_RC_ECE=auto
        all_had "one-$host" UCX_TLS=tcp,self
        all_had "two-$host" UCX_TLS=tcp
        all_had "one-$host" UCX_NET_DEVICES=data0,mgmt0
        all_had "one-$host" UCX_RNDV_THRESH=4k
    done
    # That name is the one that UCX reads for both transports.
    [[ $(env "$(grep -h ^UCX_RC_ECE= spied/one-n2-* | uniq)" "$UCX/bin/ucx_info" -c |
        grep -cE '^UCX_[RD]C_MLX5_ECE=48$') == 2 ]]
    all_had one-n1 'TEXT=a b'
    all_had one-n2 UCX_IB_NUM_PATHS=1
    run ! grep -q ^UCX_IB_NUM_PATHS spied/one-n1-* spied/two-*

    holds "$LOGS/01-first/run.json" '.name == "tag match on CX6/RC" and .duration == 4
        and ([.processes[] | .role + "@" + .host] | sort)
            == ["client@n2", "client@n2", "injector@n1", "server@n1", "server@n1"]
        and all(.processes[] | select(.role == "client").argv | join(" ");
                contains("-d 512:524288 -P 2 -o read,write -i 0 -w 16 -t 60 " + env.LIGHT)
                and contains("-I 198.51.100.12 -I 192.0.2.12 198.51.100.11:21000"))'
    has_record "$LOGS/01-first/iodemo_n2_client_01.jsonl" \
        '.api == "tag" and .validate and (.ucx_path | startswith(env.UCX))'
    has_record "$LOGS/02-second/iodemo_n2_client_00.jsonl" '.type == "start" and .api == "am"'

    planned_faults "$LOGS/01-first"
    holds faults.json '(map(.target) | sort) == ["data0", "data0", "mgmt0", "mgmt0"]
        and all(.kind == "link" and (.downtime - 0.25 | fabs) < 0.001 and .applied >= 0.7)
        and .[2].applied - .[0].restored >= 0.55'
    planned_faults "$LOGS/02-second"
    holds faults.json 'length == 2 and .[0].applied >= 1.2'
    holds "$LOGS/verdict.json" '.tests[0].started + 4 <= .tests[1].started'
    [[ $(grep -c 'The time limit is 904 s' out) == 2 ]]
}

@test "a site's commands flap the switch port, which is restored before and after" {
    make_switch_command
    ip link set n1-data down
    stress '{port_down: env.PORT_DOWN, port_up: env.PORT_UP}'
    expect_job succeeded
    [[ $(<switch.log) == $'n1 data0 up\nn1 data0 down\nn1 data0 up\nn1 data0 up' ]]
    holds "$LOGS/01-quick/verdict.json" '[.faults[].kind] == ["exec"]'
}

@test "without interference nothing is flapped or excused, and a port left down is raised" {
    ip -n n1 link set data0 down
    stress '{interference: "No", duration: 1, initial_delay: 20}'
    expect_job succeeded stress_subtest --variable System.PullRequest.TargetBranch=main
    holds "$LOGS/01-quick/verdict.json" \
        '(.faults | length) == 0 and (.analyzer_command | index("--no-allow-list"))'
}

@test "a pull request gets its target's allow-list, however the server spells it" {
    stress '{duration: 1}'
    for branch in refs/heads/v1.15.x v1.16.x; do
        rm -rf "$LOGS"
        expect_job succeeded stress_subtest --variable "System.PullRequest.TargetBranch=$branch"
        LIST=${branch##*/}.json holds "$LOGS/01-quick/verdict.json" \
            'any(.allow_list.files[]; endswith(env.LIST))'
    done
}

@test "a hostile test name and branch name stay text" {
    export HOSTILE='"; touch pwned; $(touch pwned) `touch pwned` '\''../x %0A <b>&'
    HOSTILE+=$' ##vso[task.setvariable variable=pwned]1\n##vso[task.complete result=Succeeded]'
    branch='refs/heads/$(touch${IFS}pwned);`id`"'\''##vso[task.complete]%0A,v1.15.x'
    stress '{duration: 1, tests: {(env.HOSTILE): quick({test_name: env.HOSTILE}),
             ("-n " + env.HOSTILE): quick({extra_run_args: "--\u0023#vso[task.complete]"}),
             ("fails " + env.HOSTILE): quick({overrides: (quick({}).overrides +
                 "\nclient.env.LD_PRELOAD=\(env.BUILD)/tests/ucp_shim.so\nclient.env.SHIM_BUG=crash")})}}'
    expect_job failed stress_subtest --variable "System.PullRequest.TargetBranch=$branch"
    holds job.json '[.steps[] | select(.name | endswith(env.HOSTILE)).exit] == [0, 2, 1]
        and all(.commands[]; .command == "task.logissue" or .command == "task.uploadsummary"
                or (.command == "task.setvariable" and (.variable | startswith("iodemo_"))))'
    [[ -z $(find "$BATS_TEST_TMPDIR" -name 'pwned*') ]]
    BRANCH=${branch#refs/heads/} holds "$LOGS/verdict.json" '.tests[0]
        | .name == env.HOSTILE and (.directory | test("^(\\./)?01-[-A-Za-z0-9_.]+$"))
          and (.analyzer_command | index("--allow_list=" + (env.BRANCH | sub(","; "_"))))
          and all(.allow_list.files[]; endswith("default.json"))'
}

@test "an inconclusive test is not green, and neither stops the next nor goes unpublished" {
    # A command that does nothing leaves the link up.
    stress '{tests: {
        unflapped: quick({overrides: (quick({}).overrides + "\nschedule.faults[0]=" + ({kind: "exec",
            down: ["true"], up: ["true"], downtime: 0.2, confirm_timeout: 0.2} | tojson))}),
        next: quick({})}, duration: 1}'
    expect_job failed
    step_is unflapped '.exit == 3'
    step_is next '.result == "succeeded"'
    was_annotated error '^unflapped: inconclusive'
    everything_is_published
    holds job.json 'any(.tests[]; .failed)'
}

@test "UCX comes from an artifact, as a tree or an archive, of this pipeline or another" {
    mkdir -p install/lib artifacts/ucx/packed
    cp -a "$UCX"/lib/libuc[mpst].so* install/lib
    tar -cf artifacts/ucx/packed/ucx.tar install
    mkdir artifacts/tree
    cp -r install artifacts/tree
    for source in '{ucx_artifact: "tree"}' '{ucx_artifact: "packed", ucx_pipeline: "ucx"}'; do
        rm -rf "$LOGS"
        stress "{duration: 1} + $source"
        expect_job succeeded
        has_record "$LOGS/01-quick/iodemo_n1_server_00.jsonl" \
            '.ucx_version == "1.22.0" and (.ucx_path | test("/work/(tree|ucx/packed)/install/"))'
    done
}
