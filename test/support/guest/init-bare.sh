#!/bin/busybox sh
# shellcheck shell=dash
# The first process of a bare guest. If a step fails, the kernel panics, which ends the wait for the boot.
set -e
export PATH=/usr/local/bin:/usr/bin:/bin
/bin/busybox mkdir -p /proc /sys /dev /run /tmp /root /home /usr/local/bin
/bin/busybox --install -s /usr/local/bin
ln -sf busybox /bin/sh
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -p /dev/shm
for folder in /run /tmp /dev/shm; do mount -t tmpfs tmpfs $folder; done
depmod
# Some kernels have them built in.
for module in virtio_pci virtio_console virtio_net virtio_rng; do modprobe $module || true; done
echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
hostname "${guest:?}"
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
/usr/local/sbin/guest-control &
while true; do setsid cttyhack sh || sleep 1; done
