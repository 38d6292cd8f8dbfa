/**
 * Each item is `ID.bin`, the encrypted content, and a record. The record is `ID.pending` from when the copy is on disk
 * until the original is gone, and then `ID.json`. So after a crash at any step, one of the two copies is whole.
 */
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import {
  type BigIntStats,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { v7 } from 'uuid';
import { attempt } from '../../common/errors.ts';
import { renamePatiently, syncFolder, writeJsonAtomic } from '../../common/files.ts';
import type { Failure, Quarantined, ResultOf } from '../../contract/protocol/results.ts';
import { toIso } from '../../contract/time.ts';
import { type Attributes, plainAttributesOf } from '../files/attributes.ts';
import { fileCalls } from '../files/calls.ts';
import { chunksOf, Draft, makeFolder } from '../files/content.ts';
import { Folder } from '../files/folder.ts';
import { held } from '../files/open-file.ts';
import { BoundedList } from './bounded-list.ts';
import { NotFound, Refusal, reasonOf } from './faults.ts';
import { drawOnReserve } from './reserve.ts';
import { requireSameFile, requireSameFileAt } from './same-file.ts';
import { hasRoom, ownFolder, requireReachable, requireRoom, type Site } from './site.ts';

const CIPHER = 'aes-256-gcm';
// Each key is used once.
const NONCE = Buffer.alloc(12);

interface Item extends Omit<Quarantined, 'uid' | 'gid' | 'mode' | 'modified_at'> {
  attributes: Attributes;
  /** Of the folders that it lay in, from the root down. */
  folders: Attributes[];
  version: string;
  key: string;
  tag: string;
}

/** A file that has been copied in, and is still in its place. */
export interface Copied {
  item: Item;
  links: number;
  /** Only once the copy is on disk. */
  removeOriginal(): void;
  abandon(): void;
}

function versionOf(stats: BigIntStats | undefined): string {
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeNs}`;
}

function present({
  attributes: { uid, gid, mode, mtime_ns },
  folders: _folders,
  key: _key,
  tag: _tag,
  version: _version,
  ...rest
}: Item): Quarantined {
  return { ...rest, uid, gid, mode: mode.toString(8).padStart(4, '0'), modified_at: toIso(Number(mtime_ns) / 1e6) };
}

export class Quarantine {
  readonly folder: string;
  private lastFolders?: { path: string; all: Attributes[] };

  constructor(private readonly site: Site) {
    this.folder = ownFolder(site, 'quarantine');
  }

  take(
    given: string,
    { sha256, file_id }: { sha256?: string; file_id?: string } = {},
    batchId: string | null = null,
  ): ResultOf<'quarantine_file'> {
    requireSameFileAt(given, file_id);
    const path = Folder.resolve(given);
    using folder = Folder.around(path);
    const copied = this.copy(folder, basename(path), { batchId, syncs: true, fileId: file_id });
    try {
      if (sha256 && sha256 !== copied.item.sha256) throw new Refusal('the file has other content now');
      syncFolder(this.folder);
      copied.removeOriginal();
    } finally {
      copied.abandon();
    }
    fileCalls.syncNames(folder);
    return { ...present(copied.item), other_links: copied.links - 1 };
  }

  copy(
    folder: Folder,
    name: string,
    { batchId, syncs, fileId }: { batchId: string | null; syncs: boolean; fileId?: string },
  ): Copied {
    const id = v7();
    const path = folder.pathOf(name);
    const key = randomBytes(32);
    requireReachable(this.site, path);
    using file = folder.file(name);
    requireSameFile(file, fileId);
    const size = Number(file.stats.size);
    // A batch is a restore of many files, which is no containment and would use the reserve up.
    const isFromReserve = !batchId && !hasRoom(this.site, this.folder, size) && drawOnReserve(this.site, size);
    if (!isFromReserve) requireRoom(this.site, this.folder, size);
    let isTaken = false;
    const abandon = (): void => {
      if (!isTaken) this.erase(id);
    };
    try {
      const attributes = fileCalls.attributesOf(file);
      const hash = createHash('sha256');
      const cipher = createCipheriv(CIPHER, key, NONCE);
      using copy = held(openSync(this.file(id, 'bin'), 'wx', 0o600));
      for (const chunk of chunksOf(file)) {
        hash.update(chunk);
        writeFileSync(copy.fd, cipher.update(chunk));
      }
      cipher.final();
      if (syncs) fsyncSync(copy.fd);
      const item: Item = {
        id,
        path,
        sha256: hash.digest('hex'),
        size_bytes: size,
        attributes,
        batch_id: batchId,
        quarantined_at: toIso(Date.now()),
        restored_at: null,
        version: versionOf(file.stats),
        folders: this.foldersDownTo(folder),
        key: key.toString('base64'),
        tag: cipher.getAuthTag().toString('base64'),
      };
      writeFileSync(this.file(id, 'pending'), JSON.stringify(item), { mode: 0o600, flush: syncs });
      const removeOriginal = (): void => {
        if (versionOf(folder.stat(name)) !== item.version)
          throw new Error('the file changed while it was being copied');
        folder.remove(name);
        isTaken = true;
        renamePatiently(this.file(id, 'pending'), this.file(id, 'json'));
      };
      return { item, links: Number(file.stats.nlink), removeOriginal, abandon };
    } catch (error) {
      abandon();
      throw error;
    }
  }

  list(limit: number, offset: number): ResultOf<'list_quarantine'> {
    const ids = this.ids('json');
    const page = new BoundedList<Quarantined>();
    for (const id of ids.slice(offset, offset + limit)) attempt(() => page.add(present(this.read(id))));
    return { items: page.items, total: ids.length };
  }

  restore(id: string, to?: string): ResultOf<'restore_quarantined'> {
    const item = this.read(id);
    if (item.restored_at) throw new NotFound('The file has already been restored');
    const path = Folder.resolve(to ?? item.path);
    requireReachable(this.site, path);
    using folder = Folder.open(dirname(path), (parent, name) => {
      const former = path === item.path && item.folders[parent.depth + 1];
      if (former) makeFolder(parent, name, former);
      else fileCalls.makeFolder(parent, name);
    });
    {
      using draft = new Draft(folder);
      draft.fill(this.decrypted(item), item.attributes);
      draft.sync();
      draft.publish(basename(path));
    }
    fileCalls.syncNames(folder);
    const restored = { ...item, restored_at: toIso(Date.now()) };
    writeJsonAtomic(this.file(id, 'json'), restored);
    rmSync(this.file(id, 'bin'));
    return { ...present(restored), restored_to: path };
  }

  /** Puts back what a restore from a snapshot replaced. A file that is in the way comes into quarantine instead. */
  restoreBatch(batchId: string): ResultOf<'undo_restore'> {
    const failed = new BoundedList<Failure>();
    let restored_count = 0;
    for (const id of this.ids('json')) {
      const item = attempt(() => this.read(id));
      if (item?.batch_id !== batchId || item.restored_at) continue;
      try {
        if (this.versionAt(item.path) !== versionOf(undefined)) this.take(item.path);
        this.restore(id);
        restored_count += 1;
      } catch (error) {
        failed.add({ path: item.path, reason: reasonOf(error) });
      }
    }
    return { restored_count, failed_files: failed.items };
  }

  remove(id: string): Quarantined {
    const item = this.read(id);
    this.erase(id);
    return present(item);
  }

  /** After a crash, and before any other work. */
  recover(): void {
    for (const id of this.ids('pending')) {
      const item = attempt(() => this.read(id, 'pending'));
      if (!item || this.versionAt(item.path) === item.version) this.erase(id);
      else renamePatiently(this.file(id, 'pending'), this.file(id, 'json'));
    }
    for (const id of this.ids('bin')) if (!existsSync(this.file(id, 'json'))) this.erase(id);
  }

  /** A restore of many files asks for the same folder again and again. */
  private foldersDownTo(folder: Folder): Attributes[] {
    if (this.lastFolders?.path === folder.path) return this.lastFolders.all;
    const own = attempt(() => folder.attributes()) ?? plainAttributesOf(folder.stats);
    using parent = folder.depth > 0 ? Folder.around(folder.path) : undefined;
    this.lastFolders = { path: folder.path, all: [...(parent ? this.foldersDownTo(parent) : []), own] };
    return this.lastFolders.all;
  }

  private versionAt(path: string): string {
    return versionOf(
      attempt(() => {
        using folder = Folder.around(path);
        return folder.stat(basename(path));
      }),
    );
  }

  private *decrypted({ id, key, tag }: Item): Generator<Buffer> {
    using copy = held(openSync(this.file(id, 'bin'), 'r'));
    const decipher = createDecipheriv(CIPHER, Buffer.from(key, 'base64'), NONCE).setAuthTag(Buffer.from(tag, 'base64'));
    for (const chunk of chunksOf(copy)) yield decipher.update(chunk);
    if (!attempt(() => decipher.final())) throw new Error('the copy in quarantine is damaged');
  }

  private read(id: string, kind: 'json' | 'pending' = 'json'): Item {
    if (!existsSync(this.file(id, kind))) throw new NotFound('Quarantined file not found');
    return JSON.parse(readFileSync(this.file(id, kind), 'utf8'));
  }

  /** Newest first. */
  private ids(kind: 'json' | 'pending' | 'bin'): string[] {
    const names = readdirSync(this.folder).filter((name) => name.endsWith(`.${kind}`));
    return names
      .map((name) => name.slice(0, -kind.length - 1))
      .sort()
      .reverse();
  }

  private erase(id: string): void {
    for (const kind of ['json', 'pending', 'bin'] as const) rmSync(this.file(id, kind), { force: true });
  }

  private file(id: string, kind: 'json' | 'pending' | 'bin'): string {
    return join(this.folder, `${id}.${kind}`);
  }
}
