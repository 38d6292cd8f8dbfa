import { constants, openSync, readFileSync, statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { attempt } from '../../../../common/errors.ts';
import { held } from '../../../files/open-file.ts';
import { heldPath, O_PATH } from '../files/index.ts';
import { readProcFile } from '../proc.ts';
import { PASSWD, parsePasswd, RECHECK_MS } from '../users.ts';
import { readContainerId } from './containers.ts';

const MOST_PASSWD_BYTES = 256 * 1024;

interface Accounts {
  checkedAt: number;
  names: Map<number, string>;
  /** The lines of uid_map. */
  ranges: [inside: number, outside: number, length: number][];
}

/** It follows no link, since an absolute one would lead out of the container, and opens no pipe or device. */
function readPasswd(pid: number): string | undefined {
  using folder = held(openSync(`/proc/${pid}/root/etc`, O_PATH | constants.O_NOFOLLOW));
  using file = held(openSync(`${heldPath(folder)}/passwd`, O_PATH | constants.O_NOFOLLOW));
  // A runtime joins the container's group while it still has the host's files.
  const ofHost = statSync(PASSWD, { bigint: true, throwIfNoEntry: false });
  const isHosts = ofHost?.dev === file.stats.dev && ofHost.ino === file.stats.ino;
  if (isHosts || !file.stats.isFile() || file.stats.size > MOST_PASSWD_BYTES) return undefined;
  // Without waiting, in case someone holds a lease on it.
  using opened = held(openSync(heldPath(file), constants.O_RDONLY | constants.O_NONBLOCK));
  return readFileSync(opened.fd, 'utf8');
}

function readAccounts(pid: number, containerId: string, known?: Accounts): Accounts | undefined {
  const passwd = attempt(() => readPasswd(pid));
  const lines = readProcFile(pid, 'uid_map')?.toString('latin1').trim().split('\n');
  // Last, because the process may have ended, and its pid gone to another.
  if (!lines || readContainerId(pid) !== containerId) return undefined;
  return {
    checkedAt: passwd === undefined ? Number.NEGATIVE_INFINITY : performance.now(),
    names: passwd === undefined ? (known?.names ?? new Map()) : parsePasswd(passwd),
    ranges: lines.map((line) => line.trim().split(/\s+/).map(Number) as Accounts['ranges'][number]),
  };
}

/** Names users as their container does. The host's user with the same number is someone else. */
export class ContainerUsers {
  private readonly byContainer = new LRUCache<string, Accounts>({
    maxSize: 20_000,
    sizeCalculation: ({ names }) => 20 + names.size,
  });
  private lastRead = { pid: 0, at: 0 };

  /** The uid that the container knows for one of the host's. */
  inside(uid: number, pid: number, containerId: string): number {
    const { ranges = [] } = this.accountsOf(pid, containerId) ?? {};
    const [inside = 0, outside = 0] = ranges.find(([, first, length]) => uid >= first && uid < first + length) ?? [];
    return uid - outside + inside;
  }

  /** The number itself, if the container does not list it, or ended before its list could be read. */
  nameOf(uid: number, pid: number, containerId: string): string {
    return this.accountsOf(pid, containerId)?.names.get(uid) ?? (uid === 0 ? 'root' : String(uid));
  }

  private accountsOf(pid: number, containerId: string): Accounts | undefined {
    const known = this.byContainer.get(containerId);
    const now = performance.now();
    const lastTry = Math.max(
      known?.checkedAt ?? -RECHECK_MS,
      this.lastRead.pid === pid ? this.lastRead.at : -RECHECK_MS,
    );
    if (now - lastTry < RECHECK_MS) return known;
    this.lastRead = { pid, at: now };
    const accounts = readAccounts(pid, containerId, known) ?? known;
    this.byContainer.set(containerId, accounts);
    return accounts;
  }
}
