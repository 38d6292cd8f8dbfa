import type { ReactNode } from 'react';
import type { AlertDetail } from '../../contract/alert.ts';
import { eventsApi } from '../../contract/api/events.ts';
import { responsesApi } from '../../contract/api/responses.ts';
import { suppressionsApi } from '../../contract/api/tuning.ts';
import { type Subject, subjectIn } from '../../contract/event-subject.ts';
import { UNKNOWN_FILE } from '../../contract/protocol/targets.ts';
import { clip } from '../../contract/text.ts';
import { DAY_MS, toIso } from '../../contract/time.ts';
import { TuningPreview } from '../rules/tuning-preview.tsx';
import { Action } from '../shared/action.tsx';
import { api, LIVE_MS, useRead } from '../shared/api.ts';
import { type Host, IsolationButton, KillButton, undoable, whyUnreachable } from '../shared/commands.tsx';
import { type Field, fieldsOf, type Values } from '../shared/form/fields.ts';
import { useRefusal } from '../shared/session.ts';
import { type Outcome, saying } from '../shared/tasks.tsx';
import { Raw } from '../shared/text.tsx';

const SUPPRESSION_DAYS = 30;

function SuppressButton({
  alert: { title, agent_id, process_name, detection_metadata },
}: {
  alert: AlertDetail;
}): ReactNode {
  const mayTuneFleet = !useRefusal({ access: 'alerts:tune' });
  const ruleOf = ({ everywhere, ...values }: Values): object => ({
    ...values,
    rule_id: detection_metadata.rule_id,
    agent_id: everywhere ? null : agent_id,
  });
  const run = async (values: Values): Promise<Outcome> => {
    const { data } = await api.call(suppressionsApi.create, { body: { name: clip(title, 200), ...ruleOf(values) } });
    return {
      message: 'Matches like this are suppressed from now on',
      undo: () => api.call(suppressionsApi.remove, { params: data }).then(saying('The suppression rule is deleted')),
    };
  };
  const scope: Field[] =
    mayTuneFleet && agent_id
      ? [{ name: 'everywhere', label: 'On every host, and not only this one', kind: 'switch', blank: false }]
      : [];
  return (
    <Action
      needs={agent_id ? suppressionsApi.create : { access: 'alerts:tune' }}
      task={() => ({
        title: "Suppress this rule's next matches",
        wide: true,
        run,
        fields: [
          ...fieldsOf(suppressionsApi.create.body, {
            process_name_pattern: { label: 'For the program' },
            conditions: { label: 'And only if' },
            expires_at: { label: 'Until' },
          }),
          ...scope,
        ],
        initial: {
          process_name_pattern: process_name?.replace(/[*?\\]/g, '\\$&'),
          expires_at: toIso(Date.now() + SUPPRESSION_DAYS * DAY_MS),
        },
        preview: (values) => <TuningPreview endpoint={suppressionsApi.preview} draft={ruleOf(values)} />,
      })}
    >
      Suppress
    </Action>
  );
}

/** A program that was started again folds into its alert, and it is the latest process that may still run. */
function useLatestSubject({ occurrence_count, event_ids, raw_event }: AlertDetail): Subject {
  const id = (occurrence_count > 1 && event_ids.at(-1)) || '';
  const { data } = useRead(eventsApi.get, { params: { id } }, { enabled: id !== '', everyMs: LIVE_MS });
  return subjectIn(data?.data.id === id ? data.data : raw_event);
}

export function AlertActions({ alert, host }: { alert: AlertDetail; host: Host | undefined }): ReactNode {
  const { pid, entity_id, name, file: path, file_id, sha256 } = useLatestSubject(alert);
  const body = { agent_id: host?.id ?? '', alert_id: alert.id, path: path ?? '', file_id, sha256 };
  const quarantining = {
    title: 'Quarantine file',
    danger: true,
    run: () => api.call(responsesApi.quarantine, { body }).then(undoable),
    body: (
      <p>
        Take <Raw mono>{path}</Raw> off <Raw>{host?.hostname}</Raw>? Whatever needs that file stops working until you
        restore it.
      </p>
    ),
  };
  return (
    <>
      <SuppressButton alert={alert} />
      <Action
        needs={responsesApi.quarantine}
        blocked={
          whyUnreachable(host) ??
          ((file_id === UNKNOWN_FILE && 'The agent could not tell which file the alert is about.') ||
            (!path && 'The alert names no file on the host.'))
        }
        task={() => quarantining}
      >
        Quarantine
      </Action>
      <IsolationButton host={host} alertId={alert.id} />
      <KillButton host={host} alertId={alert.id} pid={pid} entityId={entity_id} name={name} />
    </>
  );
}
