#!/usr/bin/env bash
# Runs in a Soft-RoCE guest after `roce-bond active-backup`, and faults that bond without traffic.
# A guest starts programs slowly, so this is one script, and it reads sysfs where it can.
set -euEo pipefail
trap 'echo "line $LINENO of $0 failed" >&2; tail -n 20 log events >&2' ERR
cd "$(mktemp -d)"
export IO_INJECTOR_JOURNAL_DIR=$PWD/journal
unset SSH_CONNECTION

# flap ARGUMENT...: one short fault.
flap() {
    : >events
    io_injector --events events --initial-delay 0 --cycles 1 --downtime 0.2 --uptime 0 \
        --confirm-timeout 5 --restore-timeout 60 "$@" >log 2>&1
}

await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

has() {
    [[ $(<"$1") == *"$2"* ]]
}

# are_up "BOND MEMBER0 MEMBER1": 1 for each that is set up.
are_up() {
    local name flags found=()
    for name in bond0 member0 member1; do
        read -r flags <"/sys/class/net/$name/flags"
        found+=($((flags & 1)))
    done
    [[ ${found[*]} == "$1" ]]
}

# refused TEXT ARGUMENT...
refused() {
    local status=0
    io_injector --check "${@:2}" >log 2>&1 || status=$?
    ((status == 2)) && has log "$1"
}

echo "A member that carries the default route by itself protects the bond"
ip -batch - <<END
link add link member1 name member1.7 up type vlan id 7
address add 198.51.100.1/24 dev member1.7
route add default via 198.51.100.2
END
refused "bond0: its member member1 carries the default route" -i bond0

echo "The members are claimed, and after SIGKILL they and their routes are back"
: >events
io_injector --events events --initial-delay 0 --downtime inf --force -i bond0 >held 2>&1 &
injector=$!
await has events '"state":"confirmed"'
are_up "1 0 0"
refused "member0 is held by another io_injector" -i member0
kill -KILL "$injector"
await has events '"state":"restored"'
are_up "1 1 1"
[[ $(ip route show default) == *member1.7* ]]
ip link delete member1.7

echo "A member that was down stays down, until --reset"
ip link set member1 down
flap -i bond0
has events '"members":["member0"]'
are_up "1 1 0"
io_injector --reset -i bond0 >log 2>&1
are_up "1 1 1"

echo "{member} runs the commands for each member"
flap --kind exec -i bond0 --down "roce-carrier down {member}" --up "roce-carrier up {member}"
has events '"members":["member0","member1"]'

echo "Other commands may cut one member, and the fault lasts until the bond has taken it back"
ip link set bond0 type bond updelay 2000
flap --kind exec -i bond0 --down "roce-carrier down member0" --up "roce-carrier up member0"
has events '"members":["member0"]'
has /sys/class/net/member0/bonding_slave/mii_status up

echo "A member whose command fails does not cost the next its \"up\""
ip link set bond0 type bond updelay 0
# shellcheck disable=SC2016
printf '#!/bin/sh\necho "$1" >>raised; [ "$1" != member0 ]\n' >up
chmod +x up
if io_injector --reset --kind exec -i bond0 --down true --up "./up {member}" --restore-timeout 0.1 \
    >log 2>&1; then false; fi
has log 'the "up" command for member0'
has raised $'member0\nmember1\nmember0\nmember1'
