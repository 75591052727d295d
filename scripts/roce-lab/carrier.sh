#!/bin/sh
# A guest's roce-carrier command: the switch port of the lab. It has QEMU cut or restore the link.
# A member of the bond has a port of its own, on the switch that roce-bond makes.
set -eu

case $#,${1-} in
1,down) state=off ;;
1,up) state=on ;;
2,down | 2,up) exec ip -n switch link set "port-$2" "$1" ;;
*)
    echo "usage: roce-carrier down|up [MEMBER]" >&2
    exit 2
    ;;
esac
# The port leads to QEMU's monitor, whose echo must be read. A busy guest is slow to start programs,
# so this starts none.
exec <>/dev/vport0p2 >&0
echo "set_link eth0 $state"
read -r _
