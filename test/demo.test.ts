import { execFileSync } from 'node:child_process';
import { afterEach, describe, expect, test } from 'vitest';
import { picket } from './support/child.ts';
import { has, skipWithout } from './support/machine.ts';
import { scratchFolder } from './support/scratch.ts';
import { NOBODY, PICKET, TestHost } from './support/test-host.ts';

const ALERT =
  /ALERT high: Program disguised as a kernel thread\n.*practice-host\n.*kworkerd \(pid (\d+)\)[\s\S]*?(curl .*)\n/;

describe.skipIf(!has.ebpf)('picket demo in a test host', () => {
  let host;
  afterEach(() => host?.stop());

  // By shell built-ins alone, so that the only other process is the one that asks.
  const running = async () => {
    const names = await host.sh('for p in /proc/[0-9]*; do [ ! -e $p/exe ] || { read c <$p/comm; echo $c; }; done');
    return names.split('\n').sort();
  };

  test.each([
    ['root', undefined, 'running'],
    ['an ordinary user', NOBODY, 'degraded'],
  ])('as %s it shows an alert, is confined, and Ctrl-C leaves nothing', async (_, uid, collectorStatus) => {
    host = await TestHost.start();
    const bystander = await host.spawn(['sleep', '600'], { uid });
    const before = await running();
    const demo = await host.spawn(['setsid', ...PICKET, 'demo'], { uid });
    const [, , killLine] = await demo.prints(ALERT);
    const [, key] = /API key +(\S+)/.exec(demo.stdout);
    const [, email, password] = /Sign-in +(\S+) \/ (\S+)/.exec(demo.stdout);
    expect(demo.stdout).toMatch(/curl .*pkt_enr_\w+' http:\/\/127\.0\.0\.1:8470\/api\/v1\/agent\/install\/linux/);
    const call = async (path, body) => {
      const data = body ? `-d '${JSON.stringify(body)}'` : '';
      return JSON.parse(
        await host.sh(`curl -s -H 'Authorization: Bearer ${key}' 127.0.0.1:8470/api/v1${path} ${data}`),
      );
    };
    expect((await call('/login', { email, password })).data.role).toBe('admin');
    const [{ id }] = (await call('/agents')).data;
    expect((await call(`/agents/${id}`)).data.collectors[0].status).toBe(collectorStatus);

    expect((await call('/response/kill', { agent_id: id, pid: bystander.pid })).success).toBe(false);
    expect(await host.isRunning(bystander.pid)).toBe(true);
    expect(await running()).toContain('kworkerd');
    expect(JSON.parse(await host.sh(killLine))).toMatchObject({ success: true });
    expect(await running()).not.toContain('kworkerd');
    const seen = async () =>
      (await call('/events')).data.map(({ event_type, payload }) => `${event_type} ${payload.name}`);
    await expect.poll(seen).toContain('process_terminate kworkerd');
    expect(await seen()).not.toContain('process_create curl');

    // A terminal sends Ctrl-C to the whole process group.
    await host.sh(`kill -s INT -- -${demo.pid}`);
    expect(await demo.ended).toMatchObject({ code: 0, stderr: '' });
    expect(await running()).toEqual(before);
  });

  test.each([undefined, NOBODY])('a second run works, and even SIGKILL leaves nothing (uid %s)', async (uid) => {
    host = await TestHost.start();
    const before = await running();
    for (const signal of ['SIGKILL', 'SIGTERM']) {
      const demo = await host.spawn([...PICKET, 'demo'], { uid });
      await demo.prints(ALERT);
      await demo.stop(signal);
      await expect.poll(running).toEqual(before);
    }
  });
});

test.skipIf(process.platform !== 'linux')('picket demo over TLS prints a kill line that works', async (context) => {
  skipWithout(context, ['curl']);
  const demo = picket(['demo', '--tls', '--listen', '127.0.0.1:0', '--data-dir', scratchFolder()]);
  try {
    const [, , killLine] = await demo.prints(ALERT);
    expect(killLine).toContain('--cacert');
    expect(JSON.parse(execFileSync('sh', ['-c', killLine], { stdio: 'pipe' }))).toMatchObject({ success: true });
  } finally {
    expect((await demo.stop('SIGINT')).code).toBe(0);
  }
});
