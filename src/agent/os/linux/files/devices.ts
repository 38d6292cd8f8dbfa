import { readFileSync } from 'node:fs';

/** As stat gives it, which is not how the kernel keeps it. */
export function deviceNumber(major: number, minor: number): number {
  return (minor >>> 8) * 2 ** 20 + major * 2 ** 8 + (minor & 0xff);
}

/** The device that the sensor sees for a file. On btrfs and overlays, stat gives another. */
export function mountedDeviceOf({ fd }: { fd: number }): number {
  const mount = /^mnt_id:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'latin1'))?.[1];
  const line = new RegExp(`^${mount} \\d+ (\\d+):(\\d+)`, 'm').exec(readFileSync('/proc/self/mountinfo', 'latin1'));
  return deviceNumber(Number(line?.[1]), Number(line?.[2]));
}
