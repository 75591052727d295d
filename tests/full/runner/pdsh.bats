#!/usr/bin/env bats
# io_run through real pdsh and mpirun.

load ../../lib/common
load ../../lib/runner
load ../../lib/launchers

setup_file() {
    is_real_root || return 0
    start_ssh
}

@test "pdsh: a run passes, and awkward words arrive unchanged" {
    passes_with pdsh
}

@test "pdsh: all is undone when io_run is killed" {
    survives_the_runners_death pdsh
}

@test "pdsh: all is undone when the launcher is killed" {
    survives_the_launchers_death pdsh
}

@test "pdsh: all is undone when the link to a host is cut" {
    survives_a_cut_link pdsh
}

@test "mpirun: a run passes, and awkward words arrive unchanged" {
    passes_with mpirun
}

@test "mpirun: all is undone when io_run is killed" {
    survives_the_runners_death mpirun
}

@test "mpirun: all is undone when the launcher is killed" {
    survives_the_launchers_death mpirun
}

@test "mpirun: all is undone when the link to a host is cut" {
    survives_a_cut_link mpirun
}

@test "run_io_demo.sh uses pdsh unless told otherwise" {
    "$ROOT/scripts/run_io_demo.sh" -H n1,n2 -i data0 -d 1 --analyze "$BIN/io_demo" -q -e
    holds verdict.json '.verdict == "pass"'
}
