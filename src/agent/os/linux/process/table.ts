import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../../common/crypto.ts';
import { attempt } from '../../../../common/errors.ts';
import { UNKNOWN_FILE } from '../../../../contract/protocol/targets.ts';
import { type FileVersion, fileIdOf, versionOf } from '../../../enrich/file-id.ts';
import {
  MAX_ARGUMENT_BYTES,
  nulSeparated,
  type ProcessId,
  type ProcessStat,
  readArguments,
  readProcLink,
  readStat,
  readUids,
} from '../proc.ts';
import type { Scope } from '../scope.ts';
import { readContainerId } from './containers.ts';
import { invokedNames, readInvokedName } from './invoked-names.ts';

const MAX_BYTES = 4 * 1024 * 1024;
const ENTRY_OVERHEAD_BYTES = 400;
const MAX_ANCESTORS = 8;

/** What a process is running. */
export interface Program {
  name: string;
  path?: string;
  /** The other names that it was run by. */
  invokedAs?: string[];
  fileId?: string;
  cmdline: string;
  cmdlineTruncated: boolean;
  uid: number;
  euid: number;
  containerId?: string;
}

export interface Ancestor {
  pid: number;
  name: string;
  entity_id: string;
}

export interface Process extends ProcessId {
  entityId: string;
  program: Program;
  /** These three are as they were at the fork, because the parent may be gone by the time that we are asked. */
  ppid: number;
  parentProgram?: Program;
  ancestors: Ancestor[];
  /** Set while it has run no program of its own: the process whose start did. Its own start and end are not reported. */
  forkedFrom?: string;
}

export function readProgram({
  pid,
  comm,
}: ProcessStat): { program: Program; args: string[]; version?: FileVersion } | undefined {
  const uids = readUids(pid);
  const bytes = readArguments(pid);
  // There are no arguments while a process is executing a program, or ending.
  if (!uids || !bytes?.length) return undefined;
  const args = nulSeparated(bytes.subarray(0, MAX_ARGUMENT_BYTES));
  // Only root may see which file another user's process runs.
  const path = readProcLink(pid, 'exe');
  const text = {
    name: path ? basename(path) : comm,
    cmdline: args.join(' '),
    cmdlineTruncated: bytes.length > MAX_ARGUMENT_BYTES,
  };
  const version = attempt(() => versionOf(statSync(`/proc/${pid}/exe`, { bigint: true })));
  const file = {
    path,
    invokedAs: invokedNames([readInvokedName(pid) ?? ''], path),
    fileId: version ? fileIdOf(version) : UNKNOWN_FILE,
  };
  return { program: { ...text, ...file, ...uids, containerId: readContainerId(pid) }, args, version };
}

/** The live processes, bounded in size. One that has dropped out is read from /proc again. */
export class ProcessTable {
  private readonly agentAndBoot: string;
  private readonly byPid = new LRUCache<number, Process>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ program }) => ENTRY_OVERHEAD_BYTES + program.cmdline.length,
  });

  constructor(
    agentId: string,
    private readonly scope: Scope,
  ) {
    const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
    this.agentAndBoot = sha256(`${agentId} ${bootId}`).slice(0, 16);
  }

  entityId({ pid, startTicks }: ProcessId): string {
    return `${this.agentAndBoot}-${pid}-${startTicks}`;
  }

  /** Takes in the processes that started before the agent did. */
  takeInventory(): void {
    for (const pid of this.scope.pids()) this.withPid(pid);
  }

  find(id: ProcessId): Process | undefined {
    const process = this.known(id) ?? this.withPid(id.pid);
    return process?.startTicks === id.startTicks ? process : undefined;
  }

  /** Whatever has that pid now. A process that is not known yet is read, and its ancestors with it. */
  withPid(pid: number, depth = 0): Process | undefined {
    const stat = this.scope.contains(pid) ? readStat(pid) : undefined;
    const known = stat && this.known(stat);
    if (!stat || known) return known;
    const program = readProgram(stat)?.program;
    const parent = program && depth < MAX_ANCESTORS ? this.withPid(stat.ppid, depth + 1) : undefined;
    return program && this.add(stat, stat.ppid, parent, program, !stat.hasExecuted);
  }

  forked(id: ProcessId, parentId: ProcessId): void {
    const parent = this.find(parentId);
    if (parent) this.add(id, parent.pid, parent, parent.program, true);
  }

  /** It keeps the parent of its fork: by now it may have been handed to init, as a daemon is. */
  executed(id: ProcessId, program: Program, ppid: number, findParent: () => Process | undefined): Process {
    const forked = this.known(id);
    if (!forked) return this.add(id, ppid, findParent(), program, false);
    const process = { ...forked, program, forkedFrom: undefined };
    this.byPid.set(id.pid, process);
    return process;
  }

  ended(id: ProcessId): Process | undefined {
    const process = this.known(id);
    if (process) this.byPid.delete(id.pid);
    return process;
  }

  /** Without a look at /proc, where a process that has just ended is no more. */
  latestWithPid(pid: number): Process | undefined {
    return this.byPid.get(pid);
  }

  private known({ pid, startTicks }: ProcessId): Process | undefined {
    const process = this.byPid.get(pid);
    return process?.startTicks === startTicks ? process : undefined;
  }

  private add(
    { pid, startTicks }: ProcessId,
    ppid: number,
    parent: Process | undefined,
    program: Program,
    isFork: boolean,
  ): Process {
    const above = parent && { pid: parent.pid, name: parent.program.name, entity_id: parent.entityId };
    const process = {
      pid,
      startTicks,
      entityId: this.entityId({ pid, startTicks }),
      program,
      ppid,
      parentProgram: parent?.program,
      ancestors: above ? [above, ...parent.ancestors.slice(0, MAX_ANCESTORS - 1)] : [],
      forkedFrom: isFork ? (parent?.forkedFrom ?? parent?.entityId) : undefined,
    };
    this.byPid.set(pid, process);
    return process;
  }
}
