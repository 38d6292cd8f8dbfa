import type { Log } from '../../common/log.ts';
import { COLLECTOR_NAMES, COLLECTORS, type CollectorName, eachCollector } from '../../contract/agent-config.ts';
import type { CollectorStatus } from '../../contract/protocol/status.ts';
import type { EventType, Payload, PayloadOf, Telemetry } from '../../contract/telemetry.ts';
import { toIso } from '../../contract/time.ts';
import type { Clock } from '../clock.ts';
import type { Tuning } from '../config.ts';
import { isWithin } from '../paths.ts';
import type { OrderedQueue, Slot } from './queue.ts';

/** How well a collector can work on this host, and if not fully, why and what would help. */
export type Condition =
  { status: 'running' } | { status: 'degraded' | 'error' | 'unsupported'; reason: string; cure?: string };
export type Conditions = Record<CollectorName, Condition>;
export const RUNNING: Condition = { status: 'running' };
export const unsupported = (reason: string): Condition => ({ status: 'unsupported', reason });
export const degraded = (reason: string, cure?: string): Condition => ({ status: 'degraded', reason, cure });

const COLLECTOR_OF = new Map(
  COLLECTOR_NAMES.flatMap((name) => COLLECTORS[name].map((type) => [type as EventType, name])),
);
const HAS_FILE_PATH = new Set<EventType>([...COLLECTORS.file, ...COLLECTORS.image_load]);
const FILTERED_BY_PROGRAM = new Set<EventType>(
  (['file', 'network', 'dns', 'image_load', 'process_access', 'kernel'] as const).flatMap((name) => COLLECTORS[name]),
);

/** Where every source hands in its events. It applies the config, and counts for each collector. */
export class Collectors {
  /** Hears each event that the config lets through, before it is enriched. */
  observer?: (type: EventType, payload: Payload) => void;
  private readonly states = eachCollector(() => ({ condition: RUNNING, count: 0, lastEventAt: null as number | null }));

  constructor(
    private readonly tuning: () => Tuning,
    private readonly clock: Clock,
    private readonly queue: OrderedQueue,
    private readonly log: Log,
  ) {}

  /** `moment` is on the monotonic clock, and by default now. */
  emit<Type extends EventType>(type: Type, payload: PayloadOf<Type>, moment?: number): void {
    const event = this.admit(type, payload, moment);
    if (event) this.queue.add(event);
  }

  /** As `emit`, for an event that gets more fields in a moment. Nothing if the config leaves it out. */
  reserve<Type extends EventType>(type: Type, payload: PayloadOf<Type>, moment?: number): Slot | undefined {
    const event = this.admit(type, payload, moment);
    return event && this.queue.reserve(event);
  }

  setCondition(name: CollectorName, condition: Condition): void {
    const state = this.states[name];
    const isNews = JSON.stringify(condition) !== JSON.stringify(state.condition);
    if (isNews && condition.status !== 'unsupported')
      this.log.warn({ collector: name, ...condition }, 'collector changed');
    state.condition = condition;
  }

  setConditions(conditions: Conditions): void {
    for (const name of COLLECTOR_NAMES) this.setCondition(name, conditions[name]);
  }

  statuses(): CollectorStatus[] {
    return COLLECTOR_NAMES.map((name) => {
      const { condition, count, lastEventAt } = this.states[name];
      const isOff = condition.status !== 'unsupported' && !this.tuning().config.collectors[name];
      const { status, reason, cure } = isOff
        ? { status: 'stopped' as const, reason: 'Turned off by the config', cure: `Turn collectors.${name} on.` }
        : { reason: undefined, cure: undefined, ...condition };
      return {
        name,
        status,
        events_collected: count,
        last_event_at: toIso(lastEventAt),
        error_message: reason?.slice(0, 2000) ?? null,
        cure,
      };
    });
  }

  private admit(event_type: EventType, payload: Payload, moment?: number): Telemetry | undefined {
    const name = COLLECTOR_OF.get(event_type);
    const { config, excludedPaths } = this.tuning();
    if (name && !config.collectors[name]) return undefined;
    if (FILTERED_BY_PROGRAM.has(event_type) && isWithin(payload.process_path, config.exclude_programs))
      return undefined;
    // A file that moves into or out of an excluded folder is still reported.
    const isExcluded =
      isWithin(payload.path, excludedPaths) && isWithin(payload.old_path ?? payload.path, excludedPaths);
    if (isExcluded && HAS_FILE_PATH.has(event_type)) return undefined;

    this.observer?.(event_type, payload);
    const timestamp = this.clock.at(moment);
    if (name) {
      this.states[name].count += 1;
      this.states[name].lastEventAt = timestamp;
    }
    return { event_type, timestamp, payload };
  }
}
