import { realpathSync } from 'node:fs';
import { attempt } from '../../common/errors.ts';
import type { ActionName, ActionParameters, Outcome } from '../../contract/protocol/commands.ts';
import type { ProcessListing } from '../../contract/protocol/processes.ts';
import type { AgentStatus } from '../../contract/protocol/status.ts';
import { MINUTE_MS } from '../../contract/time.ts';
import type { Actions } from '../commands/runner.ts';
import type { Firewall } from '../isolation/firewall.ts';
import { Isolation } from '../isolation/isolation.ts';
import type { Surroundings } from '../os/platform.ts';
import { NotFound, PROCESS_GONE, Refusal } from './faults.ts';
import { Guard, type Pursuit } from './ransomware/guard.ts';
import { fillReserve } from './reserve.ts';
import { scan } from './scan/scanner.ts';
import { receiveScanSet, scanSetFile } from './scan/sets.ts';
import { ownFolder } from './site.ts';
import { overlaps, presentSnapshot, readRecords } from './snapshots/records.ts';
import { budgetOf, Protection } from './snapshots/schedule.ts';
import { StagedArtifacts } from './staged-artifacts.ts';
import type { DumpTarget } from './system.ts';
import { Workers } from './workers.ts';

// A rule that fits every file must not fill the spool. The scan's result has them all.
const MOST_HIT_EVENTS = 1000;
const REFILL_MS = 10 * MINUTE_MS;

type Deeds = { [Name in ActionName]?: (parameters: ActionParameters<Name>) => unknown };

export interface Responder {
  actions: Actions;
  status(): Pick<AgentStatus, 'isolation' | 'protected_paths'>;
  retune(): void;
  stop(): void;
}

export type ProcessTarget = ActionParameters<'kill_process'>;

/** What the responses need from a system, besides its files. */
export interface Controls {
  /** Set for a practice host. */
  scratchFolder?: string;
  firewall: Firewall;
  pursuit: Pursuit;
  listProcesses(): Promise<ProcessListing>;
  kill(target: ProcessTarget): Promise<Outcome>;
  findProcess(target: ProcessTarget): Promise<DumpTarget | undefined>;
  hasCheapSnapshots(path: string): Promise<boolean>;
  /** The system deletes snapshots when it sees fit, so a list must ask it. */
  losesSnapshots?: true;
}

async function processToDump(controls: Controls, { pid = 0, entity_id }: Partial<ProcessTarget>): Promise<DumpTarget> {
  if (pid === process.pid) throw new Refusal("the agent's own memory holds its key");
  return (await controls.findProcess({ pid, entity_id })) ?? Promise.reject(new NotFound(PROCESS_GONE));
}

/** All that an agent can be told to do to its host, and what it does by itself to protect it. */
export function createResponder(host: Surroundings, controls: Controls): Responder {
  const { collectors, stateDir, log, tuning, link } = host;
  const { scratchFolder, firewall, hasCheapSnapshots } = controls;
  const site = {
    stateDir,
    minFreeBytes: host.minFreeBytes,
    scratchFolder: scratchFolder && realpathSync(scratchFolder),
  };
  const workers = new Workers(site);
  workers.recoverQuarantine();
  const staged = new StagedArtifacts(site);
  const protection = new Protection(workers, () => tuning().config, {
    log,
    hasCheapSnapshots,
    onChange: link.sendStatus,
  });
  const isolation = new Isolation({
    firewall,
    stateDir,
    log,
    server: link.server,
    serverAddress: link.addresses,
    onChange: (operation) => {
      if (operation) collectors.emit('isolation_change', { operation });
      link.sendStatus();
    },
  });
  new Guard(host, workers, controls.pursuit);
  attempt(() => staged.dropOld());
  // A folder takes space too.
  attempt(() => ownFolder(site, 'quarantine'));
  const refill = (): void => void workers.inTurn('quarantine', () => fillReserve(site)).catch(() => {});
  const refilling = setInterval(refill, REFILL_MS).unref();
  refill();

  const deeds: Deeds = {
    list_processes: () => controls.listProcesses(),
    isolate_network: (given) => {
      if (site.scratchFolder) throw new Refusal("a practice host shares this machine's network, and is never isolated");
      return workers.inTurn('isolation', () => isolation.isolate(given));
    },
    unisolate_network: () =>
      site.scratchFolder ? { was_isolated: false } : workers.inTurn('isolation', async () => isolation.release()),
    isolation_status: () => ({ isolation: isolation.status() }),
    quarantine_file: (given) => workers.run('quarantine_file', given),
    list_quarantine: (given) => workers.run('list_quarantine', given),
    restore_quarantined: (given) => workers.run('restore_quarantined', given),
    delete_quarantined: (given) => workers.run('delete_quarantined', given),
    collect_artifact: async (given) => {
      attempt(() => staged.dropOld());
      return workers.run('collect', {
        ...given,
        process: given.type === 'memory' ? await processToDump(controls, given) : undefined,
      });
    },
    read_artifact: ({ id, offset }) => staged.read(id, offset),
    drop_artifact: ({ id }) => staged.drop(id),
    load_scan_set: (piece) => receiveScanSet(site, piece),
    scan_path: async ({ path, file_id, recursive, max_depth, scan_set }) => {
      if (!scan_set) throw new Refusal('the order names no scan rules');
      if (file_id) await workers.run('check_file', { path, file_id });
      const order = { site, path, levels: recursive ? max_depth : 0, setFile: scanSetFile(site, scan_set) };
      let hits = 0;
      return workers.inTurn('scan', () =>
        scan(
          order,
          ({ severity, rule_name: _, ...hit }) => {
            if (++hits <= MOST_HIT_EVENTS) collectors.emit('scan_hit', { ...hit, level: severity });
          },
          workers.stopping.signal,
        ),
      );
    },
    create_snapshot: ({ volume }) =>
      workers
        .run('create_snapshot', { volume, budgetBytes: budgetOf(tuning().config) })
        .finally(() => protection.refresh()),
    list_snapshots: async ({ volume }) => {
      if (controls.losesSnapshots)
        return { snapshots: await workers.run('list_snapshots', { volume }).finally(() => protection.refresh()) };
      const real = attempt(() => realpathSync(volume)) ?? volume;
      return {
        snapshots: readRecords(site)
          .filter((record) => overlaps(record, real))
          .map(presentSnapshot),
      };
    },
    delete_snapshot: (given) => workers.run('delete_snapshot', given).finally(() => protection.refresh()),
    restore_files: (given) => workers.run('restore_files', given),
    find_encrypted_files: (given) => workers.run('find_encrypted_files', given),
    remediate: ({ path, encrypted_files, dry_run }) =>
      workers.run('remediate', { path, named: encrypted_files, dryRun: dry_run }),
    undo_restore: (given) => workers.run('undo_restore', given),
  };
  const actions = Object.entries(deeds).map(([name, deed]) => [
    name,
    async (parameters: never) => ({ status: 'succeeded', result: (await deed(parameters)) ?? {} }),
  ]);
  return {
    actions: { ...Object.fromEntries(actions), kill_process: (target) => controls.kill(target) },
    status: () => ({ isolation: isolation.status(), protected_paths: protection.status() }),
    retune: () => protection.check(),
    stop: (): void => {
      clearInterval(refilling);
      for (const part of [workers, protection, isolation]) part.stop();
    },
  };
}
