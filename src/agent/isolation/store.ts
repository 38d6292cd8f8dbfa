import { existsSync, fsyncSync, ftruncateSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../../common/crypto.ts';
import { attempt } from '../../common/errors.ts';
import { readJsonIfPresent, renamePatiently, syncFolder, writeFileAtomic } from '../../common/files.ts';
import { fileCalls } from '../files/calls.ts';
import { held } from '../files/open-file.ts';

// Enough for the longest list of allowed addresses.
const FILE_BYTES = 16 * 1024;

const stored = z.object({
  enabled_at: z.string(),
  enabled_by: z.string(),
  allowed_ips: z.array(z.string()),
  server: z.object({ addresses: z.array(z.string()), port: z.int(), isThisHost: z.boolean() }),
  /** False until the server has been reached through the rules. */
  confirmed: z.boolean(),
});
export type Stored = z.output<typeof stored>;

/** Where an isolation was saved. In `memory` it outlasts the agent, but not a reboot. */
export type Saved = 'disk' | 'memory' | 'nowhere';

const succeeds = (work: () => void): boolean => attempt(() => work() ?? true) === true;

/** Remembers an isolation. An attacker can fill a disk, so saving needs no free space: the blocks are set aside before. */
export class IsolationStore {
  private readonly file: string;
  private readonly spare: string;
  private readonly inMemory?: string;

  constructor(private readonly stateDir: string) {
    this.file = join(stateDir, 'isolation.json');
    this.spare = join(stateDir, 'isolation.spare');
    const folder = attempt(() => statSync(stateDir));
    if (process.platform === 'linux')
      this.inMemory = `/run/picket-isolation-${sha256(`${folder?.dev} ${folder?.ino}`).slice(0, 16)}.json`;
  }

  exists(): boolean {
    return existsSync(this.file) || this.isInMemory();
  }

  isInMemory(): boolean {
    return this.inMemory !== undefined && existsSync(this.inMemory);
  }

  read(): Stored | undefined {
    return (this.inMemory && readJsonIfPresent(this.inMemory, stored)) || readJsonIfPresent(this.file, stored);
  }

  /** It does nothing on a disk that is already full. */
  setSpaceAside(): void {
    if (attempt(() => statSync(this.spare).size >= FILE_BYTES)) return;
    if (succeeds(() => this.makeSpare())) return;
    attempt(() => rmSync(this.spare, { force: true }));
  }

  save(state: Stored): Saved {
    const { inMemory } = this;
    const text = JSON.stringify(state).padEnd(FILE_BYTES);
    if (!succeeds(() => this.saveInSpare(text)))
      return inMemory && succeeds(() => writeFileAtomic(inMemory, text)) ? 'memory' : 'nowhere';
    if (inMemory) attempt(() => rmSync(inMemory, { force: true }));
    this.setSpaceAside();
    return 'disk';
  }

  remove(): void {
    if (this.inMemory && existsSync(this.inMemory)) rmSync(this.inMemory);
    if (!existsSync(this.file)) return;
    // Its blocks serve the next isolation, since whoever fills the disk would take them at once.
    if (existsSync(this.spare)) rmSync(this.file);
    else renamePatiently(this.file, this.spare);
    syncFolder(this.stateDir);
  }

  private makeSpare(): void {
    using spare = held(openSync(this.spare, 'w', 0o600));
    fileCalls.keepInPlace?.(spare.fd);
    writeFileSync(spare.fd, ' '.repeat(FILE_BYTES));
    fsyncSync(spare.fd);
  }

  private saveInSpare(text: string): void {
    this.setSpaceAside();
    // On a full disk, a save before this one has used the spare up.
    const target = existsSync(this.spare) ? this.spare : this.file;
    {
      using file = held(openSync(target, 'r+'));
      writeFileSync(file.fd, text);
      ftruncateSync(file.fd, Buffer.byteLength(text));
      fsyncSync(file.fd);
    }
    renamePatiently(target, this.file);
    syncFolder(this.stateDir);
  }
}
