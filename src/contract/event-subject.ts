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
  /** The file is a program or a script, and was run through a link. */
  isBehindLink: boolean;
}

// An interpreter that lies here is more likely a bad program under a borrowed name.
const TEMPORARY = /^\/(tmp|var\/tmp|dev\/shm)\//;

/** The fields with the path and the id of an event's file. */
function fileFieldsOf({ event_type, payload }: RawEvent): [path: string, id: string] {
  // The path of a ransomware event is a victim's.
  if (event_type === 'ransomware_activity') return ['process_path', 'process_file_id'];
  if ((payload.script_path ?? payload.script_file_id) && !TEMPORARY.test(`${payload.path}`))
    return ['script_path', 'script_file_id'];
  return typeof payload.path === 'string' ? ['path', 'file_id'] : ['process_path', 'process_file_id'];
}

export function subjectIn(event: RawEvent): Subject {
  const { event_type, payload } = event;
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => payload[key]).find((value): value is string => typeof value === 'string');
  const isProcess = processNameField(event_type) === 'name';
  const program = isProcess ? text('path', 'process_path') : text('process_path');
  const isReport = namesReporter(event_type);
  const [pathKey, idKey] = fileFieldsOf(event);
  const file = text(pathKey);
  const invoked = payload.invoked_as ?? payload.process_invoked_as;
  return {
    ...(!isReport && {
      pid: processId.safeParse(payload.pid).data,
      entity_id: text('entity_id', 'process_entity_id')?.slice(0, 200),
    }),
    name: text(processNameField(event_type)),
    program,
    // In a container, a path means another file than on the host.
    file: isReport || payload.container_id ? undefined : targetPath.safeParse(file).data,
    file_id: fileId.safeParse(payload[idKey]).data,
    isBehindLink: (pathKey !== 'path' || isProcess) && Array.isArray(invoked) && invoked[0] !== file,
    sha256: file === payload.path ? sha256Hex.safeParse(payload.sha256).data : undefined,
  };
}
