// A compiled BPF object as plain data: its maps, and each program linked with the functions that it calls.
import { BTF_KIND, Btf } from './btf.ts';
import { type ElfFunction, readElf, recordsOf } from './elf.ts';

export const INSTRUCTION_BYTES = 8;
export const OPCODE_CALL = 0x85;
const TRACEPOINT = 'tp_btf/';

export interface MapDefinition {
  type: number;
  keyBytes: number;
  valueBytes: number;
  entries: number;
  flags: number;
}

export interface Program {
  name: string;
  tracepoint: string;
  code: Buffer;
  /** Its own comes first. `start` and `end` are offsets in the code. */
  functions: { name: string; start: number; end: number; calls: string[] }[];
  /** The map that belongs at each offset in the code. */
  mapUses: Map<number, string>;
  /** The records of .BTF.ext. The first word of each is the number of its instruction. */
  functionInfo: Buffer[];
  lineInfo: Buffer[];
  relocations: Buffer[];
}

export interface BpfObject {
  btf: Btf;
  license: Buffer;
  maps: Record<string, MapDefinition>;
  programs: Program[];
}

/** One of the three tables of .BTF.ext, by the name of the section that its records are about. */
function readTable(extension: Buffer, btf: Btf, number: number): Map<string, Buffer[]> {
  const start = extension.readUInt32LE(4) + extension.readUInt32LE(8 + 8 * number);
  const table = extension.subarray(start, start + extension.readUInt32LE(12 + 8 * number));
  const size = table.readUInt32LE();
  const bySection = new Map<string, Buffer[]>();
  for (let at = 4, end = 0; at < table.length; at = end) {
    end = at + 8 + size * table.readUInt32LE(at + 4);
    bySection.set(btf.text(table.readUInt32LE(at)), recordsOf(table.subarray(at + 8, end), size));
  }
  return bySection;
}

/** A definition is a struct of pointers. A number is given as the length of an array. */
function defineMap(btf: Btf, struct: number): MapDefinition {
  const fields = new Map(btf.members(struct).map(({ name, type }) => [name, btf.target(type)]));
  const read = (name: string, measure: (id: number) => number): number => {
    const id = fields.get(name);
    return id ? measure(id) : 0;
  };
  const number = (name: string): number => read(name, (id) => btf.array(id).length);
  const size = (name: string): number => read(name, (id) => btf.size(id));
  return {
    type: number('type'),
    keyBytes: size('key'),
    valueBytes: size('value'),
    entries: number('max_entries'),
    flags: number('map_flags'),
  };
}

/** The compiler leaves the layout of data sections to a linker, and the kernel refuses BTF without one. */
function layOutVariables(btf: Btf): Record<string, MapDefinition> {
  const maps: Record<string, MapDefinition> = {};
  for (let id = 1; id < btf.count; id += 1) {
    if (btf.kind(id) !== BTF_KIND.section) continue;
    let size = 0;
    for (const item of btf.items(id)) {
      const variable = item.readUInt32LE(0);
      item.writeUInt32LE(size, 4);
      size += item.readUInt32LE(8);
      if (btf.name(id) === '.maps') maps[btf.name(variable)] = defineMap(btf, btf.target(variable));
    }
    btf.record(id).writeUInt32LE(size, 8);
  }
  return maps;
}

function referencesOf({ section, offset, size }: ElfFunction): { at: number; symbol: string; isCall: boolean }[] {
  return [...section.relocations]
    .filter(([at]) => at >= offset && at < offset + size)
    .map(([at, symbol]) => ({ at: at - offset, symbol, isCall: section.bytes[at] === OPCODE_CALL }));
}

function link(main: ElfFunction, all: ElfFunction[], tables: Map<string, Buffer[]>[]): Program {
  // The verifier refuses code that is never reached, so each program gets only the functions that it needs.
  const starts = new Map([[main, 0]]);
  const functions: Program['functions'] = [];
  const mapUses = new Map<number, string>();
  const parts: Buffer[] = [];
  let length = main.size;
  for (const [current, start] of starts) {
    const code = Buffer.from(current.section.bytes.subarray(current.offset, current.offset + current.size));
    const references = referencesOf(current);
    for (const { at, symbol, isCall } of references) {
      if (!isCall) {
        mapUses.set(start + at, symbol);
        continue;
      }
      const callee = all.find(({ name }) => name === symbol);
      if (!callee) throw new Error(`${current.name} calls a function that is neither global nor inlined`);
      if (!starts.has(callee)) {
        starts.set(callee, length);
        length += callee.size;
      }
      code.writeInt32LE(((starts.get(callee) as number) - start - at) / INSTRUCTION_BYTES - 1, at + 4);
    }
    const calls = references.filter(({ isCall }) => isCall).map(({ symbol }) => symbol);
    functions.push({ name: current.name, start, end: start + current.size, calls });
    parts.push(code);
  }

  const [functionInfo = [], lineInfo = [], relocations = []] = tables.map((table) =>
    [...starts].flatMap(([{ section, offset, size }, start]) =>
      (table.get(section.name) ?? []).flatMap((record) => {
        const at = record.readUInt32LE() - offset;
        if (at < 0 || at >= size) return [];
        const moved = Buffer.from(record);
        moved.writeUInt32LE((start + at) / INSTRUCTION_BYTES);
        return [moved];
      }),
    ),
  );
  const tracepoint = main.section.name.slice(TRACEPOINT.length);
  return {
    name: main.name,
    tracepoint,
    code: Buffer.concat(parts),
    functions,
    mapUses,
    functionInfo,
    lineInfo,
    relocations,
  };
}

export function readObject(file: Buffer): BpfObject {
  const { sections, functions } = readElf(file);
  const content = (wanted: string): Buffer => sections.find(({ name }) => name === wanted)?.bytes as Buffer;
  const btf = new Btf(content('.BTF'));
  const tables = [0, 1, 2].map((number) => readTable(content('.BTF.ext'), btf, number));
  const programs = functions
    .filter(({ section }) => section.name.startsWith(TRACEPOINT))
    .map((main) => link(main, functions, tables));
  return { btf, license: content('license'), maps: layOutVariables(btf), programs };
}
