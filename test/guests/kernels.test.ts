/** Asks each stock kernel's verifier, in a guest without libbpf, and then sees that each program really reports. */
import { beforeAll, describe, expect, test } from 'vitest';
import { OUTSIDE } from '../support/guest/guest.ts';
import { GUESTS } from '../support/guest/images.ts';
import { BARE_GUESTS } from '../support/guest/selection.ts';
import { useGuest } from '../support/guest/watched-guest.ts';
import { has } from '../support/machine.ts';

describe.runIf(has.guests).each(BARE_GUESTS)('the sensor on %s', (name) => {
  const on = useGuest(name);
  beforeAll(async () => {
    await on.guest.sh(`${await on.guest.bareAgentFor(on.server)} >/tmp/agent.log 2>&1 &`);
    const log = await on.guest.until('grep \'"msg":"connected"\' /tmp/agent.log || grep ^picket: /tmp/agent.log');
    await on.attach(JSON.parse(log).agent_id);
  });

  test('the kernel takes every program', async () => {
    const { collectors, os_version, architecture } = await on.agent.detail();
    expect([os_version, architecture, await on.guest.sh('find /usr /lib/ -name "libbpf*"')]).toEqual([
      expect.stringContaining(`kernel ${GUESTS[name].kernel}.`),
      GUESTS[name].arch.replace('amd64', 'x64'),
      '',
    ]);
    // A bare guest has no log of sign-ins.
    const expected = collectors.filter((collector) => !['registry', 'auth'].includes(collector.name));
    expect(expected.filter(({ status }) => status !== 'running')).toEqual([]);
    expect(expected).toHaveLength(10);
  });

  test('it reports the start and end of a short program', async () => {
    await on.guest.sh(
      'mkdir -p /home/ann; cd /home/ann; cp /bin/busybox box; ln -s box false; LD_AUDIT=x ./false short || true',
    );
    const start = await on.agent.find('process_create', { cmdline: './false short' });
    expect(start).toMatchObject({
      path: '/home/ann/box',
      invoked_as: ['/home/ann/false'],
      current_directory: '/home/ann',
      user: 'root',
      parent_name: 'busybox',
      environment: { LD_AUDIT: 'x' },
      file_id: expect.stringMatching(`^${await on.guest.sh('stat -c %d-%i-%Z /home/ann/box')}\\d{3}$`),
    });
    await on.agent.find('process_terminate', { entity_id: start.entity_id, exit_code: 1 });
  });

  test('it reports files, sockets, libraries, memory and modules', async () => {
    await on.guest.sh(`echo one >/tmp/a; mv /tmp/a /tmp/b; echo two >>/etc/passwd; ${on.stranger.visit}
      timeout 1 nslookup picket.test 127.0.0.1; head -c 1 /proc/1/mem; node --version; modprobe dummy`);
    await on.agent.find('file_create', { path: '/tmp/a' });
    await on.agent.find('file_rename', { path: '/tmp/b', old_path: '/tmp/a' });
    await on.agent.find('file_modify', { path: '/etc/passwd', operation: 'write' });
    await on.agent.find('network_connect', { remote_ip: OUTSIDE, remote_port: on.stranger.port, protocol: 'tcp' });
    await on.agent.find('dns_query', { query: 'picket.test' });
    await on.agent.find('process_access', { target_pid: 1, operation: 'proc_mem' });
    await on.agent.find('image_load', ({ path, process_name }) => process_name === 'node' && /libstdc/.test(path));
    await on.agent.find('driver_load', { success: true });
  });
});
