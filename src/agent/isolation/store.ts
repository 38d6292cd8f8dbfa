import { existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../../common/crypto.ts';
import { attempt } from '../../common/errors.ts';
import { readJsonIfPresent, syncFolder, writeFileAtomic } from '../../common/files.ts';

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

  setSpaceAside(): void {
    if (!existsSync(this.spare)) attempt(() => writeFileAtomic(this.spare, ' '.repeat(FILE_BYTES)));
  }

  save(state: Stored): Saved {
    const { file, inMemory } = this;
    const text = JSON.stringify(state).padEnd(FILE_BYTES);
    const succeeds = (write: () => void): boolean => attempt(() => write() ?? true) === true;
    if (succeeds(() => writeFileAtomic(file, text)) || succeeds(() => this.saveInSpare(text))) {
      if (inMemory) attempt(() => rmSync(inMemory, { force: true }));
      return 'disk';
    }
    return inMemory && succeeds(() => writeFileAtomic(inMemory, text)) ? 'memory' : 'nowhere';
  }

  remove(): void {
    if (this.inMemory && existsSync(this.inMemory)) rmSync(this.inMemory);
    if (!existsSync(this.file)) return;
    // Its blocks serve the next isolation, since whoever fills the disk would take them at once.
    if (existsSync(this.spare)) rmSync(this.file);
    else renameSync(this.file, this.spare);
    syncFolder(this.stateDir);
  }

  private saveInSpare(text: string): void {
    // A save before this one may have used the spare up.
    const target = existsSync(this.spare) ? this.spare : this.file;
    writeFileSync(target, text, { flag: 'r+', flush: true });
    renameSync(target, this.file);
    syncFolder(this.stateDir);
  }
}
