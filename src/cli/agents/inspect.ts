import type { Command } from 'commander';
import * as z from 'zod';
import { type Agent, type AgentDetail, agentsApi } from '../../contract/api/agents.ts';
import type { Event } from '../../contract/api/events.ts';
import { type ProcessNode, processesApi } from '../../contract/api/processes.ts';
import { groupByShortfall } from '../../contract/shortfall.ts';
import { printable } from '../../contract/text.ts';
import { clientCommand } from '../client.ts';
import { printTable } from '../output.ts';
import { allAgents, findAgent } from './find.ts';

const filters = agentsApi.list.query.shape;
const eventFilters = agentsApi.events.query.shape;

function showAgents(all: Agent[]): void {
  printTable(all, ['id', 'hostname', 'os_type', 'status', 'group', 'last_seen', 'sight']);
  for (const { hosts, cause, cure } of groupByShortfall(all))
    for (const line of ['', `${hosts}: ${cause}`, `  Cure: ${cure}`]) console.log(printable(line));
}

function showAgent(agent: AgentDetail): void {
  const { health, losses } = agent;
  const lost = Object.entries(losses).flatMap(([cause, count]) => (count > 0 ? `${count} ${cause}` : []));
  const facts = {
    Agent: `${agent.hostname} (${agent.id})`,
    Status: `${agent.status}, last seen ${agent.last_seen}`,
    Sight: [agent.sight, agent.sight_reason].filter(Boolean).join('. '),
    Cure: agent.sight_cure,
    System: [agent.os_version || agent.os_type, agent.agent_version && `agent ${agent.agent_version}`]
      .filter(Boolean)
      .join(', '),
    Addresses: agent.ip_addresses.join(', '),
    Users: agent.logged_in_users.join(', '),
    Health: health && `CPU ${health.cpu_usage}%, memory ${health.memory_usage}%, disk ${health.disk_usage}%`,
    Profile: agent.config.performance_profile,
    Group: agent.group,
    Tags: agent.tags.join(', '),
    Notes: agent.notes,
    Lost: lost.join(', ') || 'nothing',
    Clock: agent.clock_skewed && `off by ${Math.round((agent.clock_skew_ms ?? 0) / 1000)} s`,
    Clones: agent.waiting_clones > 0 && `${agent.waiting_clones} waiting; see picket agents clones`,
  };
  for (const [name, value] of Object.entries(facts)) if (value) console.log(`${name.padEnd(10)} ${printable(value)}`);
  if (agent.collectors.length === 0) return;
  console.log();
  printTable(agent.collectors, ['name', 'status', 'events_collected', 'error_message']);
}

function showTree(nodes: ProcessNode[], indent = ''): void {
  for (const { pid, user, cmdline, name, children = [] } of nodes) {
    console.log(printable(`${String(pid).padStart(7)}  ${(user ?? '').padEnd(10)} ${indent}${cmdline ?? `[${name}]`}`));
    showTree(children, `${indent}  `);
  }
}

function showEvents(events: Event[]): void {
  const rows = events.map(({ timestamp, event_type, severity, payload }) => {
    const address = payload.remote_ip ?? payload.local_ip;
    const end = address && `${address} ${payload.remote_port ?? payload.local_port ?? ''}`;
    const subject =
      payload.cmdline ?? payload.command ?? payload.path ?? payload.query ?? payload.account ?? end ?? payload.name;
    return { timestamp, event_type, severity, pid: payload.pid, subject };
  });
  printTable(rows, ['timestamp', 'event_type', 'severity', 'pid', 'subject']);
}

export function addInspectCommands(agents: Command): void {
  clientCommand(
    agents.command('list').description('list agents'),
    {
      status: filters.status.meta({ title: 'STATUS', description: 'online, offline or isolated' }),
      sight: filters.sight.meta({ title: 'SIGHT', description: 'active, quiet, partial, blind or recorded' }),
      osType: filters.os_type.meta({ title: 'OS', description: 'linux, windows or macos' }),
      hostname: filters.hostname.meta({ title: 'TEXT', description: 'part of the host name' }),
      group: filters.group.meta({ title: 'GROUP', description: 'only this group' }),
      tag: filters.tag.meta({ title: 'TAG', description: 'only with this tag' }),
    },
    (api, { osType, ...filter }) => allAgents(api, { ...filter, os_type: osType }),
    showAgents,
  );
  clientCommand(
    agents
      .command('show <agent>')
      .description("show an agent's health, collectors and losses; <agent> is an id or host name"),
    {},
    async (api, _, [agent]) => (await api.call(agentsApi.get, { params: await findAgent(api, agent) })).data,
    showAgent,
  );
  clientCommand(
    agents.command('events <agent>').description("list an agent's newest events"),
    {
      eventType: eventFilters.event_type.meta({ title: 'TYPES', description: 'only these types' }),
      limit: z.int().default(50).meta({ title: 'N', description: 'how many' }),
    },
    async (api, { eventType, limit }, [agent]) =>
      (
        await api.call(agentsApi.events, {
          params: await findAgent(api, agent),
          query: { event_type: eventType, limit },
        })
      ).data,
    showEvents,
  );
  clientCommand(
    agents.command('processes <agent>').description("show a host's process tree"),
    {},
    async (api, _, [agent]) => api.call(processesApi.list, { params: await findAgent(api, agent) }),
    ({ data, meta }) => {
      if (meta.source === 'telemetry')
        console.error('The agent is not connected, so this comes from its stored events.');
      if (meta.truncated) console.error('The list is incomplete.');
      showTree(data as ProcessNode[]);
    },
  );
}
