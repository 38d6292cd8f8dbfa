import { sha256 } from '../../../common/crypto.ts';
import { subjectOf } from '../../../contract/alert.ts';
import type { Policy } from '../../../contract/api/policies.ts';
import { compileConditions } from '../../../contract/conditions.ts';
import { subjectIn } from '../../../contract/event-subject.ts';
import { itemId, processId } from '../../../contract/protocol/targets.ts';
import type { PayloadOf } from '../../../contract/telemetry.ts';
import { HOUR_MS, MINUTE_MS } from '../../../contract/time.ts';
import { afterCommit, type Tx } from '../../platform/database/index.ts';
import type { Match } from '../alerts/index.ts';
import { AGENT, SYSTEM } from '../audit/index.ts';
import type { Plan, ResponseRecords } from '../responses/index.ts';
import { presentPolicy } from './routes.ts';
import { stepFor } from './steps.ts';

// So that a rule that matches without end fills neither the host's queue nor the audit trail.
const MOST_FOR_A_HOST = 100;
const SAME_TARGET_MS = MINUTE_MS;
const PATIENCE_MS = 10 * MINUTE_MS;

/** Turns matches into responses, in the transaction of their alerts, so that each is acted on exactly once. */
export class Responder {
  private compiled = new Map<string, (subject: object) => boolean>();

  constructor(
    private readonly records: ResponseRecords,
    private readonly sendDue: (agentId: string) => void,
  ) {}

  async respond(tx: Tx, matches: Match[]): Promise<void> {
    const live = matches.filter(({ isLive }) => isLive);
    if (live.length === 0) return;
    for (const match of live) await this.noteGuard(tx, match);
    const rows = await tx.selectFrom('response_policies').selectAll().where('enabled', '=', 1).orderBy('id').execute();
    const earlier = this.compiled;
    this.compiled = new Map();
    for (const row of rows) {
      const policy = presentPolicy(row);
      const fits = earlier.get(row.settings) ?? compileConditions(policy.conditions);
      this.compiled.set(row.settings, fits);
      const hits = live.flatMap(({ alert, event }) =>
        alert && !alert.suppressed && fits(subjectOf(alert)) ? { alert, event } : [],
      );
      if (hits.length === 0) continue;
      const counts = { match_count: row.match_count + hits.length, last_matched_at: Date.now() };
      await tx.updateTable('response_policies').set(counts).where('id', '=', row.id).execute();
      for (const { alert, event } of hits) await this.act(tx, policy, alert, event);
    }
  }

  private async act(
    tx: Tx,
    policy: Policy,
    { id: alertId, evidence }: NonNullable<Match['alert']>,
    event: Match['event'],
  ): Promise<void> {
    const agent = { id: event.agent_id, hostname: event.agent_hostname };
    let steps = policy.actions.map((action) => stepFor(action, policy, subjectIn(event), evidence));
    // A file's id changes with each write, and it is still the same target.
    const targets = steps.map(({ parameters }) => ({ ...parameters, artifact_id: undefined, file_id: undefined }));
    const targetKey = sha256(JSON.stringify([policy.observe_only, targets]));
    const lately = tx
      .selectFrom('commands')
      .where('policy_id', '=', policy.id)
      .where('created_at', '>', Date.now() - HOUR_MS);
    const own = await lately
      .select(['target_key', 'created_at'])
      .where('agent_id', '=', agent.id)
      .whereRef('id', '=', 'response_id')
      .execute();
    const isRepeat = own.some(
      ({ target_key, created_at }) => target_key === targetKey && created_at > Date.now() - SAME_TARGET_MS,
    );
    if (isRepeat || own.length > MOST_FOR_A_HOST) return;

    const hosts = await lately
      .select('agent_id')
      .distinct()
      .where('status', 'not in', ['observed', 'withheld'])
      .execute();
    const isOneTooMany =
      hosts.length >= policy.max_hosts_per_hour && !hosts.some(({ agent_id }) => agent_id === agent.id);
    const change = (held: Partial<Plan['steps'][number]>): void => {
      steps = steps.map((step) => (step.status === 'queued' ? { ...step, ...held } : step));
    };
    if (policy.observe_only) change({ status: 'observed' });
    if (isOneTooMany) change({ status: 'withheld', error: 'the policy has reached max_hosts_per_hour' });
    if (own.length === MOST_FOR_A_HOST)
      change({
        status: 'withheld',
        error: `the policy has had ${MOST_FOR_A_HOST} responses on this host in an hour, and pauses`,
      });
    await this.records.add(tx, {
      actor: SYSTEM,
      agent,
      alertId,
      automated: true,
      policy: { id: policy.id, targetKey },
      patienceMs: PATIENCE_MS,
      steps,
    });
    afterCommit(tx, () => this.sendDue(agent.id));
  }

  /** What the agent's ransomware guard did by itself, perhaps while it was offline. */
  private async noteGuard(tx: Tx, { event, alert }: Match): Promise<void> {
    const { steps: reported = [] }: PayloadOf<'ransomware_activity'> =
      event.event_type === 'ransomware_activity' ? event.payload : {};
    const steps = reported
      .slice(-50)
      .map(({ action, target, succeeded, error, duration_ms, batch_id, ...counts }): Plan['steps'][number] => ({
        ...(action === 'remediate'
          ? { action, parameters: { path: target } }
          : { action: 'kill_process', parameters: { pid: processId.safeParse(Number(target)).data } }),
        status: succeeded ? 'succeeded' : 'failed',
        error: error ?? (counts.failed_count ? `${counts.failed_count} files were not restored` : undefined),
        done: {
          result: { ...counts, batch_id: itemId.safeParse(batch_id).data },
          duration_ms: Math.min(duration_ms, HOUR_MS),
        },
      }));
    const agent = { id: event.agent_id, hostname: event.agent_hostname };
    if (steps.length > 0)
      await this.records.add(tx, { actor: AGENT, agent, alertId: alert?.id, automated: true, patienceMs: 0, steps });
  }
}
