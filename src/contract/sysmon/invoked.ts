/** A program's fields name the file that runs. On Linux, other fields list the names that it was run by. */
import { type EventType, type HostEvent, PAYLOADS, processNameField } from '../telemetry.ts';
import { fieldNamesOf } from './fields.ts';

/** Added to a program's field, it gives a field that holds those names instead. */
export const AS_INVOKED = ' as invoked';

/** Nothing, unless `field` is a program's path or name in events of that type. */
export function invokedReader(type: EventType, field: string): ((event: HostEvent) => unknown) | undefined {
  const names = fieldNamesOf(type);
  const key = Object.hasOwn(names, field) ? (names[field] as string) : field;
  const [, role, part] = /^(process_|parent_|target_|)(path|name)$/.exec(key) ?? [];
  const isItself = role === 'process_' && processNameField(type) === 'name';
  const list = `${isItself ? '' : role}invoked_as`;
  if (!Object.hasOwn(PAYLOADS[type].shape, list)) return undefined;
  if (part === 'path') return ({ payload }) => payload[list];
  return ({ payload: { [list]: paths } }) =>
    Array.isArray(paths) ? paths.map((path) => String(path).replace(/.*\//s, '')) : undefined;
}
