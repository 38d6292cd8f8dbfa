// Why a part of the sensor does not run on a host, and what its administrator can do about it.
import { errorCode, errorMessage } from '../../../../common/errors.ts';
import { HANDLER } from './constants.ts';

export const HANDLERS = Object.keys(HANDLER) as (keyof typeof HANDLER)[];
/** In the order of attaching, so that no process has a start without an end. */
export const TRACEPOINTS = ['on_exit', 'on_exec', 'on_fork', 'on_call'] as const;
export type ProgramName = (typeof TRACEPOINTS | typeof HANDLERS)[number];

export class Trouble extends Error {
  constructor(
    cause: string,
    readonly cure: string,
    /** False if only one program is affected. */
    readonly isTotal = true,
  ) {
    super(cause);
  }
}
export type Troubles = Partial<Record<ProgramName, Trouble>>;

export const AS_ROOT = 'Run it as root.';
export const NEWER_KERNEL = 'Boot a kernel from 5.10 on that has BTF, as those of Debian 11 and later do.';
const REPORT = "Upgrade the agent. If that does not help, report this message with the kernel's version.";
const ALLOW =
  'Run the agent on the host and not in a container, and let it use eBPF: check kernel lockdown, SELinux and seccomp.';

export function refusalOf(program: string, reason: string): Trouble {
  return new Trouble(`the kernel refused ${program} (${reason})`, REPORT, false);
}

/** For an error that leaves no program running. */
export function totalTrouble(error: unknown): Troubles {
  const cure = { EPERM: ALLOW, EACCES: ALLOW, EINVAL: NEWER_KERNEL, ENOSYS: NEWER_KERNEL }[errorCode(error) ?? ''];
  const trouble = error instanceof Trouble ? error : new Trouble(errorMessage(error), cure ?? REPORT);
  return Object.fromEntries([...TRACEPOINTS, ...HANDLERS].map((name) => [name, trouble]));
}
