import { type BigIntStats, lstatSync, mkdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../common/errors.ts';
import { ownHome } from '../install/home.ts';
import { isWithin, nativePath } from '../paths.ts';
import { Refusal } from './faults.ts';

/** Copy-on-write snapshots must lie on the file system that they copy, in a folder of this name. */
export const SNAPSHOT_FOLDER = '.picket-snapshots';

/** Where an action may work. It is plain data, so that it can be handed to a thread or a process. */
export interface Site {
  stateDir: string;
  /** Set for a practice host, which reaches nothing else. */
  scratchFolder?: string;
  minFreeBytes: number;
}

export function isAgentsAlone({ uid, mode }: BigIntStats): boolean {
  return Number(uid) === process.geteuid?.() && (mode & 0o077n) === 0n;
}

/** A user's folder of that name is no store, or it would hide files from every action. */
function isInSnapshotStore(path: string): boolean {
  const names = path.includes(SNAPSHOT_FOLDER) ? path.split('/') : [];
  return names.some((name, depth) => {
    if (name !== SNAPSHOT_FOLDER) return false;
    const stats = attempt(() => lstatSync(nativePath(names.slice(0, depth + 1).join('/')), { bigint: true }));
    return !stats || isAgentsAlone(stats);
  });
}

export function isReachable({ stateDir, scratchFolder }: Site, path: string): boolean {
  if (isInSnapshotStore(path)) return false;
  return scratchFolder ? isWithin(path, [scratchFolder]) : !isWithin(path, [stateDir, ...ownHome]);
}

export function requireReachable(site: Site, path: string): void {
  if (isReachable(site, path)) return;
  throw new Refusal(
    site.scratchFolder ? `a practice host reaches only ${site.scratchFolder}` : "those are the agent's own files",
  );
}

export function ownFolder(
  { stateDir }: Site,
  name: 'quarantine' | 'snapshots' | 'artifacts' | 'scan' | 'reserve',
): string {
  const folder = join(stateDir, name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** The last of a disk's space is the host's. */
export function hasRoom({ minFreeBytes }: Site, folder: string, bytes: number): boolean {
  const { bavail, bsize } = statfsSync(folder);
  return bavail > 0 && bavail * bsize - bytes >= minFreeBytes;
}

export function requireRoom(site: Site, folder: string, bytes: number): void {
  if (!hasRoom(site, folder, bytes)) throw new Error('the disk is full, or would be');
}
