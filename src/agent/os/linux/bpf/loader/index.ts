// Loads a BPF object with the bpf system call alone, so that it does not matter which libbpf a host has, if any.
import { closeSync, readFileSync } from 'node:fs';
import { attempt, errorCode } from '../../../../../common/errors.ts';
import { calls } from '../../files/calls.ts';
import { BTF_KIND, Btf } from './btf.ts';
import { textAt } from './elf.ts';
import type { BpfObject, Program } from './object.ts';
import { Relocator } from './relocations.ts';
import { type Attributes, bpf } from './syscall.ts';

export { readObject } from './object.ts';

const PROGRAM_TYPE_TRACING = 26;
const ATTACH_RAW_TRACEPOINT = 23;
const SOURCE_IS_MAP = 0x10;
const RLIMIT_MEMLOCK = 8;
// Before Linux 6.4 a log that does not fit loses its end, which has the reason.
const LOG_BYTES = 16 * 1024 * 1024;

/** The verifier's last words before its statistics. */
function reasonIn(log: string, missing: Map<number, string>): string | undefined {
  const lines = log.slice(-2000).trim().split('\n');
  const last = lines.findLast((line) => !/^(processed \d|verification time|stack depth|max_states)/.test(line));
  const field = missing.get(Number(/unknown#(\d+)/.exec(last ?? '')?.[1]));
  return field ? `it has no ${field}` : last?.slice(0, 200);
}

/** An object's maps and programs in the kernel. They last as long as their descriptors. */
export class LoadedObject {
  /** Why, for each program that the kernel did not take. */
  readonly refusals = new Map<string, string>();
  readonly programs = new Map<string, number>();
  private readonly maps = new Map<string, number>();
  private readonly links: number[] = [];

  /** Throws only if nothing at all can be loaded. */
  constructor(object: BpfObject, kernelBtf: Buffer) {
    // Before Linux 5.11, maps count as locked memory.
    calls.setrlimit(RLIMIT_MEMLOCK, BigInt64Array.of(-1n, -1n));
    const kernel = new Btf(kernelBtf);
    const relocator = new Relocator(object.btf, kernel);
    const btfFd = bpf('loadBtf', { 0: object.btf.bytes, 16: object.btf.bytes.length }, 'load the sensor');
    try {
      for (const [name, { type, keyBytes, valueBytes, entries, flags }] of Object.entries(object.maps)) {
        const attributes = { 0: type, 4: keyBytes, 8: valueBytes, 12: entries, 16: flags, 28: name };
        this.maps.set(name, bpf('createMap', attributes, `make the map ${name}`));
      }
      for (const program of object.programs) {
        const [tracepoint] = kernel.named(`btf_trace_${program.tracepoint}`, BTF_KIND.typedef);
        if (tracepoint)
          this.load(program, { 16: object.license, 72: btfFd, 108: tracepoint }, relocator.apply(program));
        else this.refusals.set(program.name, `it has no tracepoint ${program.tracepoint}`);
      }
    } catch (error) {
      this.close();
      throw error;
    } finally {
      closeSync(btfFd);
    }
  }

  mapFd(map: string): number {
    return this.maps.get(map) ?? -1;
  }

  set(map: string, key: Buffer, value: Buffer): void {
    bpf('update', { 0: this.mapFd(map), 8: key, 16: value }, `write to the map ${map}`);
  }

  remove(map: string, key: Buffer): void {
    bpf('remove', { 0: this.mapFd(map), 8: key }, `remove from the map ${map}`);
  }

  get(map: string, key: Buffer, valueBytes: number): Buffer {
    const value = Buffer.alloc(valueBytes);
    bpf('lookup', { 0: this.mapFd(map), 8: key, 16: value }, `read the map ${map}`);
    return value;
  }

  attach(name: string): void {
    this.links.push(bpf('attach', { 8: this.programs.get(name) ?? 0 }, `attach ${name}`));
  }

  /** How often the kernel skipped a program because it was already running on that CPU. */
  skippedRuns(): number {
    const missesOf = (fd: number): number =>
      Number(/recursion_misses:\s*(\d+)/.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'latin1'))?.[1] ?? 0);
    return [...this.programs.values()].reduce((sum, fd) => sum + missesOf(fd), 0);
  }

  detach(): void {
    for (const link of this.links.splice(0)) closeSync(link);
  }

  close(): void {
    this.detach();
    for (const descriptors of [this.programs, this.maps]) {
      for (const fd of descriptors.values()) closeSync(fd);
      descriptors.clear();
    }
  }

  private load(program: Program, shared: Attributes, missing: Map<number, string>): void {
    const { name, code, mapUses, functionInfo, lineInfo } = program;
    for (const [at, map] of mapUses) {
      code.writeUInt8(code.readUInt8(at + 1) | SOURCE_IS_MAP, at + 1);
      code.writeInt32LE(this.mapFd(map), at + 4);
    }
    const attributes = {
      ...shared,
      ...{ 0: PROGRAM_TYPE_TRACING, 4: code.length / 8, 8: code, 48: name, 68: ATTACH_RAW_TRACEPOINT },
      ...{ 76: 8, 80: Buffer.concat(functionInfo), 88: functionInfo.length },
      ...{ 92: 16, 96: Buffer.concat(lineInfo), 104: lineInfo.length },
    };
    try {
      this.programs.set(name, bpf('loadProgram', attributes, `load ${name}`));
    } catch (error) {
      // A log slows the verifier, so it is asked for only after a refusal.
      const log = Buffer.alloc(LOG_BYTES);
      attempt(() => closeSync(bpf('loadProgram', { ...attributes, 24: 1, 28: LOG_BYTES, 32: log }, `load ${name}`)));
      const text = textAt(log, 0);
      if (process.env.PICKET_BPF_DEBUG) console.error(text);
      this.refusals.set(name, reasonIn(text, missing) || `${errorCode(error)}`);
    }
  }
}
