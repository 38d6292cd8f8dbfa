import * as z from 'zod';
import { osType, timestamp } from '../scalars.ts';

const label = z.string().max(255);
const count = z.int().min(0);
const percent = z.number().min(0).max(100);

export const hostInfo = z.object({
  hostname: label.min(1),
  os_type: osType,
  os_version: label,
  agent_version: label,
  architecture: label.optional(),
  bundle_id: label.optional().describe('Of the bundle that it was installed from.'),
  simulated: z.boolean().optional().describe('It is played by `picket simulate`.'),
});
export type HostInfo = z.output<typeof hostInfo>;

export const collectorStatus = z.object({
  name: label,
  status: z.enum(['running', 'degraded', 'stopped', 'error', 'unsupported']),
  events_collected: count,
  last_event_at: timestamp.max(40).nullable(),
  error_message: z.string().max(2000).nullable(),
  cure: z.string().max(1000).optional().describe("What the host's administrator can do about it."),
});
export type CollectorStatus = z.output<typeof collectorStatus>;

export const health = z.object({
  cpu_usage: percent,
  memory_usage: percent,
  disk_usage: percent,
  uptime_seconds: count,
});
export type Health = z.output<typeof health>;

export const isolationState = z.object({
  enabled_at: timestamp.max(40),
  enabled_by: z.string().max(400),
  allowed_ips: z.array(label).max(256),
  rules_applied: count.describe('Read from the firewall.'),
  intact: z.boolean().describe('The firewall holds exactly the rules that were applied.'),
  warning: z.string().max(1000).optional().describe('Where it is weaker than it should be.'),
});
export type IsolationState = z.output<typeof isolationState>;

export const protectedPath = z.object({
  path: label,
  last_snapshot_at: timestamp.max(40).nullable(),
  scheduled: z.boolean(),
  error: z.string().max(1000).nullable().describe('Why the last scheduled snapshot failed.'),
});
export type ProtectedPath = z.output<typeof protectedPath>;

export const agentStatus = z.object({
  health,
  collectors: z.array(collectorStatus).max(64),
  /** Events lost since enrolment, by cause. */
  losses: z.record(label, count).refine((losses) => Object.keys(losses).length <= 64, 'too many causes'),
  ip_addresses: z.array(label).max(256),
  logged_in_users: z.array(label).max(256),
  spool_bytes: count,
  isolation: isolationState.nullish(),
  protected_paths: z.array(protectedPath).max(100).optional(),
  /** The host's own clock, uncorrected. */
  host_time: z.number().min(-1e15).max(1e15),
});
export type AgentStatus = z.output<typeof agentStatus>;
