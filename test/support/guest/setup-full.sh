#!/bin/sh
# Runs inside a new full image. The arguments are packages to download, so that apt-get works without a network.
set -eu
cat >/etc/systemd/system/guest-control.service <<END
[Service]
Type=idle
ExecStart=/usr/local/sbin/guest-control
KillMode=process

[Install]
WantedBy=multi-user.target
END
mkdir /etc/systemd/system/serial-getty@.service.d
cat >/etc/systemd/system/serial-getty@.service.d/autologin.conf <<END
[Service]
ExecStart=
ExecStart=-/sbin/agetty --autologin root --noclear %I xterm
END
systemctl enable guest-control.service
# Timers would start in the middle of a test, and the rest only slow each boot.
systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer fstrim.timer e2scrub_reap.service \
  podman.service podman-auto-update.service podman-restart.service podman-clean-transient.service
# Emulation under load can take longer than systemd likes to wait.
printf 'DefaultTimeoutStartSec=900\nDefaultDeviceTimeoutSec=900\n' >>/etc/systemd/system.conf

echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab
printf 'auto lo\niface lo inet loopback\nallow-hotplug eth0\niface eth0 inet dhcp\n' >/etc/network/interfaces
echo '127.0.0.1 localhost' >/etc/hosts
useradd --create-home --shell /bin/bash ann

# Upgrading these starts thousands of programs, which takes an emulator a quarter of an hour.
apt-mark hold ca-certificates linux-image-cloud-amd64
sed -i s/^update_initramfs=.*/update_initramfs=no/ /etc/initramfs-tools/update-initramfs.conf
apt-get clean
apt-get update -qq
apt-get install -qq --yes --download-only --reinstall "$@"
apt-get upgrade -qq --yes --download-only
rm -f /etc/hostname /etc/resolv.conf
