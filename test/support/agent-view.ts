import { isDeepStrictEqual } from 'node:util';
import { until } from './wait.ts';

/** What the API says about one agent. */
export function agentView(server, id, patienceMs = 20_000, pauseMs = 50) {
  const events = (types) => server.api.allEvents(`agent_id=${id}&event_type=${types}`);

  /** The full payload of the oldest event that fits a function, or has the given fields. */
  async function find(type, wanted) {
    const hasFields = (payload) =>
      Object.entries(wanted).every(([key, value]) => isDeepStrictEqual(payload[key], value));
    const fits = typeof wanted === 'function' ? wanted : hasFields;
    let seen = [];
    const event = await until(
      async () => {
        seen = await events(type);
        return seen.findLast(({ payload }) => fits(payload));
      },
      patienceMs,
      pauseMs,
    ).catch(() => {
      const newest = seen.slice(0, 8).map(({ payload }) => JSON.stringify(payload));
      throw new Error(`No ${type} fits ${JSON.stringify(wanted) ?? wanted}. The newest:\n${newest.join('\n')}`);
    });
    return (await server.api.data(`/events/${event.id}`)).payload;
  }

  return {
    find,
    /** Oldest first. */
    payloads: async (types) => (await events(types)).map(({ payload }) => payload).reverse(),
    detail: () => server.api.data(`/agents/${id}`),
    configure: (config) => server.api.ok('PUT', `/agents/${id}/config`, { config }),
  };
}
