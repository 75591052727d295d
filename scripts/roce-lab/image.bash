# Builds what the guests boot from. It holds the lab's throwaway keys, so each lab has its own.

# What a guest needs to reach the host's files, then what nothing would load on demand.
BOOT_MODULES=(virtio_pci virtio_rng virtio_console virtio_net 9pnet_virtio 9p overlay
    crc32_generic rdma_rxe rdma_ucm)

# Numbers the files, so that their names sort in the order of loading.
image_modules() {
    local kernel=$1 paths path count=100
    paths=$(modprobe -C /dev/null -d "$kernel" -S "$(ls "$kernel/lib/modules")" --show-depends \
        -a "${BOOT_MODULES[@]}" | sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++')
    while read -r path; do
        cp "$path" "image/modules/$((count++))-${path##*/}"
    done <<<"$paths"
}

# The files in which a guest differs from the host.
image_changes() {
    local kernel=$1 to=image/changes
    mkdir -p "$to"/{etc,roce-lab,run/sshd,tmp,usr/lib,usr/local/bin}
    chmod 1777 "$to/tmp"
    ln -s "$kernel/lib/modules" "$to/usr/lib/modules"
    cp "$PARTS/guest.sh" "$to/roce-lab/"
    cp "$PARTS/carrier.sh" "$to/usr/local/bin/roce-carrier"
    cp "$PARTS/bond.sh" "$to/usr/local/bin/roce-bond"
    printf '%s\n' root::0:0::/roce-lab:/bin/sh sshd:*:100:65534::/run/sshd:/bin/false \
        nobody:*:65534:65534::/:/bin/false >"$to/etc/passwd"
    printf '%s\n' '127.0.0.1 localhost' '192.0.2.1 roce1' '192.0.2.2 roce2' >"$to/etc/hosts"
    printf '%s: files\n' passwd group hosts >"$to/etc/nsswitch.conf"
    touch "$to/etc/shadow"

    ssh-keygen -q -t ed25519 -N '' -C '' -f key
    cp key key.pub "$to/roce-lab/"
    echo "* $(<key.pub)" >known_hosts
    cat >"$to/roce-lab/sshd_config" <<END
HostKey /roce-lab/key
AuthorizedKeysFile /roce-lab/key.pub
AuthenticationMethods publickey
StrictModes no
MaxSessions 100
LogLevel FATAL
PrintLastLog no
SetEnv PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
END
}

# image_build KERNEL_FOLDER: writes initramfs, key and known_hosts in the current directory.
image_build() {
    umask 022
    mkdir -p image/modules
    cp "$1/busybox" image/
    cp "$PARTS/init.sh" image/init
    image_modules "$1"
    image_changes "$1"
    (cd image && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
    rm -r image
}
