// Reads the layout of record.h.
import { bytesToText } from '../../../../contract/text.ts';
import type { FileVersion } from '../../../enrich/file-id.ts';
import { deviceNumber } from '../files/devices.ts';
import { type ProcessId, TICKS_PER_SECOND } from '../proc.ts';

const AT = {
  kind: 0,
  truncated: 1,
  isNested: 2,
  pid: 4,
  time: 8,
  start: 16,
  uid: 24,
  euid: 28,
  mountNamespace: 32,
  values: 40,
  inode: 64,
  size: 72,
  changeTime: 80,
  device: 88,
  mode: 92,
  sectionEnds: 96,
  data: 112,
} as const;
const NANOSECONDS_PER_TICK = BigInt(1e9 / TICKS_PER_SECOND);

export class SensorRecord {
  constructor(private readonly bytes: Buffer) {}

  get kind(): number {
    return this.bytes.readUInt8(AT.kind);
  }

  /** On the clock of `process.hrtime`. */
  get moment(): number {
    return this.numberAt(AT.time) / 1e6;
  }

  get process(): ProcessId {
    return this.processAt(AT.pid, AT.start);
  }

  /** Of a fork or an exec. Its pid is 0 if it is outside the agent's namespace. */
  get parent(): ProcessId {
    return this.processAt(AT.values, AT.values + 8);
  }

  /** Whether the process is in a PID namespace below the agent's, where pids mean other processes. */
  get isNested(): boolean {
    return this.bytes.readUInt16LE(AT.isNested) !== 0;
  }

  get uid(): number {
    return this.bytes.readUInt32LE(AT.uid);
  }

  get euid(): number {
    return this.bytes.readUInt32LE(AT.euid);
  }

  get mountNamespace(): number {
    return this.bytes.readUInt32LE(AT.mountNamespace);
  }

  get file(): FileVersion {
    const device = this.bytes.readUInt32LE(AT.device);
    return {
      device: deviceNumber(device >>> 20, device & 0xf_ffff),
      inode: this.bytes.readBigUInt64LE(AT.inode),
      size: this.bytes.readBigUInt64LE(AT.size),
      changeTimeNs: this.bytes.readBigUInt64LE(AT.changeTime),
    };
  }

  get isExecutable(): boolean {
    return (this.bytes.readUInt32LE(AT.mode) & 0o111) !== 0;
  }

  /** What these mean depends on the kind. */
  value(index: number): number {
    return this.numberAt(AT.values + 8 * index);
  }

  isTruncated(section: number): boolean {
    return (this.bytes.readUInt8(AT.truncated) & (1 << section)) !== 0;
  }

  section(index: number): Buffer {
    return this.bytes.subarray(this.endOf(index - 1), this.endOf(index));
  }

  text(section: number): string {
    const text = this.bytes.toString('utf8', this.endOf(section - 1), this.endOf(section));
    return text.includes('\uFFFD') ? bytesToText(this.section(section)) : text;
  }

  /** A path that was too deep to follow to the root starts with `...`. */
  path(section: number): string {
    return this.isTruncated(section) ? `...${this.text(section)}` : this.text(section) || '/';
  }

  private endOf(section: number): number {
    return AT.data + (section < 0 ? 0 : this.bytes.readUInt16LE(AT.sectionEnds + 2 * section));
  }

  private numberAt(at: number): number {
    return this.bytes.readInt32LE(at + 4) * 2 ** 32 + this.bytes.readUInt32LE(at);
  }

  /** Ticks as /proc gives them, so that both sources name a process alike. */
  private processAt(pidAt: number, startAt: number): ProcessId {
    const startTicks = Number(this.bytes.readBigUInt64LE(startAt) / NANOSECONDS_PER_TICK);
    return { pid: this.bytes.readUInt32LE(pidAt), startTicks };
  }
}
