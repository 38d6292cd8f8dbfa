/** Tells a host on which nothing happens from one on which we would not see it. */
import { type RawBuilder, sql } from 'kysely';
import type { Sight } from '../../../contract/api/agents.ts';
import type { AgentStatus } from '../../../contract/protocol/status.ts';
import { ASK_DOCTOR, shortfallOf } from '../../../contract/shortfall.ts';
import { MINUTE_MS } from '../../../contract/time.ts';

const RECENT_MS = 15 * MINUTE_MS;
const LOSSES = {
  cause: 'It has lately lost events.',
  cure: "See the host's losses. Free some disk space, or exclude its busiest paths and programs.",
};

export interface Sighting {
  sight: Sight;
  sight_reason: string | null;
  sight_cure: string | null;
}

/** By the server's clock. */
export interface Signs {
  last_event_at: number;
  last_loss_at: number;
}

const sum = (counts: number[]): number => counts.reduce((all, count) => all + count, 0);
const eventsIn = (status?: AgentStatus): number =>
  sum(status?.collectors.map(({ events_collected }) => events_collected) ?? []);
const lossesIn = (status?: AgentStatus): number => sum(Object.values(status?.losses ?? {}));

export function nextSigns(previous: (AgentStatus & Signs) | undefined, status: AgentStatus): Signs {
  const now = Date.now();
  return {
    last_event_at: previous && eventsIn(status) === eventsIn(previous) ? previous.last_event_at : now,
    last_loss_at: previous && lossesIn(status) > lossesIn(previous) ? now : (previous?.last_loss_at ?? 0),
  };
}

/** Of a host that is connected. A collector that was turned off is a choice, unless it is the one for processes. */
export function sightOf({ collectors, last_event_at, last_loss_at }: AgentStatus & Signs): Sighting {
  const processes = collectors.find(({ name }) => name === 'process');
  if (processes?.status !== 'running' && processes?.status !== 'degraded')
    return {
      sight: 'blind',
      sight_reason: `It reports no processes. ${processes?.error_message ?? ''}`.trim(),
      sight_cure: processes?.cure ?? ASK_DOCTOR,
    };
  const shortfalls = [shortfallOf(collectors) ?? [], last_loss_at > Date.now() - RECENT_MS ? LOSSES : []].flat();
  if (shortfalls.length === 0)
    return { sight: last_event_at > Date.now() - RECENT_MS ? 'active' : 'quiet', sight_reason: null, sight_cure: null };
  return {
    sight: 'partial',
    sight_reason: shortfalls.map(({ cause }) => cause).join(' '),
    sight_cure: shortfalls.map(({ cure }) => cure).join(' '),
  };
}

/** The column holds what the last heartbeat said, which counts only while the agent is connected. */
export const SIGHT: RawBuilder<Sight> = sql`case when import_name is not null then 'recorded' when connected_node is null then 'blind' else sight end`;
