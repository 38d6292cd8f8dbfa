import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../../../common/errors.ts';
import { writeFileAtomic } from '../../../common/files.ts';
import type { PayloadOf } from '../../../contract/telemetry.ts';
import { DAY_MS } from '../../../contract/time.ts';
import { readHead } from '../../enrich/content.ts';
import type { Surroundings } from '../../os/platform.ts';
import { reasonOf } from '../faults.ts';
import { holdFile } from '../snapshots/records.ts';
import type { Workers } from '../workers.ts';
import { Bursts, type Family, type Writer } from './bursts.ts';
import { SAMPLE_BYTES } from './signs.ts';

const HOLD_MS = 3 * DAY_MS;
const REARM_MS = { alert: 30_000, kill: 0 };
// Long enough for the sensor to have handed over the last of what a stopped process did.
const LAST_RECORDS_MS = 250;
// The burst began before its first file was noticed.
const EARLIER_MS = 5000;

type Step = NonNullable<PayloadOf<'ransomware_activity'>['steps']>[number];

export interface Culprits {
  main?: Writer['actor'] & { cmdline?: string };
  /** Halts them at once where the system can. Gives, by pid, what ends each and says whether it did. */
  stop(): Map<number, () => Promise<boolean>>;
}

/** What the guard needs to know of a system's processes. */
export interface Pursuit {
  familyOf(actor: Writer['actor']): string | undefined;
  culpritsOf(family: Family): Culprits;
}

/** Watches for ransomware on the agent itself, so it needs no server. */
export class Guard {
  private readonly bursts = new Bursts({
    writerOf: (change) => this.writerOf(change),
    read: ({ actor }, path) => readHead([actor.container_id ? `/proc/${actor.pid}/root${path}` : path], SAMPLE_BYTES),
    onBurst: (family, reason) =>
      void this.respond(family, reason).catch((err) => this.host.log.error({ err }, 'the ransomware guard failed')),
  });

  constructor(
    private readonly host: Surroundings,
    private readonly workers: Workers,
    private readonly pursuit: Pursuit,
  ) {
    host.collectors.observer = (type, payload): void => {
      if (type.startsWith('file_') && host.tuning().config.ransomware_guard !== 'off')
        this.bursts.observe(type, payload);
    };
  }

  private writerOf({
    pid,
    process_entity_id,
    process_name,
    process_path,
    process_file_id,
    user,
    container_id,
  }: Writer['actor']): Writer {
    const actor = { pid, process_entity_id, process_name, process_path, process_file_id, user, container_id };
    return { actor, family: this.pursuit.familyOf(actor) ?? 'unknown' };
  }

  private async respond(family: Family, reason: string): Promise<void> {
    const { collectors, tuning } = this.host;
    const mode = tuning().config.ransomware_guard;
    // It was turned off while the files were being read.
    if (mode === 'off') return this.bursts.rearm(family);
    const startedAt = performance.now();
    const culprits = this.pursuit.culpritsOf(family);
    const stopped = mode === 'alert' ? [] : [...culprits.stop()];
    const files = family.victims.map(({ path }) => path);
    const actor = culprits.main ?? family.victims[0]?.writer.actor;
    const finding = { ...actor, reason, path: files[0], files };
    collectors.emit('ransomware_activity', { ...finding, operation: stopped.length > 0 ? 'suspended' : 'detected' });
    const steps = await Promise.all(stopped.map(([pid, end]) => this.kill(pid, end, startedAt)));
    const killed = steps.filter(({ succeeded }) => succeeded).map(({ target }) => Number(target));
    family.killed = new Set(killed);
    setTimeout(() => {
      for (const pid of killed) family.killed.delete(pid);
    }, LAST_RECORDS_MS).unref();
    attempt(() => writeFileAtomic(holdFile(this.workers.site), String(Date.now() + HOLD_MS)));
    setTimeout(
      () => this.bursts.rearm(family),
      mode === 'alert' || !actor?.pid ? REARM_MS.alert : REARM_MS.kill,
    ).unref();
    // Not while the writer may go on, and not in a container, whose paths are not the host's.
    const isOver =
      steps.every(({ succeeded }) => succeeded) && (steps.length > 0 || (reason === 'burst' && actor?.pid));
    const wasStopped = (writer: Writer): boolean =>
      killed.includes(writer.actor.pid ?? 0) || writer.family === culprits.main?.process_entity_id;
    if (mode === 'remediate' && isOver && !actor?.container_id) steps.push(await this.remediate(family, wasStopped));
    if (steps.length > 0)
      collectors.emit('ransomware_activity', { ...finding, operation: 'responded', steps: steps.slice(-50) });
  }

  private async kill(pid: number, end: () => Promise<boolean>, startedAt: number): Promise<Step> {
    const succeeded = await end();
    return {
      action: 'kill_process',
      target: String(pid),
      succeeded,
      duration_ms: Math.round(performance.now() - startedAt),
    };
  }

  private async remediate({ folders, touched, since }: Family, wasStopped: (writer: Writer) => boolean): Promise<Step> {
    const startedAt = performance.now();
    await sleep(LAST_RECORDS_MS);
    const unpaired = this.bursts.unpaired(wasStopped);
    const burst = { folders: [...folders], touched: [...touched], unpaired, since: since - EARLIER_MS };
    const outcome = await this.workers.run('remediate', { dryRun: false, burst }).then(
      ({ batch_id, restored_count, failed_count }) => ({
        succeeded: failed_count === 0,
        batch_id,
        restored_count,
        failed_count,
      }),
      (error) => ({ succeeded: false, error: reasonOf(error) }),
    );
    return {
      action: 'remediate',
      target: burst.folders[0] ?? '',
      ...outcome,
      duration_ms: Math.round(performance.now() - startedAt),
    };
  }
}
