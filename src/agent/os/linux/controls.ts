import { statfs } from 'node:fs/promises';
import type { Controls } from '../../response/responder.ts';
import type { Host } from './host.ts';
import { NFTABLES } from './isolation/index.ts';
import { killProcess } from './kill.ts';
import { readStat } from './proc.ts';
import { listProcesses } from './process/listing.ts';
import { LinuxPursuit } from './pursuit.ts';
import { mayCopyOnWrite } from './snapshots/file-systems.ts';

export function controlsOf(host: Host): Controls {
  const { scope, table } = host;
  return {
    scratchFolder: scope.scratchFolder,
    firewall: NFTABLES,
    pursuit: new LinuxPursuit(host),
    listProcesses: () => listProcesses(host),
    kill: (target) => killProcess(scope, table, target),
    async findProcess({ pid, entity_id }) {
      const stat = scope.contains(pid) ? readStat(pid) : undefined;
      const isIt = stat && (entity_id ?? table.entityId(stat)) === table.entityId(stat);
      return isIt ? { pid, started: stat.startTicks } : undefined;
    },
    hasCheapSnapshots: async (path) => mayCopyOnWrite((await statfs(path)).type),
  };
}
