import { Alert, Text } from '@mantine/core';
import { Link, useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { type AgentDetail, agentsApi } from '../../contract/api/agents.ts';
import { isolationApi } from '../../contract/api/containment.ts';
import { responsesApi } from '../../contract/api/responses.ts';
import { Action } from '../shared/action.tsx';
import { api, LIVE_MS, useRead } from '../shared/api.ts';
import { IsolationButton, whyUnreachable } from '../shared/commands.tsx';
import { fieldsOf } from '../shared/form/fields.ts';
import { counted } from '../shared/format.ts';
import { Page, Panel, Permitted, UrlTabs } from '../shared/layout.tsx';
import { Empty, Loaded } from '../shared/states.tsx';
import { type Outcome, saying } from '../shared/tasks.tsx';
import { Raw, Tag, Time } from '../shared/text.tsx';
import { useId } from '../shared/url-state.ts';
import { Config } from './config.tsx';
import { HostEvents } from './events.tsx';
import { Health } from './health.tsx';
import { Processes } from './processes.tsx';
import { Quarantine } from './quarantine.tsx';
import { Recovery } from './recovery.tsx';
import { Snapshots } from './snapshots.tsx';

type OfHost = { host: AgentDetail };

function IsolationNotice({ host: { id } }: OfHost): ReactNode {
  const state = useRead(isolationApi.status, { params: { id } }, { everyMs: LIVE_MS }).data?.isolation_status;
  return (
    state && (
      <Alert color="red" p="sm">
        <Text>
          Isolated by <Raw>{state.enabled_by}</Raw> since <Time at={state.enabled_at} />. It may reach only{' '}
          <Raw>{['Picket', ...state.allowed_ips]}</Raw>.{' '}
          {state.intact
            ? `${counted(state.rules_applied, 'firewall rule')} in place.`
            : 'Its firewall rules have been changed, and are being repaired.'}
        </Text>
      </Alert>
    )
  );
}

function HostActions({ host }: OfHost): ReactNode {
  const params = { id: host.id };
  const agent_id = host.id;
  const blocked = whyUnreachable(host);
  const navigate = useNavigate();
  const { scan, collect, restart } = responsesApi;
  const remove = async (): Promise<Outcome> => {
    await api.call(agentsApi.remove, { params });
    await navigate({ to: '/agents' });
    return { message: `${host.hostname} is removed` };
  };
  const farewell = (
    <p>
      Its key is revoked. Its alerts and events stay, and so does the software on the host.
      {host.isolated && <b> It stays isolated, and then only root on the host can release it.</b>}
    </p>
  );
  return (
    <>
      <Action
        needs={agentsApi.update}
        task={() => ({
          title: 'Labels',
          verb: 'Save',
          fields: fieldsOf(agentsApi.update.body),
          initial: host,
          run: (body) => api.call(agentsApi.update, { params, body }).then(saying('The labels are saved')),
        })}
      >
        Labels
      </Action>
      <Action
        needs={scan}
        blocked={blocked}
        task={() => ({
          title: 'Scan with the YARA rules',
          fields: fieldsOf(scan.body, { path: {}, max_depth: {} }),
          run: (values) => api.call(scan, { body: { ...values, agent_id } }),
        })}
      >
        Scan
      </Action>
      <Action
        needs={collect}
        blocked={blocked}
        task={() => ({
          title: 'Collect evidence',
          body: <p>It will be under Response, Artifacts.</p>,
          fields: fieldsOf(collect.body, { type: {}, path: {} }),
          run: (values) => api.call(collect, { body: { ...values, agent_id } }),
        })}
      >
        Collect
      </Action>
      <Action
        needs={restart}
        blocked={blocked}
        task={() => ({
          title: 'Restart the agent',
          body: <p>Only the agent restarts, and not its host.</p>,
          run: () => api.call(restart, { params, body: {} }),
        })}
      >
        Restart
      </Action>
      <Action
        needs={agentsApi.remove}
        task={() => ({ title: `Remove ${host.hostname}`, danger: true, body: farewell, run: remove })}
      >
        Remove
      </Action>
      <IsolationButton host={host} />
    </>
  );
}

function Detail({ host }: OfHost): ReactNode {
  const away = whyUnreachable(host);
  const onHost = (content: ReactNode): ReactNode =>
    away ? (
      <Panel>
        <Empty>{away} This part is read from the host itself.</Empty>
      </Panel>
    ) : (
      content
    );
  const forResponders = (content: ReactNode): ReactNode => (
    <Permitted needs={responsesApi.kill}>{onHost(content)}</Permitted>
  );
  const subtitle = (
    <>
      <Tag of={host.status} strong />
      <Tag of={host.sight} />
      <span className="dimmed">
        <Raw>{[host.sight_reason, host.sight_cure].filter(Boolean).join(' ')}</Raw>
      </span>
      <Link to="/alerts" search={{ agent_id: host.id }}>
        Its alerts
      </Link>
    </>
  );
  return (
    <Page title={host.hostname} subtitle={subtitle} actions={<HostActions host={host} />}>
      {host.isolated && <IsolationNotice host={host} />}
      <UrlTabs
        tabs={{
          health: <Health host={host} />,
          processes: <Processes host={host} />,
          events: <HostEvents host={host} />,
          config: <Config host={host} />,
          quarantine: onHost(<Quarantine host={host} />),
          snapshots: forResponders(<Snapshots host={host} />),
          ransomware_recovery: forResponders(<Recovery host={host} />),
        }}
      />
    </Page>
  );
}

export default function HostPage(): ReactNode {
  return (
    <Loaded query={useRead(agentsApi.get, { params: { id: useId() } }, { everyMs: LIVE_MS })}>
      {({ data }) => <Detail host={data} />}
    </Loaded>
  );
}
