/**
 * Finds programs that turn documents into ciphertext. The sensor does not say what a file held before, so its name
 * stands for that: a document was rewritten, renamed, or deleted beside a new file, and what is there now is ciphertext.
 */
import { basename, dirname, sep } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { EventType, PayloadOf } from '../../../contract/telemetry.ts';
import { DECOY_FOLDER, DECOY_TEXT } from './decoy-files.ts';
import { isDocument, signsOf, stemOf } from './signs.ts';

const VICTIMS = { count: 6, withinMs: 60_000 };
const MOST = { families: 64, waiting: 32, readsAtOnce: 12, remembered: 512, touched: 256, folders: 2000 };
// A family that has rewritten only readable files is looked at less often, which bounds what a build costs.
const PAUSE_MS = { suspect: 10, clean: 150 };

type FileChange = PayloadOf<'file_modify'>;

export interface Writer {
  actor: Pick<
    FileChange,
    'pid' | 'process_entity_id' | 'process_name' | 'process_path' | 'process_file_id' | 'user' | 'container_id'
  >;
  /** A script may start a program for each file, so the children of one parent count together. */
  family: string;
}

interface Candidate {
  writer: Writer;
  path: string;
  isDecoy: boolean;
}

export interface Family {
  waiting: Map<string, Candidate>;
  victims: (Candidate & { at: number })[];
  folders: Set<string>;
  /** The latest documents that it changed or removed. */
  touched: Set<string>;
  since: number;
  timer?: NodeJS.Timeout;
  readyAt: number;
  hasTripped: boolean;
  /** The pids of those just killed. Their last records are still arriving, and are no new burst. */
  killed: Set<number | undefined>;
}

export interface BurstParts {
  writerOf(change: FileChange): Writer;
  read(writer: Writer, path: string): Promise<Buffer | undefined>;
  onBurst(family: Family, reason: 'burst' | 'decoy'): void;
}

const isDecoy = (path: string): boolean => path.includes(sep + DECOY_FOLDER + sep) && isDocument(path);

function trim(set: Set<string> | Map<string, unknown>, most: number): void {
  if (set.size > most) set.delete(set.keys().next().value as string);
}

export class Bursts {
  private readonly families = new LRUCache<string, Family>({
    max: MOST.families,
    ttl: VICTIMS.withinMs,
    updateAgeOnGet: true,
  });
  /** New files and deleted documents that have found no partner yet, by their stem, and by family and folder. */
  private readonly created = new LRUCache<string, FileChange>({ max: MOST.remembered, ttl: VICTIMS.withinMs });
  private readonly deleted = new LRUCache<string, string>({ max: MOST.remembered, ttl: VICTIMS.withinMs });

  constructor(private readonly parts: BurstParts) {}

  observe(type: EventType, change: FileChange): void {
    const { path, old_path, operation } = change;
    if (!path) return;
    if (type === 'file_modify' && (operation === 'write' || operation === 'truncate') && isDocument(path))
      this.note(change, path);
    else if (type === 'file_rename' && old_path && (isDocument(old_path) || isDocument(path)))
      this.note(change, isDocument(old_path) ? old_path : path);
    else if (type === 'file_delete' && isDocument(path))
      this.pair(change, this.created, this.deleted, path, (made) => this.note(made, path));
    else if (type === 'file_create' && operation === 'create')
      this.pair(change, this.deleted, this.created, change, (gone) => this.note(change, gone));
  }

  private pair<Other extends {}, Own extends {}>(
    change: FileChange,
    others: LRUCache<string, Other>,
    own: LRUCache<string, Own>,
    value: Own,
    onPair: (other: Other) => void,
  ): void {
    const path = change.path as string;
    const { family } = this.parts.writerOf(change);
    const keys = [dirname(path) + sep + stemOf(basename(path)), `${family} ${dirname(path)}`];
    const partner = others.get(keys[0] as string) ?? others.get(keys[1] as string);
    if (partner) for (const key of keys) others.delete(key);
    if (partner) onPair(partner);
    else for (const key of keys) own.set(key, value);
  }

  private note(change: FileChange, document: string): void {
    const writer = this.parts.writerOf(change);
    const path = change.path as string;
    const family = this.families.get(writer.family) ?? {
      waiting: new Map(),
      victims: [],
      folders: new Set(),
      touched: new Set(),
      since: Date.now(),
      readyAt: 0,
      hasTripped: false,
      killed: new Set(),
    };
    this.families.set(writer.family, family);
    family.folders.add(dirname(path));
    family.touched.add(document);
    trim(family.folders, MOST.folders);
    trim(family.touched, MOST.touched);
    if (family.hasTripped || family.killed.has(change.pid)) return;
    family.waiting.delete(document);
    family.waiting.set(path, { writer, path, isDecoy: isDecoy(document) });
    trim(family.waiting, MOST.waiting);
    this.schedule(family);
  }

  private schedule(family: Family): void {
    const waiting = [...family.waiting.values()];
    const couldTrip = waiting.length + family.victims.length >= VICTIMS.count || waiting.some((each) => each.isDecoy);
    if (family.timer || waiting.length === 0 || !couldTrip) return;
    family.timer = setTimeout(() => void this.inspect(family), Math.max(family.readyAt - Date.now(), 0)).unref();
  }

  private async inspect(family: Family): Promise<void> {
    const taken = [...family.waiting.values()]
      .sort((a, b) => Number(b.isDecoy) - Number(a.isDecoy))
      .slice(0, MOST.readsAtOnce);
    for (const { path } of taken) family.waiting.delete(path);
    const samples = await Promise.all(taken.map(({ writer, path }) => this.parts.read(writer, path)));
    const now = Date.now();
    const found = taken.filter(({ path, isDecoy: wasDecoy }, at) => {
      const sample = samples[at];
      if (!sample?.length) return false;
      const { isCiphertext, isReadable } = signsOf(basename(path), sample);
      // A decoy's content is known, so weak or partial encryption shows too. Compressing or editing it is no attack.
      return isCiphertext || (wasDecoy && !isReadable && !DECOY_TEXT.startsWith(sample.toString()));
    });
    const earlier = family.victims.filter(
      ({ at, path }) => at > now - VICTIMS.withinMs && !found.some((each) => each.path === path),
    );
    family.victims = [...earlier, ...found.map((victim) => ({ ...victim, at: now }))];
    family.readyAt = now + (found.length > 0 ? PAUSE_MS.suspect : PAUSE_MS.clean);
    family.timer = undefined;
    const hitDecoy = found.some((victim) => victim.isDecoy);
    family.hasTripped = hitDecoy || family.victims.length >= VICTIMS.count;
    if (family.hasTripped) this.parts.onBurst(family, hitDecoy ? 'decoy' : 'burst');
    else this.schedule(family);
  }

  /** The files that these writers made without removing a document for them. */
  unpaired(isWanted: (writer: Writer) => boolean): string[] {
    const changes = [...new Set(this.created.values())];
    return changes.filter((change) => isWanted(this.parts.writerOf(change))).map(({ path }) => path as string);
  }

  /** So that a process that goes on, or its next sibling, is found again. */
  rearm(family: Family): void {
    Object.assign(family, { hasTripped: false, victims: [] });
    family.waiting.clear();
  }
}
