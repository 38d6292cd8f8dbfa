import { createHash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { v7 } from 'uuid';
import type { Failure, ResultOf } from '../../../contract/protocol/results.ts';
import { fileCalls } from '../../files/calls.ts';
import { chunksOf, Draft, makeFolder } from '../../files/content.ts';
import { Folder } from '../../files/folder.ts';
import { BoundedList } from '../bounded-list.ts';
import { reasonOf } from '../faults.ts';
import { type Copied, Quarantine } from '../quarantine.ts';
import { requireReachable, requireRoom, type Site } from '../site.ts';
import type { SnapshotRecord, Version } from './backend.ts';
import { Snapshots } from './snapshots.ts';

// They share one wait for the disk.
const FILES_AT_ONCE = 100;
const SYNCS_EACH = !fileCalls.syncFileSystem;

type Result = ResultOf<'remediate'>;

/** `version` comes back under its own name, in the folder of `original`, which goes into quarantine. */
export interface Restoration {
  original: string;
  snapshot: SnapshotRecord;
  version: Version;
}

interface Prepared extends Restoration {
  folder: Folder;
  draft: Draft;
  replaced: Copied[];
}

function* verified(version: Version): Generator<Buffer> {
  using file = version.open();
  const hash = createHash('sha256');
  for (const chunk of chunksOf(file)) {
    hash.update(chunk);
    yield chunk;
  }
  if (version.sha256 && hash.digest('hex') !== version.sha256) throw new Error('its copy in the snapshot is damaged');
}

/** Brings files back. Nothing is removed until its copy in quarantine and its replacement are both on disk. */
export class Restorer {
  private readonly batchId = v7();
  private readonly prepared: Prepared[] = [];
  private readonly restored = new BoundedList<Result['restored_files'][number]>();
  private readonly failed = new BoundedList<Failure>();
  private readonly uses = new Map<SnapshotRecord, number>();
  private readonly quarantine?: Quarantine;
  private bytes = 0;

  constructor(
    private readonly site: Site,
    private readonly snapshots: Snapshots,
    isDryRun: boolean,
  ) {
    if (!isDryRun) this.quarantine = new Quarantine(site);
  }

  add(restoration: Restoration): void {
    if (this.quarantine) this.prepare(restoration, this.quarantine);
    else this.count(restoration);
    if (this.prepared.length >= FILES_AT_ONCE) this.commit();
  }

  /** Into quarantine, with nothing in its place. */
  setAside(path: string): void {
    try {
      this.quarantine?.take(path, {}, this.batchId);
    } catch (error) {
      this.fail(path, reasonOf(error));
    }
  }

  fail(path: string, reason: string): void {
    this.failed.add({ path, reason });
  }

  finish(): Result {
    this.commit();
    const [most] = [...this.uses].sort((a, b) => b[1] - a[1])[0] ?? [];
    return {
      batch_id: this.batchId,
      restored_count: this.restored.count,
      failed_count: this.failed.count,
      bytes_restored: this.bytes,
      snapshot_used: most?.id ?? null,
      snapshot_date: most?.created_at ?? null,
      restored_files: this.restored.items,
      failed_files: this.failed.items,
      truncated: this.restored.isCut || this.failed.isCut,
    };
  }

  private count({ original, snapshot, version }: Restoration): void {
    this.restored.add({
      original,
      restored_to: join(dirname(original), version.name),
      snapshot_id: snapshot.id,
    });
    this.uses.set(snapshot, (this.uses.get(snapshot) ?? 0) + 1);
    this.bytes += version.size;
  }

  private prepare(restoration: Restoration, quarantine: Quarantine): void {
    const { original, snapshot, version } = restoration;
    const made: Partial<Prepared> & { replaced: Copied[] } = { replaced: [] };
    try {
      requireReachable(this.site, original);
      const folder = Folder.open(dirname(original), (parent, name) => this.remake(parent, name, snapshot));
      made.folder = folder;
      requireRoom(this.site, folder.place, version.size);
      for (const name of new Set([basename(original), version.name]))
        if (folder.stat(name))
          made.replaced.push(quarantine.copy(folder, name, { batchId: this.batchId, syncs: SYNCS_EACH }));
      made.draft = new Draft(folder);
      made.draft.fill(verified(version), version.attributes());
      if (SYNCS_EACH) made.draft.sync();
      this.prepared.push({ ...restoration, ...made } as Prepared);
    } catch (error) {
      this.release(made);
      this.fail(original, reasonOf(error));
    }
  }

  private remake(parent: Folder, name: string, snapshot: SnapshotRecord): void {
    const kept = this.snapshots.folderIn(snapshot, parent.pathOf(name));
    if (kept) makeFolder(parent, name, kept.attributes());
  }

  private commit(): void {
    const batch = this.prepared.splice(0);
    const disks = new Map(batch.map(({ folder }) => [folder.stats.dev, folder.place]));
    try {
      if (this.quarantine && batch.length > 0) fileCalls.syncFileSystem?.(this.quarantine.folder);
      for (const path of disks.values()) fileCalls.syncFileSystem?.(path);
      for (const each of batch) this.swap(each);
      for (const path of disks.values()) fileCalls.syncFileSystem?.(path);
    } finally {
      for (const each of batch) this.release(each);
    }
  }

  private swap(prepared: Prepared): void {
    try {
      for (const copied of prepared.replaced) copied.removeOriginal();
      prepared.draft.publish(prepared.version.name);
      this.count(prepared);
    } catch (error) {
      this.fail(prepared.original, reasonOf(error));
    }
  }

  private release({ replaced = [], draft, folder }: Partial<Prepared>): void {
    for (const copied of replaced) copied.abandon();
    draft?.[Symbol.dispose]();
    folder?.[Symbol.dispose]();
  }
}

export function restoreFiles(site: Site, snapshotId: string, paths: string[]): Result {
  using snapshots = new Snapshots(site);
  const snapshot = snapshots.getReadable(snapshotId);
  const restorer = new Restorer(site, snapshots, false);
  for (const original of new Set(paths.map((path) => Folder.resolve(path)))) {
    const version = snapshots.folderIn(snapshot, dirname(original))?.files.get(basename(original));
    if (version) restorer.add({ original, snapshot, version });
    else restorer.fail(original, 'the snapshot has no such file');
  }
  return restorer.finish();
}
