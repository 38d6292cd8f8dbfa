import { isolationApi, quarantineApi } from '../../../contract/api/containment.ts';
import { responsesApi } from '../../../contract/api/responses.ts';
import type { ResultOf } from '../../../contract/protocol/results.ts';
import { itemId } from '../../../contract/protocol/targets.ts';
import { toIso } from '../../../contract/time.ts';
import { found, type Router } from '../../platform/http/index.ts';
import { presentAgent, reportOf } from '../agents/index.ts';
import { auditRefusals } from './refusals.ts';
import type { ResponseParts } from './routes.ts';

function isolationRoutes(router: Router, { db, commander, agents, records }: ResponseParts): void {
  records.consequences.isolate_network = async (tx, { agent_id: id, result }) => {
    const { isolation, was_isolated }: ResultOf<'isolate_network'> = JSON.parse(result ?? '');
    const row = await tx
      .selectFrom('agents')
      .select(['hostname', 'os_type', 'last_seen'])
      .where('id', '=', id)
      .executeTakeFirst();
    const agent = row && {
      id,
      ...row,
      last_seen: toIso(row.last_seen),
      isolation_status: { state: 'enabled', ...isolation },
    };
    return agent && !was_isolated ? [{ event: 'agent.isolated', subjectId: id, data: { agent } }] : [];
  };

  router.add(
    isolationApi.isolate,
    ({ caller, params, body }) =>
      commander.run(
        [
          caller,
          { ...body, agent_id: params.id },
          'isolate_network',
          { allowed_ips: body.allowed_ips, enabled_by: caller.email },
        ],
        async ({ isolation: { warning } }) => ({
          message: `The host is isolated${warning ? `. ${warning}` : ''}`,
          isolation_status: 'enabled' as const,
          data: presentAgent(await agents.get(params.id)),
        }),
      ),
    auditRefusals(db, 'isolate_network'),
  );
  router.add(
    isolationApi.unisolate,
    ({ caller, params, body }) =>
      commander.run([caller, { ...body, agent_id: params.id }, 'unisolate_network', {}], async ({ was_isolated }) => ({
        message: was_isolated ? 'The isolation is lifted' : 'The host was not isolated',
        isolation_status: 'disabled' as const,
        data: presentAgent(await agents.get(params.id)),
      })),
    auditRefusals(db, 'unisolate_network'),
  );
  router.add(isolationApi.status, async ({ params }) => {
    const agent = await agents.get(params.id);
    const live = await commander.ask(agent.id, 'isolation_status', {}).catch(() => undefined);
    const isolation = live ? live.isolation : reportOf(agent)?.isolation;
    const reply = { success: true as const, agent_id: agent.id };
    if (!isolation) return { ...reply, isolation_status: null };
    const isBlocked = isolation.intact && !isolation.allowed_ips.some((range) => range.endsWith('/0'));
    const connectivity = {
      server: live ? 'connected' : 'disconnected',
      internet: isBlocked ? 'blocked' : 'connected',
    } as const;
    return { ...reply, isolation_status: { state: 'enabled' as const, ...isolation, connectivity } };
  });
}

function quarantineRoutes(router: Router, { db, commander, agents }: ResponseParts): void {
  const idOf = (given: string): string => found(itemId.safeParse(given).data, 'Quarantined file');
  router.add(
    responsesApi.quarantine,
    ({ caller, body }) =>
      commander.run(
        [caller, body, 'quarantine_file', { path: body.path, sha256: body.sha256, file_id: body.file_id }],
        (result) => ({
          message: `${result.path} is in quarantine${result.other_links > 0 ? ', but the file has other hard links' : ''}`,
          result,
        }),
      ),
    auditRefusals(db, 'quarantine_file'),
  );
  router.add(quarantineApi.list, async ({ params, query }) => {
    const { items, total } = await commander.ask((await agents.get(params.id)).id, 'list_quarantine', query);
    return { data: items, meta: { total, ...query } };
  });
  router.add(
    quarantineApi.restore,
    ({ caller, params, body }) =>
      commander.run(
        [caller, { ...body, agent_id: params.id }, 'restore_quarantined', { id: idOf(params.item_id), to: body.to }],
        (result) => ({
          message: `${result.restored_to} is restored`,
          result,
        }),
      ),
    auditRefusals(db, 'restore_quarantined'),
  );
  router.add(
    quarantineApi.remove,
    ({ caller, params, query }) =>
      commander.run(
        [caller, { ...query, agent_id: params.id }, 'delete_quarantined', { id: idOf(params.item_id) }],
        ({ path }) => ({
          message: `The copy of ${path} is deleted`,
        }),
      ),
    auditRefusals(db, 'delete_quarantined'),
  );
}

export function containmentRoutes(router: Router, parts: ResponseParts): void {
  isolationRoutes(router, parts);
  quarantineRoutes(router, parts);
}
