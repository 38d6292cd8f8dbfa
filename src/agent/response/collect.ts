import { createHash } from 'node:crypto';
import { createWriteStream, existsSync, openSync, rmSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { Readable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { ZipFile } from 'yazl';
import type { Failure, ResultOf } from '../../contract/protocol/results.ts';
import { chunksOf } from '../files/content.ts';
import { Folder } from '../files/folder.ts';
import type { OpenFile } from '../files/open-file.ts';
import { walk } from '../files/walk.ts';
import { BoundedList } from './bounded-list.ts';
import { Refusal, reasonOf } from './faults.ts';
import { requireSameFileAt } from './same-file.ts';
import { ownFolder, requireRoom, type Site } from './site.ts';
import { type Collection, type Entry, type OnSkipped, systemJobs } from './system.ts';

const MOST_BYTES = 4 * 1024 ** 3;
const SKIPPED_BYTES = 50_000;

/** Whoever unpacks this on Windows would take a backslash for a separator, and a colon for a drive. */
function entryName(path: string): string {
  return path.replaceAll(sep, '/').replaceAll('\\', '\uFFFD5C').replaceAll(':', '\uFFFD3A');
}

function* filesAt(site: Site, path: string, base: string, onSkipped: OnSkipped): Generator<Entry> {
  for (const { folder, files } of walk(site, path, Number.POSITIVE_INFINITY, onSkipped)) {
    for (const { name } of files) {
      let opened: OpenFile;
      try {
        opened = folder.file(name);
      } catch (error) {
        onSkipped(folder.pathOf(name), reasonOf(error));
        continue;
      }
      using file = opened;
      // Without the bits that would let evidence be run by mistake.
      const facts = { mtime: file.stats.mtime, mode: 0o100_000 | Number(file.stats.mode & 0o666n) };
      yield [entryName(relative(base, folder.pathOf(name))), chunksOf(file), facts];
    }
  }
}

function* entriesOf(site: Site, { type, path, file_id, process }: Collection, onSkipped: OnSkipped): Generator<Entry> {
  if (type === 'registry') {
    if (!systemJobs.exportRegistry) throw new Refusal('only Windows has a registry, and this host does not run it');
    return yield* systemJobs.exportRegistry(site, path, onSkipped);
  }
  if (type === 'memory' && process) return yield* systemJobs.dumpMemory(site, process, onSkipped);
  if (type === 'logs' && !path) {
    for (const folder of systemJobs.logFolders.filter(existsSync)) yield* filesAt(site, folder, '/', onSkipped);
    return yield* systemJobs.exportLogs?.(site, onSkipped) ?? [];
  }
  if (!path) throw new Refusal('a path is required');
  requireSameFileAt(path, file_id);
  const real = Folder.resolve(path);
  using parent = Folder.around(real);
  if (type === 'file') parent.file(basename(real))[Symbol.dispose]();
  if (type === 'directory') parent.child(basename(real))[Symbol.dispose]();
  yield* filesAt(site, real, parent.path, onSkipped);
}

/** Packs evidence into a zip archive in the state folder, from which the server fetches it piece by piece. */
export async function collect(site: Site, collection: Collection): Promise<ResultOf<'collect_artifact'>> {
  const { artifact_id, type, path, process } = collection;
  const folder = ownFolder(site, 'artifacts');
  const zip = new ZipFile();
  const whole = createHash('sha256');
  const content = createHash('sha256');
  const skipped = new BoundedList<Failure>(SKIPPED_BYTES);
  const totals = { size_bytes: 0, file_count: 0 };

  async function* measured(chunks: AsyncIterable<string | Buffer>): AsyncGenerator<string | Buffer> {
    for await (const chunk of chunks) {
      // Each mebibyte, since the pieces are small.
      if (totals.size_bytes % 2 ** 20 < chunk.length) requireRoom(site, folder, 2 ** 20);
      totals.size_bytes += chunk.length;
      if (totals.size_bytes > MOST_BYTES) throw new Error('the archive would be larger than 4 GiB');
      whole.update(chunk);
      yield chunk;
    }
  }
  async function fill(): Promise<void> {
    for (const [name, chunks, facts] of entriesOf(site, collection, (path, reason) => skipped.add({ path, reason }))) {
      const stream = Readable.from(chunks, { objectMode: false });
      zip.addReadStream(stream, name, { ...facts, compressionLevel: type === 'memory' ? 1 : 6 });
      if (type === 'file') stream.on('data', (chunk) => content.update(chunk));
      await finished(stream);
      totals.file_count += 1;
    }
    zip.end();
  }

  const target = join(folder, artifact_id);
  try {
    const output = createWriteStream('', { fd: openSync(target, 'wx', 0o600), flush: true });
    await Promise.all([fill(), pipeline(zip.outputStream, measured, output)]);
  } catch (error) {
    rmSync(target, { force: true });
    throw error;
  }
  const subject = type === 'memory' ? `memory-${process?.pid}` : basename(path ?? type);
  return {
    artifact_id,
    file_name: `${subject}.zip`,
    ...totals,
    sha256: whole.digest('hex'),
    skipped: skipped.items,
    content_sha256: type === 'file' ? content.digest('hex') : undefined,
  };
}
