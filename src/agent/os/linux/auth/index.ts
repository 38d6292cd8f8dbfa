import { accessSync, constants, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../../../common/errors.ts';
import { type Condition, RUNNING } from '../../../telemetry/collectors.ts';
import type { Source } from '../../platform.ts';
import { AS_ROOT } from '../bpf/troubles.ts';
import type { Host } from '../host.ts';
import { JournalFollower } from './journal.ts';
import { LogFileFollower, type LogListener } from './log-file.ts';
import { AuthParser } from './parse.ts';

const LOG_FILES = ['/var/log/auth.log', '/var/log/secure'];
const JOURNAL_SOCKET = '/run/systemd/journal/socket';
const JOURNALCTL = ['/usr/bin/journalctl', '/bin/journalctl'];

type AuthLog = { condition: Condition; journalctl?: string; file?: string };

/** The journal comes first, because an auth.log may be left over from a logger that no longer runs. */
export function findAuthLog(): AuthLog {
  const journalctl = existsSync(JOURNAL_SOCKET) ? JOURNALCTL.find((path) => existsSync(path)) : undefined;
  if (journalctl) {
    const limited: Condition = {
      status: 'degraded',
      reason: "Without root, the journal may show only the agent's own user.",
      cure: AS_ROOT,
    };
    return { journalctl, condition: process.geteuid?.() === 0 ? RUNNING : limited };
  }
  const file = LOG_FILES.find((path) => existsSync(path));
  if (!file)
    return { condition: { status: 'unsupported', reason: `There is no journal, and no ${LOG_FILES.join(' or ')}.` } };
  const isReadable = attempt(() => accessSync(file, constants.R_OK) ?? true);
  return isReadable
    ? { file, condition: RUNNING }
    : { condition: { status: 'error', reason: `${file} cannot be read without root.`, cure: AS_ROOT } };
}

const SEARCH_MS = 5000;

/** Reports sign-ins, including those that were logged while the agent was not running. */
export class AuthWatcher implements Source {
  private readonly parser = new AuthParser();
  private readonly positionFile: string;
  private readonly searching: NodeJS.Timeout;
  private follower?: Source;

  constructor(private readonly host: Host) {
    this.positionFile = join(host.stateDir, 'auth-position');
    // At boot, the agent may be up before the logger is.
    this.searching = setInterval(() => this.search(), SEARCH_MS);
    this.search();
  }

  async stop(): Promise<void> {
    clearInterval(this.searching);
    await this.follower?.stop();
  }

  private search(): void {
    const { collectors } = this.host;
    const { condition, journalctl, file } = findAuthLog();
    collectors.setCondition('auth', condition);
    const position = attempt(() => readFileSync(this.positionFile, 'utf8'));
    const listener: LogListener = {
      message: (message) => {
        for (const auth of this.parser.parse(message)) collectors.emit('auth', auth);
      },
      reached: (reached) => attempt(() => writeFileSync(this.positionFile, reached)),
    };
    const onTrouble = (reason?: string): void =>
      collectors.setCondition('auth', reason ? { status: 'error', reason } : condition);
    if (journalctl) this.follower = new JournalFollower(journalctl, position, listener, onTrouble);
    else if (file) this.follower = attempt(() => new LogFileFollower(file, position, listener));
    if (this.follower) clearInterval(this.searching);
  }
}
