import { shortfallOf } from '../../contract/shortfall.ts';
import type { Conditions } from './collectors.ts';

/** For whoever is at the host. It is empty if the agent sees all that it can on such a system. */
export function describeSight(conditions: Conditions): string {
  const shortfall = shortfallOf(
    Object.entries(conditions).map(([name, condition]) => ({
      name,
      ...condition,
      error_message: 'reason' in condition ? condition.reason : null,
    })),
  );
  if (!shortfall) return '';
  return `WARNING: the agent misses some of what happens on this host.\n  Cause: ${shortfall.cause}\n  Cure:  ${shortfall.cure}`;
}
