import { readPath } from '../json.ts';
import { type EventType, type HostEvent, PAYLOADS, type Payload } from '../telemetry.ts';
import { toIso } from '../time.ts';
import { CONNECTION_ENDS, fieldNamesOf, HASH_NAMES } from './fields.ts';
import { AS_INVOKED, invokedReader } from './invoked.ts';
import { kindAmong, kindsOfType } from './kinds.ts';

export type FieldReader = (event: HostEvent) => unknown;
type Readers = Record<string, FieldReader>;

const PROVIDER = 'Microsoft-Windows-Sysmon';
const HASHES = Object.entries(HASH_NAMES);

function readHashes({ payload }: HostEvent): unknown {
  if (payload.hashes !== undefined) return payload.hashes;
  let text = '';
  for (const [name, key] of HASHES) if (payload[key] !== undefined) text += `${text && ','}${name}=${payload[key]}`;
  return text.toUpperCase() || undefined;
}

/** Rules expect a number as Sysmon writes it. */
function readDetails({ payload: { value_data, value_type } }: HostEvent): unknown {
  if (typeof value_data !== 'string' || !/^\d{1,10}$/.test(value_data) || !/dword/i.test(`${value_type}`))
    return value_data;
  return `DWORD (0x${Number(value_data).toString(16).padStart(8, '0')})`;
}

function connectionReaders(): Readers {
  const { outbound, inbound } = CONNECTION_ENDS;
  const read = (payload: Payload, name: string): unknown =>
    payload[(payload.direction === 'inbound' ? inbound : outbound)[name] ?? ''];
  const isIpv6 = (ip: unknown): boolean | undefined => (typeof ip === 'string' ? ip.includes(':') : undefined);
  const ends = Object.keys(outbound).map((name): [string, FieldReader] => [name, ({ payload }) => read(payload, name)]);
  return {
    ...Object.fromEntries(ends),
    Initiated: ({ payload }) => (payload.direction === undefined ? undefined : payload.direction !== 'inbound'),
    SourceIsIpv6: ({ payload }) => isIpv6(read(payload, 'SourceIp')),
    DestinationIsIpv6: ({ payload }) => isIpv6(read(payload, 'DestinationIp')),
  };
}

/** The fields that are made from other parts of the event. */
function derivedReaders(type: EventType): Readers {
  const { shape } = PAYLOADS[type];
  const kinds = kindsOfType(type);
  const hostname: FieldReader = (event) => event.hostname;
  return {
    Computer: hostname,
    ComputerName: hostname,
    Hostname: hostname,
    agent_hostname: hostname,
    agent_id: (event) => event.agentId,
    event_type: () => type,
    timestamp: (event) => toIso(event.timestamp),
    UtcTime: (event) => toIso(event.timestamp).replace('T', ' ').slice(0, -1),
    ...(kinds.length > 0 && {
      EventID: (event) => kindAmong(kinds, event)?.id,
      Provider_Name: () => PROVIDER,
      Channel: () => `${PROVIDER}/Operational`,
    }),
    ...(kinds[0]?.word && { EventType: (event) => kindAmong(kinds, event)?.word }),
    ...('imphash' in shape && { Hashes: readHashes, Hash: readHashes, Imphash: ({ payload }) => payload.imphash }),
    ...('value_name' in shape && {
      TargetObject: ({ payload: { key, value_name } }) => (key && value_name ? `${key}\\${value_name}` : key),
      Details: readDetails,
    }),
    ...(type === 'network_connect' && connectionReaders()),
    ...(type === 'dns_query' && {
      QueryResults: ({ payload: { response } }) =>
        Array.isArray(response) ? response.map((answer) => `${answer};`).join('') || '-' : undefined,
    }),
  };
}

const readersByType = new Map<EventType, Map<string, FieldReader>>();

function readersOf(type: EventType): Map<string, FieldReader> {
  let readers = readersByType.get(type);
  if (readers) return readers;
  readers = new Map();
  for (const [name, key] of Object.entries(fieldNamesOf(type))) readers.set(name, ({ payload }) => payload[key]);
  for (const [name, read] of Object.entries(derivedReaders(type))) readers.set(name, read);
  readersByType.set(type, readers);
  return readers;
}

/** Whether the field's text is made by its reader, and so is not found as it stands among the payload's values. */
export function isDerivedField(type: EventType, field: string): boolean {
  const isRenamedEnd = type === 'network_connect' && Object.hasOwn(CONNECTION_ENDS.outbound, field);
  return Object.hasOwn(derivedReaders(type), field) && !isRenamedEnd;
}

export function isKnownField(type: EventType, field: string): boolean {
  return readersOf(type).has(field) || Object.hasOwn(PAYLOADS[type].shape, field.split('.')[0] ?? '');
}

/**
 * A payload field of the very name comes first. That serves Picket's own names, and whatever a record held that
 * has no place in the payload or would not come back from it unchanged.
 */
export function fieldReader(type: EventType, field: string): FieldReader {
  const mapped = readersOf(type).get(field);
  if (mapped) {
    return (event) => {
      const verbatim = event.payload[field];
      return verbatim === undefined ? mapped(event) : verbatim;
    };
  }
  const invoked = field.endsWith(AS_INVOKED) && invokedReader(type, field.slice(0, -AS_INVOKED.length));
  if (invoked) return invoked;
  const path = field.split('.');
  return ({ payload }) => (Object.hasOwn(payload, field) ? payload[field] : readPath(payload, path));
}
