import { resolveConfig } from '../../../contract/agent-config.ts';
import type { Agent, AgentDetail } from '../../../contract/api/agents.ts';
import type { AgentStatus } from '../../../contract/protocol/status.ts';
import { MINUTE_MS, toIso } from '../../../contract/time.ts';
import type { Row } from '../../platform/database/index.ts';
import { type Sighting, type Signs, sightOf } from './sight.ts';

export type AgentRow = Row<'agents'>;

/** An agent's latest status, and what the server has worked out from it and those before. */
export interface Report extends AgentStatus, Signs {
  cpu_history: number[];
  memory_history: number[];
  clock_skew_ms: number;
}

export function reportOf(row: Pick<AgentRow, 'report'>): Report | undefined {
  return row.report === null ? undefined : JSON.parse(row.report);
}

function sightingOf({ import_name, connected_node, sight }: AgentRow, report: Report | undefined): Sighting {
  if (import_name !== null) return { sight: 'recorded', sight_reason: null, sight_cure: null };
  if (connected_node === null || !report)
    return {
      sight: 'blind',
      sight_reason: 'The agent is not connected.',
      sight_cure: 'Check that the host is up, that its agent runs, and that it can reach the server.',
    };
  return { ...sightOf(report), sight };
}

export function presentAgent(row: AgentRow): Agent {
  const connected = row.connected_node !== null;
  const report = reportOf(row);
  const isolation = report?.isolation;
  return {
    id: row.id,
    hostname: row.hostname,
    os_type: row.os_type,
    os_version: row.os_version,
    agent_version: row.agent_version,
    architecture: row.architecture,
    bundle_id: row.bundle_id,
    status: isolation ? 'isolated' : connected ? 'online' : 'offline',
    connected,
    ...sightingOf(row, report),
    simulated: row.simulated === 1,
    imported: row.import_name !== null,
    isolated: Boolean(isolation),
    isolation_status: isolation
      ? { state: 'enabled', enabled_at: isolation.enabled_at, allowed_ips: isolation.allowed_ips }
      : null,
    unprotected: row.protected_until <= Date.now(),
    tags: JSON.parse(row.tags),
    group: row.group_name,
    clock_skewed: Math.abs(report?.clock_skew_ms ?? 0) > MINUTE_MS,
    last_seen: toIso(row.last_seen),
    created_at: toIso(row.created_at),
  };
}

export function presentState(row: AgentRow): Omit<AgentDetail, 'events' | 'alerts' | 'waiting_clones'> {
  const report = reportOf(row);
  return {
    ...presentAgent(row),
    health: report
      ? { ...report.health, cpu_history: report.cpu_history, memory_history: report.memory_history }
      : null,
    collectors: report?.collectors ?? [],
    losses: { ...report?.losses, rejected_by_server: row.rejected_events },
    ip_addresses: report?.ip_addresses ?? [],
    logged_in_users: report?.logged_in_users ?? [],
    spool_bytes: report?.spool_bytes ?? 0,
    clock_skew_ms: report?.clock_skew_ms ?? null,
    config: resolveConfig(JSON.parse(row.config), row.os_type),
    protected_paths: report?.protected_paths ?? [],
    notes: row.notes,
  };
}
