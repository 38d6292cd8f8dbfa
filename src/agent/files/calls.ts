import { LINUX_FILES } from '../os/linux/files/index.ts';
import { MACOS_FILES } from '../os/macos/files.ts';
import { WINDOWS_FILES } from '../os/windows/files/index.ts';
import type { Attributes } from './attributes.ts';
import type { Folder } from './folder.ts';
import type { FileKind, OpenFile } from './open-file.ts';

/** What differs between systems in working on files. No call follows a link in the name that it is given. */
export interface FileCalls {
  /** The one spelling of a path: with the system's own links resolved, and in the letter case that is on disk. */
  resolve(path: string): string;
  split(path: string): [root: string, names: string[]];
  /** What cannot be part of a file's name. */
  separators: RegExp;
  holdRoot(root: string): OpenFile;
  /** A folder is held, and a file is opened for reading. */
  open(folder: Folder, name: string, wanted: FileKind): OpenFile;
  /** The path by which the system's calls reach a folder that is held. */
  placeOf(folder: Folder): string;
  /** Where Node cannot list every folder. */
  names?(folder: Folder): string[];
  /** For calls that want more than a hold. */
  reopen(folder: Folder, purpose: 'read' | 'change'): OpenFile;
  /** A read of its files may never end. */
  isOfKernel(folder: Folder): boolean;
  makeFolder(parent: Folder, name: string): void;
  remove(folder: Folder, name: string, kind: FileKind): void;
  /** A new file that only the agent can open. */
  create(folder: Folder, name: string): number;
  /** Gives an open file another name, and fails if that is taken. */
  publish(folder: Folder, draft: { fd: number; name: string }, name: string): void;
  attributesOf(file: OpenFile): Attributes;
  applyAttributes(fd: number, attributes: Attributes): void;
  syncNames(folder: Folder): void;
  /** For many files, one of these is far cheaper than a sync of each. */
  syncFileSystem?(path: string): void;
  /** Makes later writes to an empty file reuse its blocks, where the file system would take new ones. */
  keepInPlace?(fd: number): void;
  /** Where a file's id may name another device than its stats do. */
  mountedDeviceOf?(file: OpenFile): number;
}

export const fileCalls: FileCalls =
  process.platform === 'win32' ? WINDOWS_FILES : process.platform === 'darwin' ? MACOS_FILES : LINUX_FILES;
