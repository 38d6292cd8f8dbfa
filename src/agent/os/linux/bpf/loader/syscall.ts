import koffi from 'koffi';
import { checked, errnoName, nativeLibrary } from '../../../native.ts';

const NUMBER = process.arch === 'arm64' ? 280 : 321;
const COMMANDS = { createMap: 0, lookup: 1, update: 2, remove: 3, loadProgram: 5, attach: 17, loadBtf: 18 };
const ATTRIBUTE_BYTES = 120;
const MOST_TRIES = 5;

const native = nativeLibrary(null, { syscall: 'long (long, long, void *, long)' });

/** The fields of `union bpf_attr`, by offset. A number takes 32 bits, a buffer is passed by address, and text is copied. */
export type Attributes = Record<number, number | Buffer | string>;

export function bpf(command: keyof typeof COMMANDS, attributes: Attributes, purpose: string): number {
  const bytes = Buffer.alloc(ATTRIBUTE_BYTES);
  for (let tries = 1; ; tries += 1) {
    for (const [offset, value] of Object.entries(attributes)) {
      if (typeof value === 'number') bytes.writeUInt32LE(value, Number(offset));
      else if (typeof value === 'string') bytes.write(value, Number(offset), 15, 'latin1');
      else bytes.writeBigUInt64LE(koffi.address(value), Number(offset));
    }
    const result = native.syscall(NUMBER, COMMANDS[command], bytes, ATTRIBUTE_BYTES);
    // A signal makes the verifier give up.
    if (result >= 0 || tries === MOST_TRIES || errnoName() !== 'EAGAIN') return checked(result, purpose);
  }
}
