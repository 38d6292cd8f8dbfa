import type { RawEvent } from './alert.ts';
import { fileId, processId, targetPath } from './protocol/targets.ts';
import { sha256Hex } from './scalars.ts';
import { namesReporter, processNameField } from './telemetry.ts';

export interface Subject {
  pid?: number;
  entity_id?: string;
  name?: string;
  program?: string;
  /** The file that the event is about. For a process, that is its script or its program. */
  file?: string;
  /** Only the Linux agent tells a file from others at its path. */
  file_id?: string;
  sha256?: string;
}

/** The first that an event has is its file. */
const FILE_FIELDS = [
  ['script_path', 'script_file_id'],
  ['path', 'file_id'],
  ['process_path', 'process_file_id'],
] as const;

export function subjectIn({ event_type, payload }: RawEvent): Subject {
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => payload[key]).find((value): value is string => typeof value === 'string');
  const isProcess = processNameField(event_type) === 'name';
  const program = isProcess ? text('path', 'process_path') : text('process_path');
  const isReport = namesReporter(event_type);
  // The path of a ransomware event is a victim's.
  const [pathKey, idKey] =
    FILE_FIELDS.slice(event_type === 'ransomware_activity' ? -1 : 0).find(([key]) => text(key)) ?? [];
  const file = pathKey && text(pathKey);
  return {
    ...(!isReport && {
      pid: processId.safeParse(payload.pid).data,
      entity_id: text('entity_id', 'process_entity_id')?.slice(0, 200),
    }),
    name: text(processNameField(event_type)),
    program,
    // In a container, a path means another file than on the host.
    file: isReport || payload.container_id ? undefined : targetPath.safeParse(file).data,
    file_id: idKey && fileId.safeParse(payload[idKey]).data,
    sha256: file === payload.path ? sha256Hex.safeParse(payload.sha256).data : undefined,
  };
}
