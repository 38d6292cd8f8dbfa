import type { ResponseStatus } from '../../../contract/api/responses.ts';
import type { ActionName, Outcome } from '../../../contract/protocol/commands.ts';
import { type Database, lock, newId, type Tx, toFlag, transact, underLock } from '../../platform/database/index.ts';
import { notFound } from '../../platform/http/index.ts';
import { type Actor, audit, type Deed } from '../audit/index.ts';
import type { Notice, Outbox } from '../integrations/index.ts';
import { type CommandRow, presentEntry, UNDER_WAY } from './present.ts';

export interface Plan {
  actor: Actor;
  agent: { id: string; hostname: string };
  alertId?: string | null;
  automated?: boolean;
  policy?: { id: string; targetKey: string };
  /** How long its queued commands wait for the agent. */
  patienceMs: number;
  steps: {
    action: ActionName;
    parameters: object;
    status: ResponseStatus;
    error?: string;
    /** For what the agent has already done by itself. */
    done?: { result: object; duration_ms: number };
  }[];
}

/** What follows from a command's success, in the transaction that records it. */
export type Consequence = (tx: Tx, command: CommandRow) => Promise<Notice[]>;

/** The trail is append-only, so a command has an entry for each state that it reaches. */
function auditStep(tx: Tx, row: CommandRow, outcome?: Deed['outcome']): Promise<void> {
  const parameters = {
    ...JSON.parse(row.parameters),
    alert_id: row.alert_id ?? undefined,
    policy_id: row.policy_id ?? undefined,
  };
  return audit(tx, JSON.parse(row.actor), {
    trail: 'response',
    action: row.action,
    agentId: row.agent_id,
    targetId: row.response_id,
    parameters,
    outcome: outcome ?? (row.status === 'withheld' ? 'refused' : row.status),
    reason: row.error ?? undefined,
  });
}

export function commandsOf(db: Database, responseIds: string[]): Promise<CommandRow[]> {
  return db.selectFrom('commands').selectAll().where('response_id', 'in', responseIds).orderBy('id').execute();
}

/** Every change of a command's state, with its audit entry and its outbound events. */
export class ResponseRecords {
  readonly consequences: Partial<Record<ActionName, Consequence>> = {};

  constructor(
    private readonly db: Database,
    private readonly outbox: Outbox,
  ) {}

  async get(id: string): Promise<CommandRow[]> {
    const commands = await commandsOf(this.db, [id.toLowerCase()]);
    if (commands.length === 0) throw notFound('Response');
    return commands;
  }

  /** Before any command leaves, so that nothing can happen on a host without a trace. */
  async add(tx: Tx, { actor: { email, userId, apiKeyId }, agent, steps, ...plan }: Plan): Promise<CommandRow[]> {
    const response_id = newId();
    const now = Date.now();
    const rows = steps.map(
      ({ action, parameters, status, error, done }, place): CommandRow => ({
        id: place === 0 ? response_id : newId(),
        response_id,
        agent_id: agent.id,
        agent_hostname: agent.hostname,
        alert_id: plan.alertId ?? null,
        automated: toFlag(plan.automated ?? false),
        action,
        status,
        error: error ?? null,
        policy_id: plan.policy?.id ?? null,
        target_key: plan.policy?.targetKey ?? null,
        reversed_at: null,
        parameters: JSON.stringify(parameters),
        result: done ? JSON.stringify(done.result) : null,
        actor: JSON.stringify({ email, userId, apiKeyId }),
        created_at: now,
        deadline_at: now + plan.patienceMs,
        sent_at: done ? now - done.duration_ms : status === 'sent' ? now : null,
        finished_at: done ? now : null,
      }),
    );
    await lock(tx, 'integrations');
    await tx.insertInto('commands').values(rows).execute();
    for (const row of rows) await auditStep(tx, row);
    await this.announce(tx, response_id, []);
    return rows;
  }

  open(plan: Plan): Promise<CommandRow> {
    return transact(this.db, async (tx) => (await this.add(tx, plan))[0] as CommandRow);
  }

  /** The queued commands of an agent that may go now. A response's go in turn, as do all that people have queued. */
  async due(agentId: string): Promise<CommandRow[]> {
    const underWay = this.db
      .selectFrom('commands')
      .selectAll()
      .where('agent_id', '=', agentId)
      .where('status', 'in', UNDER_WAY);
    const firsts = new Map<string, CommandRow>();
    for (const row of await underWay.where('deadline_at', '>', Date.now()).orderBy('id').execute()) {
      const wasQueued = row.sent_at !== row.created_at;
      const lane = !row.automated && wasQueued ? 'people' : row.response_id;
      if (!firsts.has(lane)) firsts.set(lane, row);
    }
    return [...firsts.values()].filter(({ status }) => status === 'queued');
  }

