import { LRUCache } from 'lru-cache';
import { UNKNOWN_FILE } from '../../../contract/protocol/targets.ts';
import type { PayloadOf } from '../../../contract/telemetry.ts';
import { monotonicMs } from '../../clock.ts';
import type { FileChange, WrittenFiles } from '../../enrich/written-files.ts';
import type { Surroundings } from '../platform.ts';

// A new file's first writes come with the news of it, and are in what the agent then finds in it.
const FIRST_WRITES_MS = 50;

type Actor = PayloadOf<'io_uring_create'>;

/** Reports what a source says of files, and merges repeated writes. */
export class FileChanges {
  private readonly quietUntil = new LRUCache<string, number>({ max: 1024 });
  private readonly unidentified = process.platform === 'linux' ? { file_id: UNKNOWN_FILE } : {};

  constructor(private readonly host: Pick<Surroundings, 'collectors' | 'tuning'> & { written: WrittenFiles }) {}

  /** For a file whose creation another source reports. */
  expectWrites(path: string): void {
    this.quietUntil.set(path, monotonicMs() + FIRST_WRITES_MS);
  }

  created(path: string, actor?: Actor): void {
    this.expectWrites(path);
    this.report('file_create', { ...actor, path, operation: 'create' });
  }

  modified(path: string, actor?: Actor): void {
    const now = monotonicMs();
    if (now < (this.quietUntil.get(path) ?? 0)) return;
    this.quietUntil.set(path, now + this.host.tuning().config.merge_window_ms);
    this.report('file_modify', { ...actor, path, operation: 'write' });
  }

  renamed(old_path: string, path: string, actor?: Actor): void {
    this.report('file_rename', { ...actor, path, operation: 'rename', old_path });
  }

  deleted(path: string, actor?: Actor): void {
    this.quietUntil.delete(path);
    this.host.collectors.emit('file_delete', { ...actor, ...this.unidentified, path, operation: 'delete' });
  }

  private report(type: FileChange['type'], payload: FileChange['payload'] & { path: string }): void {
    this.host.written.report({
      type,
      payload: { ...payload, ...this.unidentified },
      moment: monotonicMs(),
      paths: [payload.path],
    });
  }
}
