import type { Host } from '../host.ts';
import { type ProcessStat, readProcLink, readStat } from '../proc.ts';
import { scriptArgument } from '../process/interpreters.ts';
import { readProgram } from '../process/table.ts';

export const POLL_MS = 100;
// A young process is likely to execute another program, and is read on every poll. The others take turns.
const YOUNG_POLLS = 20;
const POLLS_PER_TURN = 20;

interface Sighting {
  stat: ProcessStat;
  firstPoll: number;
}

/** Finds starts and ends by comparing /proc with how it was. It misses programs that live shorter than a poll. */
export class ProcessPoller {
  private readonly seen = new Map<number, Sighting>();
  private readonly timer = setInterval(() => this.poll(), POLL_MS);
  private polls = 0;

  constructor(private readonly host: Host) {
    for (const stat of host.scope.pids().map(readStat)) if (stat) this.seen.set(stat.pid, { stat, firstPoll: 0 });
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private poll(): void {
    this.polls += 1;
    const pids = new Set(this.host.scope.pids());
    for (const pid of this.seen.keys()) if (!pids.has(pid)) this.end(pid);
    for (const pid of pids) {
      const age = this.polls - (this.seen.get(pid)?.firstPoll ?? this.polls);
      if (age < YOUNG_POLLS || (pid + this.polls) % POLLS_PER_TURN === 0) this.inspect(pid);
    }
  }

  private inspect(pid: number): void {
    const stat = readStat(pid);
    if (!stat || stat.hasEnded || stat.startTicks !== this.seen.get(pid)?.stat.startTicks) this.end(pid);
    if (!stat || stat.hasEnded) return;
    const before = this.seen.get(pid);
    const isSameProgram = before?.stat.hasExecuted && before.stat.programMark === stat.programMark;
    // A start that cannot be read yet is left for the next poll.
    if (stat.hasExecuted && !stat.isKernelThread && !isSameProgram && !this.start(stat)) return;
    this.seen.set(pid, { stat, firstPoll: before?.firstPoll ?? this.polls });
  }

  private start(stat: ProcessStat): boolean {
    const { table, processes } = this.host;
    const { pid, ppid } = stat;
    const found = readProgram(stat);
    if (!found) return false;
    // No environment: /proc gives all of it or nothing, and the agent reads only what is on its list.
    const folder = readProcLink(pid, 'cwd');
    const name = scriptArgument(found.program, found.args);
    const root = readProcLink(pid, 'root') ?? '/';
    processes.started({
      process: table.executed(stat, found.program, ppid, () => table.withPid(ppid)),
      folder,
      script: name === undefined ? undefined : { name, root, folder: folder ?? '', reach: `/proc/${pid}/root` },
      version: found.version,
      reach: (path) => [`/proc/${pid}/root${path}`],
    });
    return true;
  }

  private end(pid: number): void {
    const sighting = this.seen.get(pid);
    this.seen.delete(pid);
    if (sighting) this.host.processes.ended(this.host.table.ended(sighting.stat));
  }
}
