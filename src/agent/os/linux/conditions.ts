import { type Condition, type Conditions, degraded, RUNNING, unsupported } from '../../telemetry/collectors.ts';
import { findAuthLog } from './auth/index.ts';
import { AS_ROOT, type Trouble, type Troubles } from './bpf/troubles.ts';
import { POLL_MS } from './polling/processes.ts';
import { SOCKET_POLL_MS } from './polling/sockets.ts';
import type { Scope } from './scope.ts';

export const WATCHING_FOLDERS = 'Watching only watch_paths with inotify, which does not name the process.';

/** `instead` says what the collector does without its program, if it can do anything. */
export function conditionWith(trouble: Trouble | undefined, instead?: string): Condition {
  if (!trouble) return RUNNING;
  const cause = `${trouble.isTotal ? 'No eBPF' : 'Part of eBPF is missing'}: ${trouble.message}.`;
  if (instead) return degraded(`${cause} ${instead}`, trouble.cure);
  return { status: trouble.isTotal ? 'unsupported' : 'error', reason: cause, cure: trouble.cure };
}

function processCondition({ on_exec, on_exit, on_fork }: Troubles): Condition {
  if (on_exec) return conditionWith(on_exec, `Polling /proc every ${POLL_MS} ms, which misses short-lived programs.`);
  if (on_exit) return conditionWith(on_exit, 'The ends of processes are not reported.');
  return conditionWith(on_fork, 'A process may lack its parent.');
}

/** The agent, its installer and `picket doctor` all go by this. */
export function conditionsOf(scope: Scope, troubles: Troubles): Conditions {
  const notOwn = unsupported("A practice host does not look at the machine's own logs, settings or sockets.");
  const systemFiles = (hidden: string): Condition => {
    if (scope.scratchFolder) return notOwn;
    return process.geteuid?.() === 0 ? RUNNING : degraded(`Without root, ${hidden} cannot be read.`, AS_ROOT);
  };
  const pollingSockets = `Reading the socket tables every ${SOCKET_POLL_MS} ms, which misses short connections.`;
  return {
    process: processCondition(troubles),
    file: conditionWith(troubles.on_file, WATCHING_FOLDERS),
    network: troubles.on_socket && scope.scratchFolder ? notOwn : conditionWith(troubles.on_socket, pollingSockets),
    dns: conditionWith(troubles.on_socket),
    registry: unsupported('Only Windows has a registry.'),
    image_load: conditionWith(troubles.on_library),
    process_access: conditionWith(troubles.on_access),
    kernel: conditionWith(troubles.on_kernel),
    auth: scope.scratchFolder ? notOwn : findAuthLog().condition,
    scheduled_task: systemFiles("users' jobs"),
    account: systemFiles('password changes'),
    service: systemFiles("other users' services"),
  };
}
