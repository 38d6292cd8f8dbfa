// A path is no identity: it leads to other files in other mount namespaces, and to a new one after a rename.
import type { BigIntStats } from 'node:fs';

/** One version of one file. Unlike the modification time, the change time cannot be set back. */
export interface FileVersion {
  device: number;
  inode: bigint;
  size: bigint;
  changeTimeNs: bigint;
}

export function versionOf({ dev, ino, size, ctimeNs }: BigIntStats): FileVersion {
  return { device: Number(dev), inode: ino, size, changeTimeNs: ctimeNs };
}

/** Inode numbers are reused, so it also holds a time at which the file existed, in milliseconds. */
export function fileIdOf({ device, inode, changeTimeNs }: FileVersion): string {
  return `${device}-${inode}-${changeTimeNs / 1_000_000n}`;
}

/** A file keeps its id when it is changed. `otherDevice` is a second number that its file system goes by. */
export function hasFileId(stats: BigIntStats, id: string, otherDevice?: number): boolean {
  const [, device, inode, time = ''] = /^(\d+)-(\d+)-(\d+)$/.exec(id) ?? [];
  // A file from a disk image can have a change time from before its birth.
  const existed = stats.birthtimeMs <= BigInt(time) || stats.ctimeMs === BigInt(time);
  return inode === `${stats.ino}` && [`${stats.dev}`, `${otherDevice}`].includes(`${device}`) && existed;
}
