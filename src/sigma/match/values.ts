import { isRecord } from '../../contract/json.ts';
import { type FieldReader, fieldReader } from '../../contract/sysmon/readers.ts';
import type { EventType, HostEvent } from '../../contract/telemetry.ts';
import { PLACEMENTS } from '../parse/text-modifiers.ts';
import { foldCase, matchesPattern } from '../pattern.ts';
import type { ValueTest } from '../types.ts';

function addTexts(texts: string[], value: unknown, entersObjects: boolean): string[] {
  if (typeof value === 'string') texts.push(value);
  else if (typeof value === 'number' || typeof value === 'boolean') texts.push(String(value));
  else if (Array.isArray(value)) for (const item of value) addTexts(texts, item, entersObjects);
  else if (entersObjects && isRecord(value)) for (const key in value) addTexts(texts, value[key], true);
  return texts;
}

/** A value as the texts that tests see: a list has one for each item. */
export function textsOf(value: unknown): string[] {
  return addTexts([], value, false);
}

/** Keywords see a record as its source wrote it, so these count although the payload holds them in parts. */
const JOINED_FIELDS = ['TargetObject', 'Hashes', 'EventType', 'Computer'];

/** And these do not, because their words are Picket's and not the source's. Nor may a link's name fit a filter. */
const OWN_WORDS = new Set([
  'operation',
  'direction',
  'is_elevated',
  'value_type',
  'response_code',
  'file_id',
  'process_file_id',
  'script_file_id',
  ...['', 'process_', 'parent_', 'target_'].map((role) => `${role}invoked_as`),
]);

const readers = new Map<string, FieldReader>();
const MAX_READERS = 10_000;

/** Without a field, it reads every value, for keywords. */
export function readerOf(type: EventType, field: string | null): FieldReader {
  if (field === null) {
    const joined = JOINED_FIELDS.map((name) => fieldReader(type, name));
    return (event) => {
      const texts = addTexts(
        [],
        joined.map((read) => read(event)),
        false,
      );
      for (const key in event.payload) if (!OWN_WORDS.has(key)) addTexts(texts, event.payload[key], true);
      return texts;
    };
  }
  const key = `${type} ${field}`;
  let read = readers.get(key);
  if (!read) {
    if (readers.size >= MAX_READERS) readers.clear();
    read = fieldReader(type, field);
    readers.set(key, read);
  }
  return read;
}

/** One field of one event. */
export class FieldValue {
  readonly texts: string[];
  readonly folded: string[];

  constructor(
    readonly raw: unknown,
    private readonly event: HostEvent,
  ) {
    this.texts = textsOf(raw);
    this.folded = this.texts.map(foldCase);
  }

  passes(test: ValueTest): boolean {
    switch (test.kind) {
      case 'pattern':
        return (test.cased ? this.texts : this.folded).some((text) => matchesPattern(test.pattern, text));
      case 'check':
        return this.texts.some(test.passes);
      case 'null':
        return this.raw === undefined || this.raw === null;
      case 'exists':
        return this.raw !== undefined;
      case 'reference': {
        const { field, placement, cased } = test;
        const other = new FieldValue(readerOf(this.event.event_type, field)(this.event), this.event);
        return (cased ? other.texts : other.folded).some((text) =>
          this.passes({ kind: 'pattern', pattern: placement ? PLACEMENTS[placement]([text]) : [text], cased }),
        );
      }
    }
  }
}
