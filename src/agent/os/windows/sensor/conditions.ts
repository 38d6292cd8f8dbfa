import { attempt } from '../../../../common/errors.ts';
import { type Condition, type Conditions, degraded, RUNNING, unsupported } from '../../../telemetry/collectors.ts';
import { openKey, valuesOf } from '../registry.ts';
import { CHANNELS, type ChannelKey } from './channels.ts';
import type { Troubles } from './event-logs.ts';

export const POLL_MS = { processes: 250, sockets: 1000, registry: 1000, folders: 50 };

const CURE = 'Install Sysmon, as picket-agent doctor describes.';

/** Windows comes with this log turned off, and lets it be subscribed to all the same. */
function isTaskLogOff(): boolean {
  using key = openKey(`HKLM\\SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\WINEVT\\Channels\\${CHANNELS.tasks.name}`);
  return valuesOf(key).get('Enabled')?.value_data === 'DWORD (0x00000000)';
}

/** The agent and `picket doctor` both go by this. */
export function conditionsOf(troubles: Troubles): Conditions {
  const noSysmon = troubles.sysmon && `No Sysmon: ${troubles.sysmon}.`;
  const or = (instead: string): Condition => (noSysmon ? degraded(`${noSysmon} ${instead}`, CURE) : RUNNING);
  const sysmonOnly = noSysmon ? unsupported(noSysmon) : RUNNING;
  const logged = (channel: ChannelKey): Condition =>
    troubles[channel] ? { status: 'error', reason: `${CHANNELS[channel].name}: ${troubles[channel]}.` } : RUNNING;
  return {
    process: or(`Polling every ${POLL_MS.processes} ms, which misses short-lived programs.`),
    file: or('Watching only watch_paths, which does not name the process.'),
    network: or(`Reading the socket tables every ${POLL_MS.sockets} ms, which misses short connections and UDP.`),
    registry: or('Watching only the keys that start programs or turn defences off, which does not name the process.'),
    dns: sysmonOnly,
    image_load: sysmonOnly,
    process_access: sysmonOnly,
    kernel: sysmonOnly,
    auth: logged('security'),
    account: logged('security'),
    service: logged('system'),
    scheduled_task: attempt(isTaskLogOff)
      ? { status: 'error', reason: `Its log is off. Run: wevtutil set-log ${CHANNELS.tasks.name} /enabled:true` }
      : logged('tasks'),
  };
}
