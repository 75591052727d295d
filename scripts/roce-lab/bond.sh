#!/bin/sh
# A guest's roce-bond command. It moves the address and rxe0 to bond0, or with "off" back to eth0.
# The bond's members are wired to a switch in a network namespace, and eth0 becomes its uplink.
set -eu

number=$(uname -n | tr -dc 0-9)

# The two bonds' addresses end alike, which makes balance-xor choose member0 in both directions.
plug_in() {
    ip netns add switch
    ip -batch - <<END
link set eth0 netns switch
link add bond0 address 52:54:00:00:0$number:00 mtu 4200 type bond mode $1 miimon 50
link add member0 type veth peer name port-member0 mtu 4200 netns switch
link add member1 type veth peer name port-member1 mtu 4200 netns switch
link set member0 master bond0
link set member1 master bond0
link set bond0 up
address add 192.0.2.$number/24 dev bond0
END
    # A switch must group the ports of a bond that uses them all, and no others.
    group=switch0
    if [ "$1" = balance-xor ]; then
        group=group0
        ip -n switch link add group0 mtu 4200 type bond mode "$1" miimon 50
    else
        ip link set bond0 type bond primary member0
    fi
    ip -n switch -batch - <<END
link add switch0 up type bridge
link set eth0 master switch0 up
link set port-member0 master $group
link set port-member1 master $group
link set port-member0 up
link set port-member1 up
END
    [ $group = switch0 ] || ip -n switch link set $group master switch0 up
}

unplug() {
    ip -n switch link set eth0 netns 1
    ip -batch - <<END
link delete bond0
link delete member0
link delete member1
link set eth0 up
address add 192.0.2.$number/24 dev eth0
END
    ip netns delete switch
}

case $#,${1-} in
1,balance-xor | 1,active-backup) interface=bond0 ;;
1,off) interface=eth0 ;;
*)
    echo "usage: roce-bond balance-xor|active-backup|off" >&2
    exit 2
    ;;
esac
mode=off
[ ! -e /sys/class/net/bond0 ] || read -r mode _ </sys/class/net/bond0/bonding/mode
[ "$mode" != "$1" ] || exit 0
rdma link delete rxe0
[ "$mode" = off ] || unplug
[ "$1" = off ] || plug_in "$1"
rdma link add rxe0 type rxe netdev $interface
