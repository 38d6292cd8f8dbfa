// A program is known by the file that runs, but people and rules know it by the name that was run: `nc` and `sh` are
// links, and `service` is a script.
import { openSync, readSync } from 'node:fs';
import { posix } from 'node:path';
import { attempt } from '../../../../common/errors.ts';
import { held } from '../../../files/open-file.ts';
import { nulSeparated, readProcFile } from '../proc.ts';

const AT_EXECFN = 31n;
const MAX_NAME_BYTES = 4096;

/** Such as /proc/self/exe, which means another file to whoever reads it later. */
function isDescriptorPath(path: string): boolean {
  return /^\/(proc|dev\/fd)\/|^\/dev\/std(in|out|err)$/.test(path);
}

/** The names, other than `path`. Nothing if there are none. Without `folder`, a relative name stays so. */
export function invokedNames(names: string[], path: string | undefined, folder?: string): string[] | undefined {
  const others = names
    .filter(Boolean)
    .map((name) =>
      name.startsWith('/') ? posix.normalize(name) : folder ? posix.join(folder, name) : `./${posix.normalize(name)}`,
    )
    .filter((name) => name !== path && !isDescriptorPath(name));
  return others.length > 0 ? others : undefined;
}

function readMemoryText(pid: number, address: bigint): string | undefined {
  using memory = held(openSync(`/proc/${pid}/mem`, 'r'));
  const bytes = Buffer.alloc(MAX_NAME_BYTES);
  readSync(memory.fd, bytes, 0, bytes.length, address);
  return nulSeparated(bytes.subarray(0, bytes.indexOf(0)))[0];
}

/** For a process whose start the sensor did not see. The kernel leaves the name at the top of its stack. */
export function readInvokedName(pid: number): string | undefined {
  const vector = readProcFile(pid, 'auxv') ?? Buffer.alloc(0);
  for (let at = 0; at + 16 <= vector.length; at += 16)
    if (vector.readBigUInt64LE(at) === AT_EXECFN)
      return attempt(() => readMemoryText(pid, vector.readBigUInt64LE(at + 8)));
  return undefined;
}
