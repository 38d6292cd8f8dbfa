// BTF describes C types: those of the sensor in its object, and those of the running kernel in /sys.
import { recordsOf, textAt } from './elf.ts';

export const BTF_KIND = { pointer: 2, array: 3, struct: 4, union: 5, typedef: 8, variable: 14, section: 15 } as const;
// Typedef, volatile, const, restrict and type tag.
const ALIASES = [8, 9, 10, 11, 18];
// By kind: the bytes that follow a type's header once, and those that follow for each of its items.
const FIXED_BYTES: Record<number, number> = { 1: 4, 3: 12, 14: 4, 17: 4 };
const ITEM_BYTES: Record<number, number> = { 4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12 };
const LAST_KNOWN_KIND = 19;
const HEADER_BYTES = 12;
const MAGIC = 0xeb9f;

export interface Member {
  name: string;
  type: number;
  /** In bytes. */
  offset: number;
  isBitField: boolean;
}

/** Types are named by their ids. A kernel has over 100,000, so none is read until it is asked for. */
export class Btf {
  private readonly types: Buffer;
  private readonly strings: Buffer;
  private readonly starts: Uint32Array;
  private readonly nameOffsets: Uint32Array;
  readonly count: number;

  constructor(readonly bytes: Buffer) {
    if (bytes.length < 24 || bytes.readUInt16LE() !== MAGIC) throw new Error('the BTF is damaged');
    const area = (at: number): Buffer =>
      bytes.subarray(bytes.readUInt32LE(4) + bytes.readUInt32LE(at)).subarray(0, bytes.readUInt32LE(at + 4));
    this.types = area(8);
    this.strings = area(16);
    this.starts = new Uint32Array(1 + this.types.length / HEADER_BYTES);
    this.nameOffsets = new Uint32Array(this.starts.length);
    const view = new DataView(this.types.buffer, this.types.byteOffset, this.types.length);
    let id = 1;
    for (let at = 0; at < view.byteLength; id += 1) {
      const info = view.getUint32(at + 4, true);
      const kind = (info >> 24) & 31;
      if (kind > LAST_KNOWN_KIND) throw new Error(`the BTF has a kind of type (${kind}) that this agent does not know`);
      this.starts[id] = at;
      this.nameOffsets[id] = view.getUint32(at, true);
      at += HEADER_BYTES + (FIXED_BYTES[kind] ?? 0) + (ITEM_BYTES[kind] ?? 0) * (info & 0xffff);
    }
    this.count = id;
  }

  text(offset: number): string {
    return textAt(this.strings, offset);
  }

  name(id: number): string {
    return this.text(this.word(id, 0));
  }

  kind(id: number): number {
    return (this.word(id, 1) >> 24) & 31;
  }

  /** What a pointer, an alias or a variable refers to. */
  target(id: number): number {
    return this.word(id, 2);
  }

  withoutAliases(id: number): number {
    return ALIASES.includes(this.kind(id)) ? this.withoutAliases(this.target(id)) : id;
  }

  size(given: number): number {
    const id = this.withoutAliases(given);
    if (this.kind(id) === BTF_KIND.pointer) return 8;
    if (this.kind(id) !== BTF_KIND.array) return this.word(id, 2);
    const { element, length } = this.array(id);
    return length * this.size(element);
  }

  array(id: number): { element: number; length: number } {
    return { element: this.word(id, 3), length: this.word(id, 5) };
  }

  /** Empty for anything but a struct or a union. */
  members(id: number): Member[] {
    if (this.kind(id) !== BTF_KIND.struct && this.kind(id) !== BTF_KIND.union) return [];
    return this.items(id).map((item) => ({
      name: this.text(item.readUInt32LE(0)),
      type: this.withoutAliases(item.readUInt32LE(4)),
      offset: item.readUIntLE(8, 3) / 8,
      isBitField: item.readUInt8(11) !== 0,
    }));
  }

  /** The type's own bytes, to the end of all types. */
  record(id: number): Buffer {
    return this.types.subarray(this.starts[id]);
  }

  items(id: number): Buffer[] {
    const size = ITEM_BYTES[this.kind(id)] ?? 0;
    return recordsOf(this.record(id).subarray(HEADER_BYTES, HEADER_BYTES + size * (this.word(id, 1) & 0xffff)), size);
  }

  /** A kernel can have several types of one name. */
  named(name: string, kind: number): number[] {
    const offset = this.strings.indexOf(`\0${name}\0`, 0, 'latin1') + 1;
    const ids: number[] = [];
    for (let id = this.nameOffsets.indexOf(offset); offset > 0 && id > 0; id = this.nameOffsets.indexOf(offset, id + 1))
      if (this.kind(id) === kind) ids.push(id);
    return ids;
  }

  private word(id: number, index: number): number {
    return this.types.readUInt32LE((this.starts[id] as number) + 4 * index);
  }
}
