import { readFileSync, statSync } from 'node:fs';

export const PASSWD = '/etc/passwd';
export const RECHECK_MS = 1000;

export function parsePasswd(text: string): Map<number, string> {
  const accounts = [...text.matchAll(/^([^:\n]{1,256}):[^:\n]*:(\d+):/gm)];
  // Reversed, so that the first of several names for one uid wins, as it does for the system.
  return new Map(accounts.reverse().map(([, name = '', uid]) => [Number(uid), name]));
}

/** Reads the file and not the name service, whose lookups can block on a network. */
export class UserNames {
  private names = new Map<number, string>();
  private version = '';
  private checkedAt = Number.NEGATIVE_INFINITY;

  /** The number itself, for a user that the file does not list. */
  of(uid: number): string {
    if (performance.now() - this.checkedAt > RECHECK_MS) this.refresh();
    return this.names.get(uid) ?? String(uid);
  }

  private refresh(): void {
    this.checkedAt = performance.now();
    try {
      const { ino, ctimeMs } = statSync(PASSWD);
      if (this.version === `${ino} ${ctimeMs}`) return;
      this.version = `${ino} ${ctimeMs}`;
      this.names = parsePasswd(readFileSync(PASSWD, 'utf8'));
    } catch {
      // A minimal container may have no such file. Numbers will do.
    }
  }
}
