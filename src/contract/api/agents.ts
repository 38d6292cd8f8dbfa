import * as z from 'zod';
import { agentConfig } from '../agent-config.ts';
import { alert } from '../alert.ts';
import { endpoint } from '../endpoint.ts';
import { listOf, one, pageMeta, pageQuery } from '../paging.ts';
import { collectorStatus, health, isolationState, protectedPath } from '../protocol/status.ts';
import { anyOf, osType, timestamp } from '../scalars.ts';
import { event, eventList, eventQuery } from './events.ts';

const status = z.enum(['online', 'offline', 'isolated']);

export const sight = z
  .enum(['active', 'quiet', 'partial', 'blind', 'recorded'])
  .describe(
    'A `quiet` host is watched and has had no event for a while. A `partial` one has a collector that is degraded or ' +
      'failing. A `blind` one is away, or reports no processes. A `recorded` one is known only from imports.',
  );
export type Sight = z.output<typeof sight>;

export const isolationStatus = isolationState
  .pick({ enabled_at: true, allowed_ips: true })
  .extend({ state: z.literal('enabled') });

export const agent = z.object({
  id: z.string(),
  hostname: z.string(),
  os_type: osType,
  os_version: z.string(),
  agent_version: z.string(),
  architecture: z.string().nullable(),
  bundle_id: z.string().nullable().describe('Null unless the install line put it there.'),
  status,
  connected: z.boolean(),
  sight,
  sight_reason: z.string().nullable().describe('Why it is `partial` or `blind`.'),
  sight_cure: z.string().nullable().describe('What would let it see all.'),
  imported: z.boolean().describe('The host is known only from `POST /ingest`.'),
  simulated: z.boolean().describe('The host is played by `picket simulate`.'),
  isolated: z.boolean(),
  isolation_status: isolationStatus.nullable(),
  unprotected: z.boolean().describe('A protected folder has no recent snapshot, or there is no such folder.'),
  tags: z.array(z.string()),
  group: z.string().nullable(),
  clock_skewed: z.boolean().describe("The host's clock is more than a minute from the server's."),
  last_seen: timestamp,
  created_at: timestamp,
});
export type Agent = z.output<typeof agent>;

export const agentDetail = agent.extend({
  health: health
    .extend({ cpu_history: z.array(z.number()), memory_history: z.array(z.number()) })
    .nullable()
    .describe('Null until the agent has connected.'),
  collectors: z.array(collectorStatus),
  losses: z.record(z.string(), z.int()).describe('Events lost since enrolment, by cause.'),
  ip_addresses: z.array(z.string()),
  logged_in_users: z.array(z.string()),
  spool_bytes: z.int().describe('What the agent still has to send.'),
  clock_skew_ms: z.int().nullable().describe("How far the host's clock is ahead of the server's."),
  waiting_clones: z.int().describe("Other machines with this agent's key. See `/agent-clones`."),
  events: z.array(event),
  alerts: z.array(alert.pick({ id: true, title: true, severity: true, status: true, created_at: true })),
  config: agentConfig,
  protected_paths: z.array(protectedPath),
  notes: z.string().nullable(),
});
export type AgentDetail = z.output<typeof agentDetail>;

const agentQuery = z.object({
  status: anyOf(status),
  sight: anyOf(sight),
  os_type: anyOf(osType),
  hostname: z.string().max(255).optional().describe('Part of the name, in any case.'),
  group: z.string().trim().max(200).optional(),
  tag: z.string().trim().max(200).optional(),
  ...pageQuery,
});
export type AgentQuery = z.output<typeof agentQuery>;

const labels = z
  .object({
    tags: z
      .array(z.string().trim().min(1).max(200))
      .max(100)
      .overwrite((tags) => [...new Set(tags)]),
    group: z.string().trim().max(200).nullable(),
    notes: z.string().max(10_000).nullable(),
  })
  .partial();
export type AgentLabels = z.output<typeof labels>;

export const agentsApi = {
  list: endpoint({
    method: 'GET',
    path: '/agents',
    access: 'agents:read',
    summary: 'List agents, newest first',
    query: agentQuery,
    response: listOf(agent, pageMeta),
  }),
  summary: endpoint({
    method: 'GET',
    path: '/agents/summary',
    access: 'agents:read',
    summary: 'Count agents by how well they are watched',
    response: one(
      z.object({
        total: z.int(),
        by_sight: z.record(sight, z.int()),
        isolated: z.int(),
        unprotected: z.int().describe('Without recorded and simulated hosts.'),
        waiting_clones: z.int(),
      }),
    ),
  }),
  get: endpoint({
    method: 'GET',
    path: '/agents/:id',
    access: 'agents:read',
    summary: 'Get an agent with its health, collectors and latest events and alerts',
    response: one(agentDetail),
  }),
  update: endpoint({
    method: 'PATCH',
    path: '/agents/:id',
    access: 'agents:write',
    summary: "Set an agent's tags, group or notes",
    body: labels,
    echoes: agentDetail,
    response: one(
      agentDetail.pick({
        id: true,
        hostname: true,
        tags: true,
        group: true,
        notes: true,
        status: true,
        last_seen: true,
      }),
    ),
  }),
  remove: endpoint({
    method: 'DELETE',
    path: '/agents/:id',
    access: 'agents:write',
    summary: 'Remove an agent and revoke its key. Its events, alerts and audit entries stay, and so does its software.',
  }),
  events: endpoint({
    method: 'GET',
    path: '/agents/:id/events',
    access: 'events:read',
    summary: "List an agent's events, newest first",
    query: eventQuery.omit({ agent_id: true }),
    response: eventList,
  }),
};
