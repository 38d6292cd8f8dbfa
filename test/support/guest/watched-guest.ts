import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { agentView } from '../agent-view.ts';
import { until } from '../wait.ts';
import { Guest, OUTSIDE, PATIENCE_MS } from './guest.ts';
import { startServerForGuests } from './server.ts';

// Asking the server more often would take the processor from the guest.
const PAUSE_MS = 1000;

/** A port outside the guest that counts its visitors. */
async function startStranger() {
  const stranger = { visits: 0 };
  const listener = createServer((socket) => {
    stranger.visits += 1;
    socket.on('error', () => {}).end();
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  return Object.assign(stranger, { port, visit: `busybox nc -w 5 ${OUTSIDE} ${port}`, stop: () => listener.close() });
}

/** A server and a guest, for the enclosing suite. The guest has no agent until `install` or `attach`. */
export function useGuest(name, options) {
  let marks = 0;
  const on = {
    /** Runs the install line, and resolves with what it printed once the agent is connected. */
    async install(flags = '') {
      const said = await on.guest.sh(`${on.server.installLine} ${flags}`);
      await on.attach(/as agent ([\w-]+)/.exec(said)[1]);
      return said;
    },
    async attach(id) {
      on.agent = { id, ...agentView(on.server, id, PATIENCE_MS / 2, PAUSE_MS) };
      await on.connected();
    },
    connected: () => until(async () => (await on.agent.detail()).connected, PATIENCE_MS, PAUSE_MS),
    /** Resolves once all that has happened so far is stored, since an agent's events keep their order. */
    async settle() {
      const cmdline = `/bin/sleep 0.0${100 + ++marks}`;
      const search = { query: `cmdline:"${cmdline}"` };
      // Again and again, since the agent may still be starting.
      const isSeen = async () => {
        await on.guest.sh(cmdline);
        return (await on.server.api.ok('POST', '/events/search', search)).data.length > 0;
      };
      await until(isSeen, PATIENCE_MS, 2 * PAUSE_MS);
    },
    async seriousAlerts() {
      await on.settle();
      const alerts = await on.server.api.allAlerts('severity=medium,high,critical');
      return alerts.map(({ title, evidence }) => ({ title, evidence }));
    },
  };
  beforeAll(async () => {
    on.stranger = await startStranger();
    on.server = await startServerForGuests();
    on.guest = await Guest.boot(name, options);
  });
  beforeEach(({ onTestFailed }) =>
    onTestFailed(async () =>
      console.error((await on.guest.run('tail /tmp/agent.log; journalctl -n 40 -u "picket*"')).stdout),
    ),
  );
  afterAll(() => Promise.all([on.guest?.stop(), on.server?.stop(), on.stranger?.stop()]));
  return on;
}
