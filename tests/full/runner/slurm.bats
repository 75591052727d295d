#!/usr/bin/env bats
# io_run through real Slurm.

load ../../lib/common
load ../../lib/runner
load ../../lib/launchers

setup_file() {
    is_real_root || return 0
    start_ssh
    start_slurm
}

@test "srun: a run passes, and awkward words arrive unchanged" {
    passes_with srun
}

@test "srun: all is undone when io_run is killed" {
    survives_the_runners_death srun
}

@test "srun: all is undone when the launcher is killed" {
    survives_the_launchers_death srun
}

@test "srun: all is undone when it is killed together with io_run" {
    start_run_under_fault '{launcher: "srun"}'
    kill -KILL "$(launcher_of n1)" "$(launcher_of n2)" "$RUN_PID"
    expect_all_undone
    grep 'no fault is left on n1' out
}

@test "srun: all is undone when the link to a host is cut" {
    survives_a_cut_link srun
}

@test "srun: hosts default from the allocation" {
    scenario '{launcher: "srun", interfaces: "data0"}'
    salloc --nodes=2 "$IO_RUN" s.json --log-dir logs
    holds logs/run.json '[.hosts[].name] == ["n1", "n2"]'
}
