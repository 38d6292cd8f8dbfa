import { existsSync, readFileSync } from 'node:fs';
import { errorMessage } from '../../../../common/errors.ts';
import { packagePath } from '../../../../common/package-files.ts';
import type { Tuning } from '../../../config.ts';
import type { Losses } from '../../../losses.ts';
import { REPORTED_VARIABLES } from '../proc.ts';
import { callTable } from './call-tables.ts';
import { HANDLER, SIZE } from './constants.ts';
import { exclusionKeys, prefixKey, sensorSettings } from './filters.ts';
import { LoadedObject, readObject } from './loader/index.ts';
import { SensorRecord } from './records.ts';
import { Ring } from './ring.ts';
import {
  AS_ROOT,
  HANDLERS,
  NEWER_KERNEL,
  type ProgramName,
  refusalOf,
  TRACEPOINTS,
  Trouble,
  type Troubles,
} from './troubles.ts';

const RING_BYTES = 2 * 1024 * 1024;
const VARIABLE_PREFIX_BYTES = 32;
// Waking up is most of what an idle agent costs.
const DRAIN_MS = { busy: 50, idle: 100 };
const IDLE_AFTER_MS = 2000;
const LOSS_CHECK_MS = 5000;
const BTF = '/sys/kernel/btf/vmlinux';
const PRESENT = Buffer.of(1);

function index(position: number): Buffer {
  return Buffer.from(Uint32Array.of(position).buffer);
}

/** With those that may be plugged in later. The file reads like `0-7`. */
function possibleCpus(): number {
  return Number(/\d+$/m.exec(readFileSync('/sys/devices/system/cpu/possible', 'latin1'))) + 1;
}

function loadObject(): LoadedObject {
  const object = readObject(readFileSync(packagePath('dist', 'agent', 'linux', 'sensor.bpf.o')));
  const entries: Record<string, number> = { ring: RING_BYTES, drafts: possibleCpus() * SIZE.drafts_per_cpu };
  for (const [name, map] of Object.entries(object.maps)) map.entries = entries[name] ?? map.entries;
  return new LoadedObject(object, readFileSync(BTF));
}

/** The eBPF programs and the ring that they fill. */
export class Sensor {
  /** The programs that do not run. */
  readonly troubles: Troubles = {};
  private readonly timers: { drain?: NodeJS.Timeout; losses?: NodeJS.Timeout } = {};
  private readonly counted = { ring_full: 0, sensor_busy: 0 };
  private exclusions: Buffer[] = [];
  private finish: () => void = () => {};

  private constructor(
    private readonly object: LoadedObject,
    private readonly ring: Ring,
  ) {
    for (const [name, reason] of object.refusals) this.giveUp(name as ProgramName, reason);
  }

  /** Throws the reason if this host allows none of it. Nothing is recorded until `attach`. */
  static load(): Sensor {
    const calls = callTable(process.arch);
    if (calls.length === 0)
      throw new Trouble(`the sensor does not know the system calls of ${process.arch}`, 'It needs x86-64 or arm64.');
    if (process.geteuid?.() !== 0) throw new Trouble('the agent is not running as root', AS_ROOT);
    if (!existsSync(BTF)) throw new Trouble(`the kernel has no BTF (${BTF})`, NEWER_KERNEL);
    const object = loadObject();
    try {
      for (const [number, entry] of calls) object.set('calls', index(number), entry);
      for (const name of REPORTED_VARIABLES) {
        object.set('variables', prefixKey(Buffer.from(`${name}=`), VARIABLE_PREFIX_BYTES), PRESENT);
      }
      return new Sensor(object, new Ring(object.mapFd('ring'), RING_BYTES));
    } catch (error) {
      object.close();
      throw error;
    }
  }

  tune(tuning: Tuning): void {
    for (const key of this.exclusions) this.object.remove('exclusions', key);
    this.exclusions = exclusionKeys(tuning);
    for (const key of this.exclusions) this.object.set('exclusions', key, PRESENT);
    this.object.set('settings', index(0), sensorSettings(tuning));
  }

  attach(): void {
    for (const name of HANDLERS)
      this.unlessRefused(name, (fd) => this.object.set('handlers', index(HANDLER[name]), index(fd)));
    for (const name of TRACEPOINTS) this.unlessRefused(name, () => this.object.attach(name));
  }

  /** A record is valid only during the call. */
  read(listener: (record: SensorRecord) => void, losses: Losses): void {
    let quietMs = 0;
    const visit = (bytes: Buffer): void => {
      quietMs = 0;
      listener(new SensorRecord(bytes));
    };
    const drainEvery = (interval: number): void => {
      clearInterval(this.timers.drain);
      this.timers.drain = setInterval(() => {
        quietMs += interval;
        this.ring.drain(visit);
        const wanted = quietMs < IDLE_AFTER_MS ? DRAIN_MS.busy : DRAIN_MS.idle;
        if (wanted !== interval) drainEvery(wanted);
      }, interval);
    };
    drainEvery(DRAIN_MS.busy);
    this.timers.losses = setInterval(() => this.countLosses(losses), LOSS_CHECK_MS);
    this.finish = (): void => {
      this.ring.drain(visit);
      this.countLosses(losses);
    };
  }

  close(): void {
    for (const timer of Object.values(this.timers)) clearInterval(timer);
    this.object.detach();
    this.finish();
    this.ring.close();
    this.object.close();
  }

  private unlessRefused(name: ProgramName, work: (fd: number) => void): void {
    try {
      if (!this.troubles[name]) work(this.object.programs.get(name) as number);
    } catch (error) {
      this.giveUp(name, errorMessage(error));
    }
  }

  private giveUp(name: ProgramName, reason: string): void {
    // Without starts from the sensor, polling reports both starts and ends.
    const dependents: Record<string, ProgramName[]> = { on_call: HANDLERS, on_exec: ['on_fork', 'on_exit'] };
    for (const each of [name, ...(dependents[name] ?? [])]) this.troubles[each] ??= refusalOf(name, reason);
  }

  private countLosses(losses: Losses): void {
    const totals = {
      ring_full: Number(this.object.get('dropped', index(0), 8).readBigUInt64LE()),
      sensor_busy: this.object.skippedRuns(),
    };
    for (const cause of ['ring_full', 'sensor_busy'] as const) {
      losses.add(cause, totals[cause] - this.counted[cause]);
      this.counted[cause] = totals[cause];
    }
  }
}
