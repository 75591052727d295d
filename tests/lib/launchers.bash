# Real ssh, pdsh, clush, mpirun and Slurm between the namespaces n1 and n2, with throwaway keys.
# Everything is mounted and started inside the test's sandbox, and ends with it.
# shellcheck shell=bash

# on_host HOST COMMAND...: starts a daemon there, under the host's name.
on_host() {
    # shellcheck disable=SC2016
    ip netns exec "$1" unshare --uts sh -c 'hostname "$0" && exec "$@"' "$@" \
        </dev/null >>"$BATS_FILE_TMPDIR/daemons.log" 2>&1 3>&- &
    disown
}

# overlay FILE: replaces it with stdin, in this sandbox only.
overlay() {
    local copy=$BATS_FILE_TMPDIR/${1##*/}
    cat >"$copy"
    mount --bind "$copy" "$1"
}

is_real_root() {
    [[ $(awk '{ print $3; exit }' /proc/self/uid_map) != 1 ]]
}

start_ssh() {
    local dir=$BATS_FILE_TMPDIR host
    hostname head
    make_hosts n1 n2
    overlay /etc/hosts <<<$'127.0.0.1 localhost\n192.0.2.1 head\n192.0.2.11 n1\n192.0.2.12 n2'
    # An empty home keeps this machine's own keys and start-up files out of it.
    mkdir "$dir/home" /run/sshd
    overlay /etc/passwd <<<"root:x:0:0::$dir/home:/bin/sh"$'\n'"$(grep -v '^root:' /etc/passwd)"
    export HOME=$dir/home
    ssh-keygen -q -t ed25519 -N '' -f "$dir/key"
    overlay /etc/ssh/ssh_config <<EOF
IdentityFile $dir/key
IdentityAgent none
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
KexAlgorithms curve25519-sha256
LogLevel ERROR
EOF
    cat >"$dir/sshd_config" <<EOF
HostKey $dir/key
AuthorizedKeysFile $dir/key.pub
UsePAM no
StrictModes no
PidFile none
EOF
    for host in n1 n2; do
        on_host "$host" "$(command -v sshd)" -D -e -f "$dir/sshd_config"
        wait_until 30 ssh -n -o BatchMode=yes "$host" true
    done
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 PDSH_RCMD_TYPE=ssh
    export OMPI_MCA_oob_tcp_if_include=192.0.2.0/24
}

slurm_is_idle() {
    [[ $(sinfo -h -t idle -o %D 2>/dev/null) == 2 ]]
}

start_slurm() {
    local dir=$BATS_FILE_TMPDIR/slurm host
    mkdir "$dir"
    export SLURM_CONF=$dir/slurm.conf
    echo CgroupPlugin=cgroup/v1 >"$dir/cgroup.conf"
    cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=head
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmUser=root
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$dir
SlurmctldPidFile=$dir/controller.pid
SlurmdSpoolDir=$dir/%n
SlurmdPidFile=$dir/%n.pid
NodeName=n[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE
EOF
    slurmctld -D </dev/null >>"$BATS_FILE_TMPDIR/daemons.log" 2>&1 3>&- &
    disown
    for host in n1 n2; do
        mkdir "$dir/$host"
        on_host "$host" slurmd -D -N "$host"
    done
    wait_until 60 slurm_is_idle
}

# The pid of the launcher for a host: the child of io_run's supervisor that names it.
launcher_of() {
    ps -o pid=,args= --ppid "$(supervisor_pid)" | awk -v host="$1" '$0 ~ "[ =]" host " " { print $1 }'
}

# The checks below take the launcher's name.

# Each host is given a word that a shell would mangle, through a wrapper that reports what it got.
passes_with() {
    cat >show <<'EOF'
#!/bin/sh
printf 'got <%s> <%s> on %s\n' "$1" "$AWKWARD" "$(hostname)"
shift
case $* in *--info-json) ;; *) cat "$(dirname "$0")/flood" ;; esac
exec "$@"
EOF
    chmod +x show
    # Lines of awkward bytes, as fast as a pipe takes them.
    seq 300000 | paste -d '' - - - - - - - - - - | tr '0-9' '\000\001\015\033%\\\177\200\377"' >flood
    # shellcheck disable=SC2016
    export WORD='a  b "c" '\''d'\'' $(touch pwned) `e` \f %h {host} é;*'
    hosts_scenario "{launcher: \"$1\", duration: 2, settle: 0.1, env: {AWKWARD: env.WORD},
                     wrapper: [\"$PWD/show\", env.WORD],
                     schedule: {initial_delay: 0, faults: [{downtime: 0.2}]}}"
    "${@:2}" "$IO_RUN" s.json --log-dir logs
    grep -Fx "got <$WORD> <$WORD> on n1" logs/iodemo_n1_server_00.log
    grep -Fx "got <$WORD> <$WORD> on n2" logs/iodemo_n2_client_00.log
    tail -n +2 logs/iodemo_n1_server_00.log | cmp -n "$(stat -c %s flood)" - flood
    holds logs/verdict.json '.verdict == "pass" and .totals.ops > 0 and (.faults | length) == 1'
    [[ ! -e pwned && ! -e $HOME/pwned ]]
    expect_all_undone
}

survives_the_runners_death() {
    start_run_under_fault "{launcher: \"$1\"}"
    # With its supervisor, so that the hosts are on their own.
    kill -KILL "$(supervisor_pid)" "$RUN_PID"
    expect_all_undone
}

survives_the_launchers_death() {
    start_run_under_fault "{launcher: \"$1\"}"
    kill -KILL "$(launcher_of n1)"
    expect_exit "$RUN_PID" 3
    expect_all_undone
    holds logs/run.json '.stopped_early == "rig" and (.problems[0] | test("^lost n1: .*signal 9"))'
}

nothing_runs_on() {
    local pid
    for pid in $(ip netns pids "$1"); do
        [[ $(ps -o comm= -p "$pid") != io_* ]] || has_ended "$pid" || return 1
    done
}

survives_a_cut_link() {
    start_run_under_fault "{launcher: \"$1\"}"
    ip link set n1-mgmt down
    # pdsh's orders come through a file, which this cut spares: io_run has to withdraw them.
    wait_until 8 eval 'link_is n1 up && nothing_runs_on n1'
    expect_exit "$RUN_PID" 3
    holds logs/run.json '.stopped_early == "rig" and (.problems[0] | test("^lost n1: no answer"))'
    # What the host had logged came back before the cut.
    has_record logs/iodemo_n1_server_00.jsonl '.event == "connected"'
    expect_all_undone
}

setup() {
    is_real_root || skip "sshd and slurmd need more than the root of a user namespace"
    enter_test_folder
}

teardown() {
    is_real_root || return 0
    ip link set n1-mgmt up
    ip neighbour flush dev mgmt
    stop_leftover_run
}
