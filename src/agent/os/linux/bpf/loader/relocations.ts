// CO-RE: a program names the kernel's fields, and here gets their places in the kernel that is running.
import { BTF_KIND, type Btf, type Member } from './btf.ts';
import { INSTRUCTION_BYTES, OPCODE_CALL, type Program } from './object.ts';

const ASKS = { offset: 0, exists: 2, typeSize: 9 };
// Classes of instruction that hold an offset in 16 bits: loads and stores.
const MEMORY_CLASSES = [1, 2, 3];
// What a program asks of a missing field becomes a call of no helper. The verifier objects only if it can be reached.
const NO_SUCH_HELPER = 0x7000_0000;

interface Answer {
  /** Such as `task_struct.mm`. */
  subject: string;
  value?: number;
}

function findMember(btf: Btf, struct: number, name: string): Member | undefined {
  for (const member of btf.members(struct)) {
    if (member.name === name) return member;
    const inner = member.name === '' ? findMember(btf, member.type, name) : undefined;
    if (inner) return { ...inner, offset: member.offset + inner.offset };
  }
  return undefined;
}

/** Names of members, and positions in arrays. */
type Step = string | number;

function offsetOf(btf: Btf, root: number, steps: Step[]): { offset: number; type: number } | undefined {
  let place = { offset: 0, type: root };
  for (const step of steps) {
    if (typeof step === 'number') {
      if (btf.kind(place.type) !== BTF_KIND.array) return undefined;
      const element = btf.withoutAliases(btf.array(place.type).element);
      place = { offset: place.offset + step * btf.size(element), type: element };
    } else {
      const member = findMember(btf, place.type, step);
      if (!member || member.isBitField) return undefined;
      place = { offset: place.offset + member.offset, type: member.type };
    }
  }
  return place;
}

export class Relocator {
  private readonly answers = new Map<string, Answer>();

  constructor(
    private readonly own: Btf,
    private readonly kernel: Btf,
  ) {}

  /** Changes the program's code. Returns what the kernel lacks, by the helper number that stands in for it. */
  apply({ code, relocations }: Program): Map<number, string> {
    const missing = new Map<number, string>();
    for (const record of relocations) {
      const key = record.toString('latin1', 4);
      const answer = this.answers.get(key) ?? this.answer(record);
      this.answers.set(key, answer);
      const instruction = code.subarray(record.readUInt32LE() * INSTRUCTION_BYTES).subarray(0, INSTRUCTION_BYTES);
      if (answer.value === undefined) {
        const helper = NO_SUCH_HELPER + missing.size;
        missing.set(helper, answer.subject);
        instruction.writeUInt32LE(OPCODE_CALL);
        instruction.writeUInt32LE(helper, 4);
      } else if (MEMORY_CLASSES.includes(instruction.readUInt8() & 7)) instruction.writeInt16LE(answer.value, 2);
      else instruction.writeInt32LE(answer.value, 4);
    }
    return missing;
  }

  private answer(record: Buffer): Answer {
    const { own, kernel } = this;
    const root = own.withoutAliases(record.readUInt32LE(4));
    const asked = record.readUInt32LE(12);
    // After three underscores comes a label that tells our variants of one type apart.
    const name = own.name(root).replace(/___.*/, '');
    const candidates = kernel.named(name, own.kind(root));
    if (asked === ASKS.typeSize) return { subject: name, value: candidates[0] && kernel.size(candidates[0]) };
    if (asked !== ASKS.offset && asked !== ASKS.exists)
      throw new Error(`relocations of kind ${asked} are not supported`);

    const { steps, type } = this.stepsOf(root, own.text(record.readUInt32LE(8)));
    // A number of another width would be read wrongly. Of structures we declare only parts.
    const isWhole = own.members(type).length === 0 && own.kind(type) !== BTF_KIND.array;
    const found = candidates
      .map((candidate) => offsetOf(kernel, candidate, steps))
      .find((place) => place && (!isWhole || kernel.size(place.type) === own.size(type)));
    return { subject: [name, ...steps].join('.'), value: asked === ASKS.exists ? Number(!!found) : found?.offset };
  }

  /** `access` is like `0:2:1`: the position at each level of our own declaration, after one for the pointer. */
  private stepsOf(root: number, access: string): { steps: Step[]; type: number } {
    const { own } = this;
    const steps: Step[] = [];
    let type = root;
    for (const position of access.split(':').slice(1).map(Number)) {
      const member = own.members(type)[position];
      if (member?.name !== '') steps.push(member?.name ?? position);
      type = member?.type ?? own.withoutAliases(own.array(type).element);
    }
    return { steps, type };
  }
}
