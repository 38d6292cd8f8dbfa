import { spawn } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { raiseMany } from './support/backlog.ts';
import { newDatabaseUrl, onBothDatabases } from './support/databases.ts';
import { skipWithout } from './support/machine.ts';
import { startReceiver } from './support/receiver.ts';
import { ServerProcess } from './support/server-process.ts';
import { until } from './support/wait.ts';

async function startServer(env) {
  const server = await new ServerProcess({ PICKET_OUTBOUND_ALLOW: '127.0.0.1', ...env }).start();
  onTestFinished(() => server.stop());
  return server;
}

onBothDatabases('deliveries', (database) => {
  test('each of 1,000 arrives under one id, although the server is killed three times meanwhile', async () => {
    const server = await startServer({ PICKET_DATABASE_URL: await newDatabaseUrl(database) });
    let answersUpTo = 200;
    const receiver = await startReceiver((response, count) => count <= answersUpTo && response.end());
    onTestFinished(receiver.stop);
    await server.api.create('/integrations', { type: 'webhook', name: 'w', config: { url: receiver.url } });
    await raiseMany(server.api, 1000);
    for (const next of [500, 800, Number.POSITIVE_INFINITY]) {
      await until(() => receiver.received.length > answersUpTo);
      await server.stop('SIGKILL');
      answersUpTo = next;
      await server.start();
    }
    await until(async () => (await server.api.total('/integrations/deliveries?status=delivered')) === 1000, 60_000);
    const distinct = (part) => new Set(receiver.received.map(part)).size;
    expect([
      distinct(({ raw }) => `${raw}`),
      distinct(({ body }) => body.webhook_id),
      distinct(({ body }) => body.data.alert.id),
    ]).toEqual([1000, 1000, 1000]);
    expect(receiver.received.length).toBeGreaterThan(1000);
  }, 120_000);
});

test("the manual's receiver and sender work, and that receiver refuses forgeries and drops repeats", async (context) => {
  skipWithout(context, ['curl', 'openssl']);
  const manual = readFileSync('docs/integrations.md', 'utf8');
  const [, source] = /```js\n(.*?)```/s.exec(manual);
  const env = { PORT: '0', SECRET: 'old-secret' };
  const example = spawn(process.execPath, ['--input-type=module', '-e', source], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => example.kill());
  const lines = [];
  createInterface(example.stdout).on('line', (line) => lines.push(line));
  const url = `http://127.0.0.1:${/\d+$/.exec(await until(() => lines.shift()))}/`;

  const { api, url: PICKET_URL } = await startServer({ WEBHOOK_SECRET_GENERIC: 'inbound-secret' });
  const { id } = await api.create('/integrations', { type: 'webhook', name: 'w', config: { url, secret: env.SECRET } });
  const [, sender] = /```sh\n(body=.*?)```/s.exec(manual);
  await once(
    spawn('sh', ['-c', sender], {
      env: { PATH: process.env.PATH, PICKET_URL, SECRET: 'inbound-secret' },
      stdio: 'ignore',
    }),
    'exit',
  );
  const delivered = () => until(async () => (await api.data('/integrations/deliveries?status=delivered'))[0]);
  await api.ok('POST', `/integrations/deliveries/${(await delivered()).id}/replay`);
  await delivered();
  await api.ok('POST', `/integrations/${id}/rotate-secret`);
  expect((await api.ok('POST', `/integrations/${id}/test`)).success).toBe(true);
  await expect.poll(() => lines).toEqual(['alert.created Badge used at night', 'test undefined']);

  const forge = async (secret, age) => {
    const timestamp = `${Math.floor(Date.now() / 1000) - age}`;
    const signature = `sha256=${createHmac('sha256', secret).update(`${timestamp}.{}`).digest('hex')}`;
    return (
      await fetch(url, {
        method: 'POST',
        body: '{}',
        headers: { 'x-service-timestamp': timestamp, 'x-service-signature': signature },
      })
    ).status;
  };
  expect([await forge('guess', 0), await forge(env.SECRET, 400), (await fetch(url)).status]).toEqual([401, 401, 401]);
});
