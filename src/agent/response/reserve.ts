// Disk space that only a quarantine may use, so that filling the disk does not keep a file in its place.
import { randomBytes } from 'node:crypto';
import { fsyncSync, ftruncateSync, openSync, statfsSync, statSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { held } from '../files/open-file.ts';
import type { Site } from './site.ts';

export const RESERVE_FILE = 'reserve';
const MOST_BYTES = 16 * 1024 * 1024;
const SHARE_OF_DISK = 1 / 64;
const CHUNK_BYTES = 64 * 1024;
const RECORD_BYTES = 16 * 1024;
// XFS makes no file unless far more is free than it will use.
const HEADROOM_BYTES = 1024 * 1024;

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** It does nothing while the disk is short of space. */
export async function fillReserve({ stateDir }: Site): Promise<void> {
  const file = join(stateDir, RESERVE_FILE);
  const { blocks, bavail, bsize } = statfsSync(stateDir);
  const wanted = Math.min(MOST_BYTES, blocks * bsize * SHARE_OF_DISK);
  if (bavail * bsize < 4 * wanted) return;
  // Zeros would take no space on a file system that compresses.
  const chunk = randomBytes(CHUNK_BYTES);
  while (sizeOf(file) + CHUNK_BYTES <= wanted) await appendFile(file, chunk, { mode: 0o600 });
}

/** Frees the space for a file of that size and its record. False if the reserve is too small. */
export function drawOnReserve({ stateDir }: Site, bytes: number): boolean {
  const file = join(stateDir, RESERVE_FILE);
  const { bavail, bsize } = statfsSync(stateDir);
  const left = sizeOf(file) - bytes - RECORD_BYTES;
  if (left < 0) return false;
  using reserve = held(openSync(file, 'r+'));
  ftruncateSync(reserve.fd, Math.max(0, left - Math.max(0, HEADROOM_BYTES - bavail * bsize)));
  fsyncSync(reserve.fd);
  return true;
}
