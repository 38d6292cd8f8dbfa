// Disk space that only a quarantine may use, so that filling the disk does not keep a file in its place.
import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync, statfsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt } from '../../common/errors.ts';
import { fileCalls } from '../files/calls.ts';
import { ownFolder, type Site } from './site.ts';

const MOST_BYTES = 16 * 1024 * 1024;
const SHARE_OF_DISK = 1 / 64;
// It is many files, because btrfs frees nothing when one is cut short.
const PIECE_BYTES = 256 * 1024;
// XFS makes no file unless far more is free than it will use.
const HEADROOM_BYTES = 1024 * 1024;

/** It does nothing while the disk is short of space. */
export async function fillReserve(site: Site): Promise<void> {
  const { blocks, bavail, bsize } = statfsSync(site.stateDir);
  const wanted = Math.min(MOST_BYTES, blocks * bsize * SHARE_OF_DISK);
  if (bavail * bsize < 4 * wanted) return;
  const folder = ownFolder(site, 'reserve');
  // Zeros would take no space on a file system that compresses.
  const content = randomBytes(PIECE_BYTES);
  for (let number = 1; number * PIECE_BYTES <= wanted; number += 1) {
    const piece = join(folder, String(number));
    if (statSync(piece, { throwIfNoEntry: false })?.size !== PIECE_BYTES)
      await writeFile(piece, content, { mode: 0o600 });
  }
}

/** Frees the space for a file of that size and its record. False if the reserve is too small. */
export function drawOnReserve({ stateDir }: Site, bytes: number): boolean {
  const folder = join(stateDir, 'reserve');
  const pieces = attempt(() => readdirSync(folder)) ?? [];
  if (bytes >= pieces.length * PIECE_BYTES) return false;
  const { bavail, bsize } = statfsSync(stateDir);
  const needed = bytes + Math.max(0, HEADROOM_BYTES - bavail * bsize);
  for (const piece of pieces.slice(0, 1 + needed / PIECE_BYTES)) rmSync(join(folder, piece));
  // Some file systems hand the blocks out again only once the removal is on disk.
  fileCalls.syncFileSystem?.(stateDir);
  return true;
}
