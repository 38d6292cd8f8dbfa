// Reads as much of a 64-bit little-endian ELF file as a BPF object needs.

export interface Section {
  name: string;
  bytes: Buffer;
  /** The symbol that belongs at each offset, by name. */
  relocations: Map<number, string>;
}

export interface ElfFunction {
  name: string;
  section: Section;
  offset: number;
  size: number;
}

const SHT_SYMTAB = 2;
const SHT_REL = 9;
const STT_FUNC = 2;

export function textAt(strings: Buffer, offset: number): string {
  return strings.toString('latin1', offset, strings.indexOf(0, offset));
}

export function recordsOf(bytes: Buffer, size: number): Buffer[] {
  return Array.from({ length: bytes.length / size }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
}

export function readElf(file: Buffer): { sections: Section[]; functions: ElfFunction[] } {
  const part = (start: number, length: number): Buffer => file.subarray(start, start + length);
  const headers = recordsOf(part(file.readUInt32LE(40), 64 * file.readUInt16LE(60)), 64);
  const contentOf = (header: Buffer): Buffer => part(header.readUInt32LE(24), header.readUInt32LE(32));
  const ofType = (type: number): Buffer[] => headers.filter((header) => header.readUInt32LE(4) === type);
  // LLVM keeps the names of sections and of symbols in one table.
  const strings = contentOf(headers[file.readUInt16LE(62)] as Buffer);
  const nameOf = (record: Buffer): string => textAt(strings, record.readUInt32LE(0));

  const sections = headers.map(
    (header): Section => ({ name: nameOf(header), bytes: contentOf(header), relocations: new Map() }),
  );
  const symbols = ofType(SHT_SYMTAB).flatMap((header) => recordsOf(contentOf(header), 24));
  for (const header of ofType(SHT_REL)) {
    for (const entry of recordsOf(contentOf(header), 16)) {
      const symbol = symbols[entry.readUInt32LE(12)] as Buffer;
      sections[header.readUInt32LE(44)]?.relocations.set(entry.readUInt32LE(0), nameOf(symbol));
    }
  }
  const functions = symbols
    .filter((symbol) => (symbol.readUInt8(4) & 15) === STT_FUNC)
    .map((symbol) => ({
      name: nameOf(symbol),
      section: sections[symbol.readUInt16LE(6)] as Section,
      offset: symbol.readUInt32LE(8),
      size: symbol.readUInt32LE(16),
    }));
  return { sections, functions };
}
