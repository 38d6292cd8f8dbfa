#!/bin/sh
# Runs in a guest. Reads one script a line from a serial port, which still answers while the guest is isolated.
# Each script runs in a subshell, as if typed, so it is on no command line for rules to match.
until set -- /dev/vport*p1 && [ -e "$1" ]; do sleep 1; done
exec 3<>"$1"
export HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive
mkdir -p /run/control
cd /root || exit
printf '@@ready@@' >&3
while read -r line <&3; do
  script=$(printf %b "$line")
  # New files each time, since a program left in the background still writes to the old ones.
  rm -f /run/control/out /run/control/err
  (eval "$script") </dev/null >/run/control/out 2>/run/control/err 3>&-
  code=$?
  { cat /run/control/out; printf '@@stderr@@'; cat /run/control/err; printf '@@code %s@@' "$code"; } >&3
done
