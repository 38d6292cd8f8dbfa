import { Alert, Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { agentsApi } from '../../contract/api/agents.ts';
import { groupByShortfall } from '../../contract/shortfall.ts';
import { LIVE_MS, useRead } from '../shared/api.ts';
import { counted } from '../shared/format.ts';
import { Raw } from '../shared/text.tsx';

const SHOWN_CAUSES = 3;

/** Hosts that are connected and miss some of what happens. Unlike one that is away, they look well everywhere else. */
export function ShortSightedHosts(): ReactNode {
  const { data: page } = useRead(
    agentsApi.list,
    { query: { sight: ['partial', 'blind'], status: ['online', 'isolated'], per_page: 100 } },
    { everyMs: 5 * LIVE_MS },
  );
  if (!page?.meta.total) return null;
  const { total } = page.meta;
  return (
    <Alert color="orange" p="sm">
      <Stack gap="xs">
        <Text fw={600}>{`${counted(total, 'host')} ${total === 1 ? 'misses' : 'miss'} some of what happens`}</Text>
        {groupByShortfall(page.data)
          .slice(0, SHOWN_CAUSES)
          .map(({ hosts, cause, cure }) => (
            <div key={cause}>
              <Text>
                <b>
                  <Raw>{hosts}</Raw>:
                </b>{' '}
                <Raw>{cause}</Raw>
              </Text>
              <Text>
                <b>Cure:</b> <Raw>{cure}</Raw>
              </Text>
            </div>
          ))}
        <Link to="/agents" search={{ sight: 'partial,blind' }}>
          See the hosts
        </Link>
      </Stack>
    </Alert>
  );
}
