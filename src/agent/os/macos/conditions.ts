import type { Program } from '../../launch.ts';
import { type Condition, type Conditions, degraded, RUNNING, unsupported } from '../../telemetry/collectors.ts';

export const POLL_MS = { processes: 1000, sockets: 2000, users: 10_000 };

const CURE = 'Grant Full Disk Access, as picket-agent doctor describes.';

export const fullDiskAccess = ({
  node,
}: Program): string => `macOS shows processes, files and logins only to a program with Full Disk Access. Snapshots and users' files need it too.
To grant it, open System Settings > Privacy & Security > Full Disk Access, press +, and add:
  ${node}
Then restart the agent. Run from a terminal, doctor reports the terminal's access, and not the service's.`;

/** `trouble` is why eslogger cannot be used, and `events` is what it offers. */
export function conditionsOf(trouble: string | undefined, events: string[]): Conditions {
  const noSensor = trouble && `No Endpoint Security: ${trouble}.`;
  const or = (instead: string): Condition => (noSensor ? degraded(`${noSensor} ${instead}`, CURE) : RUNNING);
  const by = (event: string): Condition => {
    if (noSensor) return unsupported(noSensor);
    return events.includes(event) ? RUNNING : unsupported('This version of macOS does not report it.');
  };
  const notReported = unsupported('The macOS agent does not report it.');
  return {
    process: or(`Polling every ${POLL_MS.processes} ms, which misses short-lived programs.`),
    file: or('Watching only watch_paths, which does not name the process.'),
    network: degraded(
      `macOS has no network events. Listing sockets every ${POLL_MS.sockets} ms misses short connections.`,
      'There is no cure in this version of Picket.',
    ),
    registry: unsupported('Only Windows has a registry.'),
    dns: notReported,
    image_load: notReported,
    scheduled_task: notReported,
    process_access: by('get_task'),
    kernel: by('kextload'),
    auth: by('openssh_login'),
    account: by('od_create_user'),
    service: by('btm_launch_item_add'),
  };
}
