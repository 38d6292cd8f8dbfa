import { errorMessage } from '../../../common/errors.ts';
import { createResponder } from '../../response/responder.ts';
import { type Endpoint, endpointOf, type Source, type Surroundings } from '../platform.ts';
import { AuthWatcher } from './auth/index.ts';
import { Sensor } from './bpf/sensor.ts';
import { Trouble, type Troubles, totalTrouble } from './bpf/troubles.ts';
import { conditionsOf, conditionWith, WATCHING_FOLDERS } from './conditions.ts';
import { controlsOf } from './controls.ts';
import { readSensor } from './from-sensor/index.ts';
import { createHost, type Host } from './host.ts';
import { FileWatcher } from './polling/files.ts';
import { ProcessPoller } from './polling/processes.ts';
import { SocketPoller } from './polling/sockets.ts';
import type { Scope } from './scope.ts';
import { loggedInUsers } from './sessions.ts';
import { watchSystemFiles } from './system/index.ts';

function attachSensor({ scope, tuning }: Host): { sensor?: Sensor; troubles: Troubles } {
  let sensor: Sensor | undefined;
  try {
    if (!scope.isWholeNamespace)
      throw new Trouble('a practice host needs root for a PID namespace of its own', 'Start the demo as root.');
    sensor = Sensor.load();
    sensor.tune(tuning());
    sensor.attach();
    return { sensor, troubles: sensor.troubles };
  } catch (error) {
    sensor?.close();
    return { troubles: totalTrouble(error) };
  }
}

/** Stands in for the programs that do not run. */
function pollInstead(host: Host, { on_exec, on_socket, on_file }: Troubles): Source[] {
  const sources: Source[] = [];
  if (on_exec) sources.push(new ProcessPoller(host));
  if (on_socket && !host.scope.scratchFolder) sources.push(new SocketPoller(host));
  if (!on_file) return sources;
  const onIncomplete = (why: string): void =>
    host.collectors.setCondition('file', conditionWith(on_file, `${WATCHING_FOLDERS} ${why}`));
  try {
    sources.push(new FileWatcher(host, onIncomplete));
  } catch (error) {
    const reason = `No eBPF: ${on_file.message}, and ${errorMessage(error)}.`;
    host.collectors.setCondition('file', { status: 'error', reason, cure: on_file.cure });
  }
  return sources;
}

export async function watch(scope: Scope, surroundings: Surroundings): Promise<Endpoint> {
  const host = createHost(scope, surroundings);
  const { table, collectors } = host;
  // First, so that a host that was isolated is so again as early as can be.
  const responder = createResponder(host, controlsOf(host));
  const { sensor, troubles } = attachSensor(host);
  collectors.setConditions(conditionsOf(scope, troubles));

  // After attaching, so that no process falls between the inventory and the first record.
  table.takeInventory();
  const sources = [...(sensor ? [readSensor(host, sensor)] : []), ...pollInstead(host, troubles)];
  if (!scope.scratchFolder) sources.push(new AuthWatcher(host), ...(await watchSystemFiles(host)));

  return endpointOf(responder, sources, () => (scope.scratchFolder ? [] : loggedInUsers()));
}
