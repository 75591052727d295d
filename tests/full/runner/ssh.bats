#!/usr/bin/env bats
# io_run through real ssh and clush.

load ../../lib/common
load ../../lib/runner
load ../../lib/launchers

setup_file() {
    is_real_root || return 0
    start_ssh
}

@test "ssh: a run passes, and awkward words arrive unchanged" {
    passes_with ssh
}

@test "ssh: all is undone when io_run is killed" {
    survives_the_runners_death ssh
}

@test "ssh: all is undone when the launcher is killed" {
    survives_the_launchers_death ssh
}

@test "ssh: all is undone when the link to a host is cut" {
    survives_a_cut_link ssh
}

@test "clush: a run passes, and awkward words arrive unchanged" {
    passes_with clush
}

@test "clush: all is undone when io_run is killed" {
    survives_the_runners_death clush
}

@test "clush: all is undone when the launcher is killed" {
    survives_the_launchers_death clush
}

@test "clush: all is undone when the link to a host is cut" {
    survives_a_cut_link clush
}

@test "ssh: the hosts need not see the log directory" {
    hosts_scenario '{launcher: "ssh"}'
    mkdir private
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t tmpfs tmpfs private && "$0" s.json --log-dir private/logs' "$IO_RUN"
    [[ -z $(ls -A private) ]]
}
