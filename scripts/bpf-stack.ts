// A kernel refuses a program if a chain of its calls needs over 512 bytes of stack. New kernels count more kindly than
// old ones, so the build counts as the strictest does.
import { INSTRUCTION_BYTES, type Program } from '../src/agent/os/linux/bpf/loader/object.ts';

/** Three quarters of the kernel's limit. */
export const MOST_STACK_BYTES = 384;
const FRAME_STEP = 32;
const FRAME_POINTER = 10;
const CLASS = { load: 1, store: 2, storeRegister: 3 };
const OPCODE = { move: 0xbf, addNumber: 0x07 };

/** The compiler reaches the stack at an offset from r10, or copies r10 and then adds the offset. */
function frameBytes(code: Buffer): number {
  const copies = new Set<number>();
  let lowest = 0;
  for (let at = 0; at < code.length; at += INSTRUCTION_BYTES) {
    const opcode = code.readUInt8(at);
    const [target, source] = [code.readUInt8(at + 1) & 15, code.readUInt8(at + 1) >> 4];
    const base = { [CLASS.load]: source, [CLASS.store]: target, [CLASS.storeRegister]: target }[opcode & 7];
    if (base === FRAME_POINTER) lowest = Math.min(lowest, code.readInt16LE(at + 2));
    if (opcode === OPCODE.move && source === FRAME_POINTER) copies.add(target);
    if (opcode === OPCODE.addNumber && copies.delete(target)) lowest = Math.min(lowest, code.readInt32LE(at + 4));
  }
  return FRAME_STEP * Math.ceil(Math.max(1, -lowest) / FRAME_STEP);
}

export interface Chain {
  bytes: number;
  /** Such as `on_file (32) > submit (32)`. */
  calls: string;
}

export function deepestChain(program: Program, from = program.name): Chain {
  const { start, end, calls = [] } = program.functions.find(({ name }) => name === from) ?? {};
  const bytes = frameBytes(program.code.subarray(start, end));
  const [below] = [...new Set(calls)].map((name) => deepestChain(program, name)).sort((a, b) => b.bytes - a.bytes);
  return { bytes: bytes + (below?.bytes ?? 0), calls: `${from} (${bytes})${below ? ` > ${below.calls}` : ''}` };
}

export function requireStackRoom(programs: Program[]): void {
  for (const { bytes, calls } of programs.map((program) => deepestChain(program))) {
    if (bytes <= MOST_STACK_BYTES) continue;
    throw new Error(
      `${calls} needs ${bytes} bytes of stack, and ${MOST_STACK_BYTES} is the most. Move data into the draft.`,
    );
  }
}
