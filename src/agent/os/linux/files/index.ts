/** A folder's descriptor is a path too, under /proc, so Node's own calls can work through it. */
import { constants, fsyncSync, linkSync, mkdirSync, openSync, renameSync, rmdirSync, unlinkSync } from 'node:fs';
import { errorCode } from '../../../../common/errors.ts';
import type { FileCalls } from '../../../files/calls.ts';
import { held, type OpenFile, ofKind } from '../../../files/open-file.ts';
import { checked } from '../../native.ts';
import { applyAttributes, attributesOf } from '../../posix/attributes.ts';
import { followSystemLinks, splitPath } from '../../posix/paths.ts';
import { calls } from './calls.ts';
import { mountedDeviceOf } from './devices.ts';

export const O_PATH = 0o10_000_000;
const FS_IOC_SETFLAGS = 0x4008_6602;
const FS_NOCOW_FL = 0x80_0000;
// /bin, /home and /var/run are often links.
const SYSTEM_FOLDERS = ['/', '/usr', '/var'];
// proc, sysfs, both cgroups, debugfs, tracefs, securityfs, configfs and bpf.
const KERNEL_FILE_SYSTEMS = [
  0x9fa0, 0x62656572, 0x27e0eb, 0x63677270, 0x64626720, 0x74726163, 0x73636673, 0x62656570, 0xcafe4a11,
];
const ACCESS_LISTS = ['system.posix_acl_access', 'system.posix_acl_default'];

export function heldPath({ fd }: { fd: number }): string {
  return `/proc/self/fd/${fd}`;
}

/** Access times are evidence, so they are left alone where the agent may do so. */
function openQuietly(path: string): OpenFile {
  const flags = constants.O_RDONLY | constants.O_NONBLOCK;
  try {
    return held(openSync(path, flags | constants.O_NOATIME));
  } catch (error) {
    if (errorCode(error) !== 'EPERM') throw error;
    return held(openSync(path, flags));
  }
}

export function syncFileSystem(path: string): void {
  using opened = held(openSync(path, 'r'));
  checked(calls.syncfs(opened.fd), 'write to the disk');
}

export const LINUX_FILES: FileCalls = {
  resolve: (path) => followSystemLinks(path, SYSTEM_FOLDERS),
  split: splitPath,
  separators: /\//,
  holdRoot: (root) => held(openSync(root, O_PATH)),
  /** A file is looked at before it is opened, because merely opening a device or a pipe has effects. */
  open(folder, name, wanted) {
    const pinned = ofKind(held(openSync(folder.at(name), O_PATH | constants.O_NOFOLLOW)), wanted, folder.pathOf(name));
    if (wanted === 'folder') return pinned;
    using file = pinned;
    return openQuietly(heldPath(file));
  },
  placeOf: heldPath,
  reopen: (folder) => held(openSync(folder.place, constants.O_RDONLY)),
  isOfKernel: (folder) => KERNEL_FILE_SYSTEMS.includes(folder.fileSystem),
  makeFolder: (parent, name) => mkdirSync(parent.at(name), 0o700),
  remove: (folder, name, kind) => (kind === 'folder' ? rmdirSync : unlinkSync)(folder.at(name)),
  create: (folder, name) => openSync(folder.at(name), 'wx', 0o600),
  /** A link fails if the name is taken, where a rename would not. */
  publish(folder, draft, name) {
    try {
      linkSync(folder.at(draft.name), folder.at(name));
    } catch (error) {
      // FAT and some shares have no links.
      if (folder.stat(name) || !['EPERM', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
      renameSync(folder.at(draft.name), folder.at(name));
    }
  },
  attributesOf,
  applyAttributes(fd, attributes) {
    // A new file inherits these from its folder.
    for (const name of ACCESS_LISTS) calls.fremovexattr(fd, name);
    applyAttributes(fd, attributes);
  },
  syncNames(folder) {
    using opened = folder.opened();
    fsyncSync(opened.fd);
  },
  syncFileSystem,
  mountedDeviceOf,
  // Only btrfs knows this flag. The others refuse it, and need none.
  keepInPlace: (fd) => void calls.ioctl(fd, FS_IOC_SETFLAGS, Int32Array.of(FS_NOCOW_FL, 0)),
};
