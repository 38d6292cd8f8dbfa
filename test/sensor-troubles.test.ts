/** A kernel that refuses a part of the sensor, or all of it, and how the user learns of that. */
import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { expectAccessible, useBrowser } from './support/browser.ts';
import { picket } from './support/child.ts';
import { has } from './support/machine.ts';
import { ServerProcess } from './support/server-process.ts';
import { BRIDGE_ADDRESS, TestHost } from './support/test-host.ts';

const BTF = '/sys/kernel/btf/vmlinux';

describe.runIf(has.ebpf)('a sensor in trouble', () => {
  const server = new ServerProcess({ PICKET_LISTEN: `${BRIDGE_ADDRESS}:0`, PICKET_NO_TLS: 'true' });
  let host;
  beforeAll(() => server.start());
  afterEach(() => host?.stop());
  afterAll(() => server.stop());

  /** The host seems to have a kernel without that name, so the real verifier refuses the programs that need it. */
  async function agentWithout(name) {
    host = await TestHost.start();
    const btf = readFileSync(BTF);
    btf.write('Z', btf.indexOf(`\0${name}\0`) + 1);
    writeFileSync(host.path('/tmp/btf'), btf);
    await host.sh(`mount --bind /tmp/btf ${BTF}`);
    const agent = await host.startAgent(server);
    const { collectors } = await agent.detail();
    const ailing = collectors.filter(({ status }) => ['degraded', 'error'].includes(status));
    return Object.assign(agent, { ailing: Object.fromEntries(ailing.map((each) => [each.name, each.status])) });
  }

  test('without the program for sockets, those are polled, and starts and files still come from the kernel', async () => {
    const agent = await agentWithout('skc_dport');
    expect(agent.ailing).toEqual({ network: 'degraded', dns: 'error' });
    expect(await agent.detail()).toMatchObject({
      sight: 'partial',
      sight_reason: expect.stringContaining('refused on_socket (it has no sock.__sk_common.skc_dport)'),
      sight_cure: expect.stringContaining('Upgrade the agent'),
    });
    await host.sh('/bin/true short; touch /opt/made');
    await agent.find('process_create', { cmdline: '/bin/true short' });
    await agent.find('file_create', { path: '/opt/made', process_name: 'touch' });
    await host.spawn(['/run/picket/node', '-e', 'require("net").createServer().listen(7001)']);
    await agent.find('network_listen', { local_port: 7001 });
  });

  test('without the program for starts, those are polled once each, and files still name their process', async () => {
    const agent = await agentWithout('arg_start');
    expect(agent.ailing).toEqual({ process: 'degraded' });
    const shell = await host.spawn(['/bin/sh', '-c', ': >/opt/made; read line']);
    await agent.find('file_create', { path: '/opt/made', pid: shell.pid });
    await agent.find(
      'process_create',
      ({ cmdline, invoked_as }) => /read line$/.test(cmdline) && invoked_as?.[0] === '/bin/sh',
    );
    await shell.stop();
    await agent.find('process_terminate', { pid: shell.pid });
    expect((await agent.payloads('process_terminate')).filter(({ pid }) => pid === shell.pid)).toHaveLength(1);
  });

  test("without the system calls' tracepoint, starts still come from the kernel", async () => {
    const agent = await agentWithout('btf_trace_sys_exit');
    expect(Object.keys(agent.ailing)).toEqual(['file', 'network', 'dns', 'image_load', 'process_access', 'kernel']);
    await host.sh('/bin/true short');
    await agent.find('process_create', { cmdline: '/bin/true short' });
  });

  describe.runIf(has.portableNode)('without BTF', () => {
    const open = has.browser && useBrowser();

    test('the installer, the list of agents and the Overview give the cause and the cure', async () => {
      const cause = /the kernel has no BTF.*misses short-lived programs/;
      const cure = /Boot a kernel from 5\.10 on that has BTF/;
      host = await TestHost.start('old-kernel');
      await host.sh('mount -t tmpfs tmpfs /sys/kernel/btf');
      const said = await host.sh((await server.api.create('/enrollment-tokens', { name: 'old' })).install.linux);
      expect(said.split('\n').slice(-3)).toEqual([/^WARNING/, cause, cure].map((text) => expect.stringMatching(text)));

      await expect.poll(() => server.api.data('/agents?status=online')).toMatchObject([{ hostname: 'old-kernel' }]);
      const env = { PICKET_URL: server.url, PICKET_API_KEY: server.api.key };
      const { stdout } = await picket(['agents', 'list', '--sight', 'partial'], env).ended;
      for (const text of [/old-kernel .* online .* partial/, cause, cure]) expect(stdout).toMatch(text);

      if (!open) return;
      const { page, sees } = await open(server, '/');
      for (const text of ['1 host misses some of what happens', cause, cure]) await sees(text);
      await expectAccessible(page);
    });
  });
});
