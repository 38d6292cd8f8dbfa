import { LRUCache } from 'lru-cache';
import type { Tuning } from '../config.ts';
import { type Content, ContentReader, findFile } from './content.ts';
import type { FileVersion } from './file-id.ts';
import { Lane } from './lane.ts';

const CACHED_FILES = 2048;

function keyOf({ device, inode, size, changeTimeNs }: FileVersion): string {
  return `${device} ${inode} ${size} ${changeTimeNs}`;
}

/** The content of programs and libraries. They run again and again, so each version is read once. */
export class Images {
  private readonly known = new LRUCache<string, Content>({ maxSize: CACHED_FILES, sizeCalculation: () => 1 });
  private readonly reading = new Map<string, Promise<Content>>();
  private readonly reader = new ContentReader();
  private readonly lane = new Lane();

  constructor(private readonly tuning: () => Tuning) {}

  cached(version: FileVersion): Content | undefined {
    return this.known.get(keyOf(version));
  }

  /** Only the size if no path leads to that very version any more: a hash is never of some other file. */
  read(version: FileVersion, paths: string[]): Promise<Content> {
    const key = keyOf(version);
    const sizeOnly = { size_bytes: Number(version.size) };
    const underWay = this.reading.get(key);
    if (underWay) return underWay;
    const reading = new Promise<Content>((resolve) => {
      const isQueued = this.lane.add(async () => {
        const content = await this.describe(version, paths).catch(() => undefined);
        if (content) this.known.set(key, content);
        resolve(content ?? sizeOnly);
      });
      if (!isQueued) resolve(sizeOnly);
    }).finally(() => this.reading.delete(key));
    this.reading.set(key, reading);
    return reading;
  }

  private async describe({ inode, size, changeTimeNs }: FileVersion, paths: string[]): Promise<Content | undefined> {
    // Deleting a file moves its change time. Its inode cannot be reused while a process still runs it.
    const file = await findFile(
      paths,
      (found) => found.ino === inode && found.size === size && (found.ctimeNs === changeTimeNs || found.nlink === 0n),
    );
    return file && this.reader.describe(file, this.tuning().profile.hashing.programBytes);
  }
}
