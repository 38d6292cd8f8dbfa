import { setTimeout as sleep } from 'node:timers/promises';
import { UNKNOWN_FILE } from '../../contract/protocol/targets.ts';
import type { PayloadOf } from '../../contract/telemetry.ts';
import { monotonicMs } from '../clock.ts';
import type { Tuning } from '../config.ts';
import type { Collectors } from '../telemetry/collectors.ts';
import type { Slot } from '../telemetry/queue.ts';
import { ContentReader, type FoundFile, findFile } from './content.ts';
import { fileIdOf, versionOf } from './file-id.ts';
import { Lane } from './lane.ts';

// Most files are complete by then. The sensor leaves a creator's writes within this time to that one look.
const SETTLE_MS = 100;
const BURST_SECONDS = 8;
const MAX_FOLLOWED = 1000;
const FOLLOW_UP_MS = 500;
// Some file systems keep times to two seconds.
const CHANGE_TIME_SLACK_MS = 2000;

export interface FileChange {
  type: 'file_create' | 'file_modify' | 'file_rename';
  payload: PayloadOf<'file_modify'>;
  moment: number;
  /** Where the agent may find the file. */
  paths: string[];
  inode?: bigint;
}

interface Followed {
  change: FileChange;
  seen: FoundFile;
  dueAt: number;
}

/** For a change whose source knew only a name. By now the name may lead to another file, which then has not just changed. */
function lateIdOf({ payload, moment }: FileChange, { stats }: FoundFile): { file_id?: string } {
  const isFresh = Date.now() - Number(stats.ctimeMs) < monotonicMs() - moment + CHANGE_TIME_SLACK_MS;
  return payload.file_id === UNKNOWN_FILE && isFresh ? { file_id: fileIdOf(versionOf(stats)) } : {};
}

/** Reports changes to files together with what is in them afterwards. */
export class WrittenFiles {
  private readonly reader = new ContentReader();
  private readonly lane = new Lane();
  private readonly idLane = new Lane();
  private readonly followed = new Map<string, Followed>();
  private followUp?: NodeJS.Timeout;
  private budget = { bytes: Number.POSITIVE_INFINITY, at: 0 };

  constructor(
    private readonly collectors: Collectors,
    private readonly tuning: () => Tuning,
  ) {}

  report(change: FileChange): void {
    const slot = this.collectors.reserve(change.type, { ...change.payload }, change.moment);
    if (slot && !this.lane.add(() => this.enrich(change, slot))) slot.complete();
  }

  /** For a change that leaves the content as it was. */
  reportWithId(change: FileChange): void {
    const slot = this.collectors.reserve(change.type, change.payload, change.moment);
    if (!slot) return;
    const identify = async (): Promise<void> => {
      const file = slot.isOpen ? await this.find(change) : undefined;
      slot.complete(file && lateIdOf(change, file));
    };
    if (!this.idLane.add(identify)) slot.complete();
  }

  private find({ paths, inode }: FileChange): Promise<FoundFile | undefined> {
    return findFile(paths, ({ ino }) => inode === undefined || ino === inode, false);
  }

  private async enrich(change: FileChange, slot: Slot): Promise<void> {
    const unsettledMs = change.moment + SETTLE_MS - monotonicMs();
    if (slot.isOpen && unsettledMs > 0) await sleep(unsettledMs);
    const file = slot.isOpen ? await this.find(change) : undefined;
    if (!file) return slot.complete();
    const size_bytes = Number(file.stats.size);
    const content = this.mayRead(size_bytes)
      ? await this.reader.describe(file, this.tuning().profile.hashing.writtenBytes)
      : undefined;
    slot.complete({
      size_bytes,
      is_executable: (file.stats.mode & 0o111n) !== 0n,
      ...lateIdOf(change, file),
      ...content,
    });
    if (change.payload.operation === 'write') this.follow(change, file);
  }

  /** A build or a restore writes far more than is worth hashing. */
  private mayRead(size: number): boolean {
    const { writtenBytes, writtenBytesPerSecond } = this.tuning().profile.hashing;
    const now = monotonicMs();
    const earned = (writtenBytesPerSecond * (now - this.budget.at)) / 1000;
    const bytes = Math.min(this.budget.bytes + earned, writtenBytesPerSecond * BURST_SECONDS);
    const cost = Math.min(size, writtenBytes);
    const isAffordable = writtenBytes > 0 && cost <= bytes;
    this.budget = { bytes: isAffordable ? bytes - cost : bytes, at: now };
    return isAffordable;
  }

  /** Later writes are merged into this one. If there were any, one more event gives what they left. */
  private follow(change: FileChange, seen: FoundFile): void {
    const dueAt = change.moment + this.tuning().config.merge_window_ms;
    if (dueAt <= monotonicMs() || this.followed.size >= MAX_FOLLOWED) return;
    this.followed.set(change.payload.path ?? '', { change, seen, dueAt });
    this.followUp ??= setInterval(() => this.checkFollowed(), FOLLOW_UP_MS).unref();
  }

  private checkFollowed(): void {
    for (const [path, { change, seen, dueAt }] of this.followed) {
      if (dueAt > monotonicMs()) continue;
      this.followed.delete(path);
      this.lane.add(async () => {
        const now = await this.find(change);
        if (!now || now.stats.mtimeNs === seen.stats.mtimeNs) return;
        this.report({ ...change, payload: { ...change.payload, operation: 'merged_writes' }, moment: monotonicMs() });
      });
    }
    if (this.followed.size > 0) return;
    clearInterval(this.followUp);
    this.followUp = undefined;
  }
}
