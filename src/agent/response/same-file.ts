import { basename } from 'node:path';
import { errorCode } from '../../common/errors.ts';
import { hasFileId } from '../enrich/file-id.ts';
import { fileCalls } from '../files/calls.ts';
import { Folder } from '../files/folder.ts';
import type { OpenFile } from '../files/open-file.ts';
import { Withheld } from './faults.ts';

/** For an action that an event led to. `fileId` is from that event, and a command that a person typed has none. */
export function requireSameFile(file: OpenFile, fileId: string | undefined): void {
  if (fileId === undefined || hasFileId(file.stats, fileId, fileCalls.mountedDeviceOf?.(file))) return;
  throw new Withheld("the host's file at that path is not the one that the event was about");
}

export function requireSameFileAt(given: string, fileId: string | undefined): void {
  if (fileId === undefined) return;
  try {
    const path = Folder.resolve(given);
    using folder = Folder.around(path);
    using file = folder.file(basename(path));
    requireSameFile(file, fileId);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    throw new Withheld('the file that the event was about is not at that path on the host');
  }
}
