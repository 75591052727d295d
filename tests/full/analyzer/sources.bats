#!/usr/bin/env bats
# Patterns come from what real libraries print: here, UCX releases from conda-forge.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/messages

@test "every example is in each release that is said to print it, and each release has been seen" {
    local version prefix options=()
    for version in 1.14 1.18 1.20 1.22.0; do
        prefix=$(INSTALL_DEPS=0 "$ROOT/scripts/ucx-prefix.sh" $version) ||
            skip "UCX $version is not installed"
        options+=(--ucx "$prefix")
    done
    run -0 check_shipped_sources "${options[@]}"
    [[ $output == 'not installed: '* && ! $output =~ since|until|libuc[a-z_]*(,|$) ]]
}
