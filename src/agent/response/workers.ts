import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { attempt } from '../../common/errors.ts';
import { agentScript } from '../../common/package-files.ts';
import { FAULTS } from './faults.ts';
import type { JobInput, JobName, JobResult } from './jobs.ts';
import type { Site } from './site.ts';

/** The jobs of a lane take turns. */
const LANES = {
  recover: 'quarantine',
  quarantine_file: 'quarantine',
  restore_quarantined: 'quarantine',
  delete_quarantined: 'quarantine',
  list_quarantine: 'quarantine',
  place_decoys: 'decoys',
  create_snapshot: 'snapshots',
  delete_snapshot: 'snapshots',
  restore_files: 'snapshots',
  list_snapshots: 'snapshots',
  remediate: 'snapshots',
  undo_restore: 'snapshots',
  collect: 'collect',
  check_file: 'check',
  find_encrypted_files: 'search',
  unpack_bundle: 'upgrade',
} satisfies Record<JobName, string>;

/** Runs each job on a fresh thread, whose memory goes back to the host when it ends. */
export class Workers {
  readonly stopping = new AbortController();
  private readonly lanes = new Map<string, Promise<unknown>>();
  private recovered: Promise<unknown> | undefined;

  constructor(readonly site: Site) {}

  /** Once, before any other job. */
  recoverQuarantine(): void {
    const names = new Set(attempt(() => readdirSync(join(this.site.stateDir, 'quarantine'))));
    const wasInterrupted = [...names].some((name) => !names.has(name.replace(/\.\w+$/, '.json')));
    if (wasInterrupted) this.recovered = this.run('recover', {}).catch(() => {});
  }

  run<Name extends JobName>(job: Name, input: JobInput<Name>): Promise<JobResult<Name>> {
    return this.inTurn(LANES[job], () => this.start(job, input));
  }

  inTurn<Result>(lane: string, work: () => Promise<Result>): Promise<Result> {
    const turn = Promise.allSettled([this.recovered, this.lanes.get(lane)]).then(() => {
      this.stopping.signal.throwIfAborted();
      return work();
    });
    this.lanes.set(
      lane,
      turn.then(
        () => {},
        () => {},
      ),
    );
    return turn;
  }

  /** Every job is safe to cut short, as a crash would. */
  stop(): void {
    this.stopping.abort(new Error('the agent stopped while it was running the command'));
  }

  private async start<Result>(job: JobName, input: object): Promise<Result> {
    const worker = new Worker(agentScript('worker'), {
      workerData: { job, site: this.site, input },
      execArgv: [],
      // Elsewhere files are opened behind Node's back, and it would warn of each.
      trackUnmanagedFds: process.platform === 'linux',
    });
    const { signal } = this.stopping;
    let cutShort = (): void => {};
    try {
      return await new Promise<Result>((resolve, reject) => {
        cutShort = (): void => reject(signal.reason);
        signal.addEventListener('abort', cutShort);
        worker.once('error', reject).once('message', ({ result, failure }) => {
          if (failure) reject(new FAULTS[failure.status as keyof typeof FAULTS](failure.reason));
          else resolve(result);
        });
      });
    } finally {
      signal.removeEventListener('abort', cutShort);
      void worker.terminate();
    }
  }
}
