import type { Agent } from './api/agents.ts';
import type { CollectorStatus } from './protocol/status.ts';

/** Why a host sees less than it should, and what would help. */
export interface Shortfall {
  cause: string;
  cure: string;
}

type Collector = Pick<CollectorStatus, 'name' | 'status' | 'error_message' | 'cure'>;

export const ASK_DOCTOR = 'Upgrade the agent, and run picket-agent doctor on the host.';

/** The installer and the server word it alike. The first collector that ails explains it: one cause often ails many. */
export function shortfallOf(collectors: Collector[]): Shortfall | undefined {
  const ailing = collectors.filter(({ status }) => status === 'degraded' || status === 'error');
  const [first] = ailing;
  if (!first) return undefined;
  return {
    cause: `${first.error_message ?? ''} Degraded or failing: ${ailing.map(({ name }) => name).join(', ')}.`.trim(),
    cure: first.cure ?? ASK_DOCTOR,
  };
}

const NAMED_HOSTS = 3;

/** One entry for each cause, the commonest first. `hosts` names the first few. */
export function groupByShortfall(agents: Agent[]): (Shortfall & { hosts: string })[] {
  const groups = new Map<string, Shortfall & { names: string[] }>();
  for (const { hostname, sight_reason: cause, sight_cure: cure } of agents) {
    if (!cause || !cure) continue;
    const group = groups.get(cause) ?? { cause, cure, names: [] };
    group.names.push(hostname);
    groups.set(cause, group);
  }
  return [...groups.values()]
    .sort((a, b) => b.names.length - a.names.length)
    .map(({ names, ...shortfall }) => {
      const more = names.length > NAMED_HOSTS ? ` and ${names.length - NAMED_HOSTS} more` : '';
      return { ...shortfall, hosts: names.slice(0, NAMED_HOSTS).join(', ') + more };
    });
}
