import type { ServerAddress } from '../../common/dial.ts';
import { OperatorError } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import type { AgentStatus } from '../../contract/protocol/status.ts';
import type { OsType } from '../../contract/scalars.ts';
import type { Clock } from '../clock.ts';
import type { Actions } from '../commands/runner.ts';
import type { Tuning } from '../config.ts';
import type { Firewall } from '../isolation/firewall.ts';
import type { Program } from '../launch.ts';
import type { Losses } from '../losses.ts';
import type { Responder } from '../response/responder.ts';
import type { Collectors, Conditions } from '../telemetry/collectors.ts';

export interface Surroundings {
  agentId: string;
  stateDir: string;
  collectors: Collectors;
  losses: Losses;
  clock: Clock;
  log: Log;
  tuning(): Tuning;
  minFreeBytes: number;
  link: {
    server: ServerAddress;
    /** Of the connection that is open now. */
    addresses(): { remote?: string; local?: string };
    sendStatus(): void;
  };
}

/** A host that is being watched. */
export interface Endpoint {
  actions: Actions;
  /** Called after the config has changed. */
  retune(): void;
  status(): Pick<AgentStatus, 'logged_in_users' | 'isolation' | 'protected_paths'>;
  /** Cuts long actions short, so that the agent can stop. */
  interrupt(): void;
  stop(): Promise<void>;
}

/** A running source of events. */
export interface Source {
  retune?(): void;
  stop(): void | Promise<void>;
}

export function endpointOf(responder: Responder, sources: Source[], loggedInUsers: () => string[]): Endpoint {
  return {
    actions: responder.actions,
    status: () => ({ ...responder.status(), logged_in_users: loggedInUsers().slice(0, 256) }),
    interrupt: responder.stop,
    retune(): void {
      for (const part of [...sources, responder]) part.retune?.();
    },
    async stop(): Promise<void> {
      await Promise.all(sources.map((source) => source.stop()));
    },
  };
}

/** All that the agent needs from an operating system. */
export interface Platform {
  osType: OsType;
  osVersion(): string;
  /** Returns the function that releases the lock, or nothing if another process holds it. */
  tryLock(path: string): (() => void) | undefined;
  /** Where a file mode is not enough to keep other users out. */
  makePrivateFolder?(path: string, wasPrivate: boolean): void;
  firewall: Firewall;
  /** What each collector could do here. It watches nothing. */
  examine(): Conditions;
  /** What its user must do for a version of the agent to see and do all. */
  advice?(program: Program): string | undefined;
  isAdministrator(): boolean;
  watch(surroundings: Surroundings): Promise<Endpoint>;
}

/** The agent is built once for each system, and the others' branches are left out. */
export async function thisPlatform(): Promise<Platform> {
  if (process.platform === 'linux') return (await import('./linux/index.ts')).linux();
  else if (process.platform === 'win32') return (await import('./windows/index.ts')).windows();
  else if (process.platform === 'darwin') return (await import('./macos/index.ts')).MACOS;
  throw new OperatorError(`The agent runs on Linux, Windows and macOS, and this is ${process.platform}.`);
}
