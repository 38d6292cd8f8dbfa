import { uptime } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ProcessListing } from '../../../../contract/protocol/processes.ts';
import { SECOND_MS, toIso } from '../../../../contract/time.ts';
import { ProcessList } from '../../../response/process-list.ts';
import type { Host } from '../host.ts';
import { readStat, readUids, TICKS_PER_SECOND } from '../proc.ts';
import { readProgram } from './table.ts';

const PROCESSES_PER_TURN = 100;

/** What is running now, read afresh from /proc. */
export async function listProcesses({ scope, table, users, processes, clock }: Host): Promise<ProcessListing> {
  const bootTime = clock.at() - uptime() * SECOND_MS;
  const list = new ProcessList();
  for (const [index, pid] of scope.pids().entries()) {
    if (index % PROCESSES_PER_TURN === 0) await nextTurn();
    const stat = readStat(pid);
    const program = stat && readProgram(stat)?.program;
    const ids = program ?? readUids(pid);
    if (!stat || stat.hasEnded || !ids) continue;
    const process = {
      pid,
      ppid: stat.ppid,
      name: program?.name ?? stat.comm,
      path: program?.path ?? null,
      cmdline: program?.cmdline ?? null,
      user: program ? processes.userOf(pid, program) : users.of(ids.uid),
      startTime: toIso(Math.round(bootTime + (stat.startTicks * SECOND_MS) / TICKS_PER_SECOND)),
      isElevated: ids.euid === 0,
      entityId: table.entityId(stat),
    };
    if (!list.add(process)) break;
  }
  return list;
}
