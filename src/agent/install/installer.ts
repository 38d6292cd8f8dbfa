import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { idOf } from '../../common/bundles/manifest.ts';
import { attempt, OperatorError } from '../../common/errors.ts';
import { readJsonIfPresent } from '../../common/files.ts';
import { createLog } from '../../common/log.ts';
import { VERSION } from '../../common/package-files.ts';
import { variableOf } from '../../common/settings.ts';
import { MANIFEST_FILE, signedBundle } from '../../contract/protocol/bundle.ts';
import { enroll } from '../enroll.ts';
import { describeHost } from '../host.ts';
import { releaseLocally } from '../isolation/isolation.ts';
import type { Platform } from '../os/platform.ts';
import { placeDecoys } from '../response/ransomware/decoys.ts';
import type { AgentSettings } from '../settings.ts';
import { readIdentity } from '../state.ts';
import { IDENTITY_FILE, LOCK_FILE } from '../state-files.ts';
import { expectStop, runningPid } from '../telemetry/lifecycle.ts';
import { describeSight } from '../telemetry/sight.ts';
import {
  COMMAND,
  currentId,
  DEFAULT_STATE_DIR,
  HOME,
  installedStateDir,
  keepOnly,
  makeCurrent,
  programOf,
  readVariables,
  writeVariables,
} from './home.ts';
import { serviceManager } from './services/index.ts';
import { unpackBundle } from './unpack.ts';
import { upgradeRecord } from './upgrade-record.ts';

const WAIT_MS = 60_000;

function isLocked(platform: Platform, stateDir: string): boolean {
  const release = platform.tryLock(join(stateDir, LOCK_FILE));
  release?.();
  return !release;
}

/** A marker may outlast its agent, and a lock may not. */
function agentPid(platform: Platform, stateDir: string): number | undefined {
  const pid = runningPid(stateDir);
  return pid && attempt(() => process.kill(pid, 0)) && isLocked(platform, stateDir) ? pid : undefined;
}

async function until(isDone: () => unknown, failure: string): Promise<void> {
  for (const giveUpAt = performance.now() + WAIT_MS; !isDone(); await sleep(100))
    if (performance.now() > giveUpAt) throw new OperatorError(failure);
}

async function stopAgent(platform: Platform, stateDir: string, reason: 'restart' | 'uninstall'): Promise<void> {
  const pid = agentPid(platform, stateDir);
  if (pid) expectStop(stateDir, reason);
  const manager = serviceManager();
  manager.stop(pid);
  // Its marker goes first, and it may then send its last events for seconds.
  await until(() => !manager.isStopping?.() && !(pid && isLocked(platform, stateDir)), 'The agent does not stop.');
  // It frees its lock a moment before it ends.
  if (pid) await sleep(500);
}

/** `from` holds the bundle's three files. Returns what to tell the user. */
export async function install(platform: Platform, from: string, settings: AgentSettings): Promise<string> {
  const signed = readJsonIfPresent(join(from, MANIFEST_FILE), signedBundle);
  if (!signed) throw new OperatorError(`There is no ${MANIFEST_FILE} in ${from}.`);
  const id = idOf(signed);
  const oldId = currentId();
  const oldStateDir = installedStateDir();
  const stateDir = resolve(settings.stateDir);
  const { spoolMb, minFreeMb, logLevel, publisherKey } = settings;
  const kept = Object.entries({ stateDir, spoolMb, minFreeMb, logLevel, publisherKey });
  const variables = Object.fromEntries(
    kept.flatMap(([key, value]) => (value === undefined ? [] : [[variableOf(key), String(value)]])),
  );

  // It would be another agent, and nobody could lift the first one's isolation or restore from its quarantine.
  if (oldId && stateDir !== oldStateDir && existsSync(join(oldStateDir, IDENTITY_FILE)))
    throw new OperatorError(`An agent is installed with its state in ${oldStateDir}. First run: ${COMMAND} uninstall`);

  // Nothing that runs is touched until the server has taken the key. The same key gets the same agent again.
  const identity = readIdentity(stateDir, platform);
  const request = { identity, settings, host: describeHost(platform), log: createLog('warn') };
  const enrollment = await enroll({ ...request, signal: AbortSignal.timeout(WAIT_MS) });
  const isAsBefore = isDeepStrictEqual(JSON.parse(JSON.stringify([id, variables, enrollment])), [
    oldId,
    readVariables(),
    identity.enrollment,
  ]);
  if (isAsBefore && agentPid(platform, stateDir))
    return `Picket ${VERSION} is already installed and running.\n${describeSight(platform.examine())}`.trim();

  mkdirSync(HOME, { recursive: true });
  unpackBundle(signed, { runtime: join(from, 'runtime'), program: join(from, 'program') });
  await stopAgent(platform, oldStateDir, 'restart');
  if (agentPid(platform, stateDir)) throw new OperatorError(`Another agent is using ${stateDir}. Stop it first.`);
  identity.enrolled(enrollment);
  upgradeRecord.remove(stateDir);
  writeVariables(variables);
  makeCurrent(id);
  keepOnly([id]);
  // Before the agent starts, which would report this look at the kernel as an event.
  const sight = describeSight(platform.examine());
  const manager = serviceManager();
  manager.start(stateDir);
  await until(() => agentPid(platform, stateDir), `The agent did not start. See ${manager.logOf(stateDir)}`);
  return [
    `Picket ${VERSION} is installed, as agent ${enrollment.agent_id}. ${manager.howItRuns}`,
    `To see what it can watch here: ${COMMAND} doctor`,
    platform.advice?.(programOf(id)),
    sight,
  ]
    .filter(Boolean)
    .join('\n');
}

/** The state folder stays, with the quarantine, the snapshots and the agent's identity. */
export async function uninstall(platform: Platform): Promise<string> {
  if (!currentId()) throw new OperatorError(`No agent is installed in ${HOME}.`);
  const stateDir = installedStateDir();
  const flag = stateDir === DEFAULT_STATE_DIR ? '' : ' with that --state-dir';
  await stopAgent(platform, stateDir, 'uninstall');
  // Before anything is removed, so that a failure leaves the means to try again.
  const wasIsolated = releaseLocally(platform.firewall, stateDir);
  attempt(() => placeDecoys({ stateDir, minFreeBytes: 0 }, []));
  serviceManager().remove();
  keepOnly([]);
  for (const name of readdirSync(HOME)) attempt(() => rmSync(join(HOME, name), { recursive: true }));
  attempt(() => rmSync(HOME, { recursive: true }));
  return [
    `The agent is removed${wasIsolated ? ', and the isolation is lifted' : ''}.`,
    `Its quarantine, snapshots and identity stay in ${stateDir}. If you install it again${flag}, it goes on with them.`,
    ...(existsSync(HOME) ? [`Some files were in use. You can delete ${HOME} now.`] : []),
  ].join('\n');
}
