import { Alert, Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { lazy, type ReactNode, Suspense } from 'react';
import { ACTIVE_STATUSES } from '../../contract/alert.ts';
import { agentsApi, type Sight } from '../../contract/api/agents.ts';
import { alertsApi, period } from '../../contract/api/alerts.ts';
import { retentionApi } from '../../contract/api/events.ts';
import { integrationsApi } from '../../contract/api/integrations.ts';
import { SEVERITIES } from '../../contract/scalars.ts';
import { DAY_MS, toIso } from '../../contract/time.ts';
import { SIGHT_MEANINGS } from '../agents/sight.ts';
import { hostColumn, severityColumn, storyColumn } from '../alerts/columns.tsx';
import { type Answer, LIVE_MS, useRead } from '../shared/api.ts';
import { counted, label, number } from '../shared/format.ts';
import { Page, Panel, Split, type StatProps, Stats } from '../shared/layout.tsx';
import { useRefusal } from '../shared/session.ts';
import { Empty, Loaded, Waiting } from '../shared/states.tsx';
import { DataTable } from '../shared/table.tsx';
import { Raw, Tag } from '../shared/text.tsx';
import { useUrlState } from '../shared/url-state.ts';
import { AttackMap } from './attack-map.tsx';
import { ShortSightedHosts } from './short-sighted.tsx';

const Chart = lazy(() => import('../shared/chart.tsx'));
// It brings the forms with it, which the first load can do without.
const AddEndpointButton = lazy(async () => ({ default: (await import('../agents/enrollment.tsx')).AddEndpointButton }));

const DAYS = { '24h': 1, '7d': 7, '30d': 30 };
const live = { everyMs: LIVE_MS };
const slowly = { everyMs: 5 * LIVE_MS };

type Fleet = Answer<typeof agentsApi.summary>['data'];

function Warnings({ fleet }: { fleet: Fleet }): ReactNode {
  const isDiskFull = useRead(retentionApi.get, {}, slowly).data?.data.disk_full;
  const integrations =
    useRead(integrationsApi.list, {}, { ...slowly, enabled: !useRefusal(integrationsApi.list) }).data?.data ?? [];
  const broken = integrations.filter(({ enabled, status }) => enabled && status !== 'ok').length;
  const warnings = [
    [isDiskFull, "The server's disk is nearly full, so it takes no events.", '/settings', 'retention'],
    [broken, `Deliveries to ${counted(broken, 'integration')} are failing.`, '/integrations'],
    [fleet.waiting_clones, `Approve or dismiss ${counted(fleet.waiting_clones, 'cloned machine')}.`, '/agents'],
  ] as const;
  return warnings.map(([holds, text, to, tab]) =>
    holds ? (
      <Alert key={to} color="red" p="sm">
        <Text>
          {text}{' '}
          <Link to={to} search={tab && { tab }}>
            See to it
          </Link>
        </Text>
      </Alert>
    ) : null,
  );
}

function Attention({ fleet }: { fleet: Fleet }): ReactNode {
  const active = { status: ACTIVE_STATUSES, per_page: 1 };
  const urgent = useRead(alertsApi.list, { query: { ...active, severity: ['critical', 'high'] } }, live).data?.meta
    .total;
  const unassigned = useRead(alertsApi.list, { query: { ...active, assigned_to_id: ['unassigned'] } }, live).data?.meta
    .total;
  const stats: (StatProps & { value: number | undefined })[] = [
    { name: 'Critical or high', value: urgent, tone: 'critical', to: '/alerts', search: { severity: 'critical,high' } },
    {
      name: 'Unassigned alerts',
      value: unassigned,
      tone: 'medium',
      to: '/alerts',
      search: { assigned_to_id: 'unassigned' },
    },
    { name: 'Blind hosts', value: fleet.by_sight.blind, tone: 'critical', to: '/agents', search: { sight: 'blind' } },
    { name: 'Isolated hosts', value: fleet.isolated, tone: 'high', to: '/agents', search: { status: 'isolated' } },
    { name: 'Without a snapshot', value: fleet.unprotected, tone: 'medium', to: '/agents' },
  ];
  return (
    <Stats
      of={stats.map(({ value, tone, ...stat }) => ({
        ...stat,
        value: value === undefined ? '…' : number(value),
        tone: value ? tone : undefined,
      }))}
    />
  );
}

function FleetHealth({ fleet: { by_sight } }: { fleet: Fleet }): ReactNode {
  return (
    <Panel title="Fleet health">
      {(Object.keys(SIGHT_MEANINGS) as Sight[]).map((sight) => (
        <Link key={sight} to="/agents" search={{ sight }} style={{ color: 'inherit' }}>
          <Group justify="space-between" wrap="nowrap">
            <div>
              <Tag of={sight} />
              <Text size="xs" c="dimmed">
                {SIGHT_MEANINGS[sight]}
              </Text>
            </div>
            <Text size="lg" fw={600}>
              {number(by_sight[sight])}
            </Text>
          </Group>
        </Link>
      ))}
    </Panel>
  );
}

function Period({ range }: { range: keyof typeof DAYS }): ReactNode {
  const summary = useRead(alertsApi.summary, { query: { range } }, slowly);
  const trend = useRead(alertsApi.trend, { query: { period: range } }, slowly);
  const since = toIso(Math.floor((Date.now() - DAYS[range] * DAY_MS) / 60_000) * 60_000);
  return (
    <>
      <Split>
        <Panel title="Alert trend">
          <Loaded query={trend}>
            {({ data }) => (
              <Suspense fallback={<Waiting />}>
                <Chart
                  kind="bar"
                  height={230}
                  times={data.map(({ timestamp }) => timestamp)}
                  summary={`${counted(
                    data.reduce((sum, { total }) => sum + total, 0),
                    'alert',
                  )} in ${range}`}
                  series={SEVERITIES.map((tone) => ({
                    name: label(tone),
                    tone,
                    values: data.map(({ by_severity }) => by_severity[tone] ?? 0),
                  }))}
                />
              </Suspense>
            )}
          </Loaded>
        </Panel>
        <Panel title="Top threats">
          <Loaded query={summary}>
            {({ data: { top_threats } }) =>
              top_threats.length === 0 ? (
                <Empty>No alerts in this period.</Empty>
              ) : (
                <Stack gap={8}>
                  {top_threats.slice(0, 7).map(({ title, count, severity }) => (
                    <Group key={title + severity} wrap="nowrap" gap="xs">
                      <div style={{ flex: '0 0 5rem' }}>
                        <Tag of={severity} strong />
                      </div>
                      <Link
                        to="/alerts"
                        search={{ search: title, status: 'all', date_from: since }}
                        style={{ flex: 1, minWidth: 0 }}
                      >
                        <Raw oneLine>{title}</Raw>
                      </Link>
                      <b>{number(count)}</b>
                    </Group>
                  ))}
                </Stack>
              )
            }
          </Loaded>
        </Panel>
      </Split>
      <Panel title="ATT&CK">
        <Loaded query={summary}>{({ data }) => <AttackMap cells={data.attack} since={since} />}</Loaded>
      </Panel>
    </>
  );
}

export default function OverviewPage(): ReactNode {
  const [url, setUrl] = useUrlState();
  const range = period.safeParse(url.range).data ?? '7d';
  const fleet = useRead(agentsApi.summary, {}, live);
  const worst = useRead(alertsApi.list, { query: { status: ACTIVE_STATUSES, sort_by: 'severity', per_page: 4 } }, live);
  const isNew = fleet.data?.data.total === 0 && worst.data?.meta.total === 0;
  return (
    <Page
      title="Overview"
      actions={
        !isNew && (
          <SegmentedControl
            size="xs"
            aria-label="Period"
            data={period.options}
            value={range}
            onChange={(next) => setUrl({ range: next })}
          />
        )
      }
    >
      <Loaded query={fleet}>
        {({ data }) =>
          isNew ? (
            <Panel>
              <Empty>
                <Text size="lg" fw={600} c="bright">
                  No endpoint is being watched yet
                </Text>
                <Text maw={480}>
                  Get the install line, and run it as root on a host. That host's processes, files and connections show
                  up here within seconds, checked against the built-in rules.
                </Text>
                <Suspense>
                  <AddEndpointButton />
                </Suspense>
              </Empty>
            </Panel>
          ) : (
            <>
              <Warnings fleet={data} />
              <ShortSightedHosts />
              <Attention fleet={data} />
              <Split>
                <Panel title="Needs attention now" actions={<Link to="/alerts">All alerts</Link>}>
                  <Loaded query={worst}>
                    {({ data: rows }) => (
                      <DataTable
                        rows={rows}
                        columns={[severityColumn, storyColumn, hostColumn]}
                        empty="No alert is waiting for you."
                      />
                    )}
                  </Loaded>
                </Panel>
                <FleetHealth fleet={data} />
              </Split>
              <Period range={range} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