  /** Whether this call was the one to take it from the queue. */
  async markSent({ id }: CommandRow, patienceMs: number): Promise<boolean> {
    const now = Date.now();
    const [row] = await this.move(['queued'], { status: 'sent', sent_at: now, deadline_at: now + patienceMs }, { id });
    return row !== undefined;
  }

  /** Gives a command this long from now. Returns false if it is no longer under way. */
  async renew(id: string, patienceMs: number): Promise<boolean> {
    const change = this.db.updateTable('commands').set({ deadline_at: Date.now() + patienceMs });
    return (await change.where('id', '=', id).where('status', '=', 'sent').returning('id').execute()).length > 0;
  }

  /**
   * A late result still counts; a repeated one, or one from another agent, does not.
   * `shortfall` makes a failure of a command that ran to its end, and keeps its result.
   */
  async finish(
    agent_id: string,
    id: string,
    outcome: Outcome,
    shortfall: string | null = null,
  ): Promise<CommandRow | undefined> {
    const columns =
      outcome.status === 'succeeded'
        ? ({
            status: shortfall ? 'failed' : 'succeeded',
            result: JSON.stringify(outcome.result),
            error: shortfall,
          } as const)
        : ({ status: outcome.status === 'withheld' ? 'withheld' : 'failed', error: outcome.reason } as const);
    const audited = outcome.status === 'refused' ? 'refused' : undefined;
    return (
      await this.move(['sent', 'timed_out'], { ...columns, finished_at: Date.now() }, { id, agent_id }, audited)
    )[0];
  }

  cancel(response_id: string): Promise<CommandRow[]> {
    return this.move(
      ['queued'],
      { status: 'withheld', error: 'it was rolled back before it was sent' },
      { response_id },
    );
  }

  /** Also covers commands whose caller was lost in a restart. */
  async expire(now: number): Promise<CommandRow[]> {
    const overdue = await this.db
      .selectFrom('commands')
      .select('id')
      .where('status', 'in', UNDER_WAY)
      .where('deadline_at', '<=', now)
      .execute();
    const expired: CommandRow[] = [];
    for (const { id } of overdue) expired.push(...(await this.move(UNDER_WAY, { status: 'timed_out' }, { id })));
    return expired;
  }

  async waitingAgents(): Promise<string[]> {
    const rows = await this.db
      .selectFrom('commands')
      .select('agent_id')
      .distinct()
      .where('status', '=', 'queued')
      .execute();
    return rows.map(({ agent_id }) => agent_id);
  }

  orderOf(id: string): Promise<Pick<CommandRow, 'action' | 'parameters'> | undefined> {
    return this.db.selectFrom('commands').select(['action', 'parameters']).where('id', '=', id).executeTakeFirst();
  }

  async markReversed({ id }: CommandRow): Promise<void> {
    await this.db.updateTable('commands').set({ reversed_at: Date.now() }).where('id', '=', id).execute();
  }

  private move(
    from: ResponseStatus[],
    columns: Partial<CommandRow>,
    which: Partial<Pick<CommandRow, 'id' | 'agent_id' | 'response_id'>>,
    audited?: Deed['outcome'],
  ): Promise<CommandRow[]> {
    return underLock(this.db, 'integrations', async (tx) => {
      const change = tx.updateTable('commands').set(columns).where('status', 'in', from);
      const rows = await change
        .where((where) => where.and(which))
        .returningAll()
        .execute();
      for (const row of rows) {
        await auditStep(tx, row, audited);
        const notices = row.status === 'succeeded' ? await this.consequences[row.action]?.(tx, row) : [];
        if (row.finished_at || row.status === 'timed_out') await this.announce(tx, row.response_id, notices ?? []);
      }
      return rows;
    });
  }

  private async announce(tx: Tx, responseId: string, notices: Notice[]): Promise<void> {
    const response = presentEntry(await commandsOf(tx, [responseId]));
    const hasEnded = ['succeeded', 'failed', 'timed_out'].includes(response.status);
    await this.outbox.publish(
      tx,
      hasEnded ? [...notices, { event: 'response.executed', data: { response } }] : notices,
    );
  }
}
