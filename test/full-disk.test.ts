/** Containment on a host whose disk has filled up. */
import { afterEach, describe, expect, test } from 'vitest';
import { has } from './support/machine.ts';
import { useServer } from './support/server.ts';
import { BRIDGE_ADDRESS, PICKET, STATE_DIR, TestHost } from './support/test-host.ts';

// A large write leaves crumbs, which small ones then take.
const FILL = `for round in 1 2; do
  cat /dev/zero >>${STATE_DIR}/filler; sync -f ${STATE_DIR}
  while head -c 1024 /dev/zero >>${STATE_DIR}/filler; do sync -f ${STATE_DIR}; done
done 2>/dev/null`;

describe.runIf(has.loopDevices)('with a full disk', () => {
  const server = useServer('sqlite', { listen: `${BRIDGE_ADDRESS}:0`, noTls: true });
  let host, agent;
  const post = (action) => server.api.ok('POST', `/agents/${agent.id}/${action}`, {});
  const hasRules = async () => (await host.sh('nft list tables')).includes('inet picket');
  const restart = async (meanwhile) => {
    await agent.stop('SIGKILL');
    await host.sh(meanwhile);
    agent = await host.startAgent(server);
  };
  async function start(fileSystem) {
    host = await TestHost.start();
    await host.addSystemTools();
    if (fileSystem === 'tmpfs') await host.sh(`mkdir ${STATE_DIR}; mount -t tmpfs -o size=64m tmpfs ${STATE_DIR}`);
    else await host.mountNew(fileSystem, STATE_DIR, 320);
    agent = await host.startAgent(server);
  }
  afterEach(() => host?.stop());

  test.each(['ext4', 'xfs', 'btrfs', 'tmpfs'])(
    'on %s, a host is isolated and released, a process killed and a file taken',
    async (fileSystem) => {
      await start(fileSystem);
      await expect.poll(() => host.sh(`find ${STATE_DIR}/reserve/4 -size +255k || true`)).not.toBe('');
      await host.sh(`cp /bin/sleep /tmp/bad; ${FILL}`);
      const { pid } = await host.spawn(['/tmp/bad', '600']);
      for (const _round of [1, 2]) {
        await post('isolate');
        await restart(':');
        expect([(await agent.detail()).status, await hasRules()]).toEqual(['isolated', true]);
        await post('unisolate');
        expect(await hasRules()).toBe(false);
        await host.sh(FILL);
      }
      await server.api.ok('POST', '/response/kill', { agent_id: agent.id, pid });
      const { result } = await server.api.ok('POST', '/response/quarantine', { agent_id: agent.id, path: '/tmp/bad' });
      expect([await host.isRunning(pid), await host.sh('ls /tmp/bad || true')]).toEqual([false, '']);
      await host.sh(`rm ${STATE_DIR}/filler; sync -f ${STATE_DIR}`);
      await server.api.ok('POST', `/agents/${agent.id}/quarantine/${result.id}/restore`, {});
      await host.sh('cmp /tmp/bad /bin/sleep');
    },
  );

  test.each(['ext4', 'xfs', 'btrfs'])('on %s, the isolation outlasts a reboot', async (fileSystem) => {
    await start(fileSystem);
    await host.sh(FILL);
    expect((await post('isolate')).message).toBe('The host is isolated');
    await restart('nft flush ruleset; rm -f /run/picket-isolation*');
    expect(await hasRules()).toBe(true);
  });

  test('if no space was set aside, it says so, saves when it can, and can still be released on the host', async () => {
    await start('tmpfs');
    await host.sh(`rm ${STATE_DIR}/isolation.spare; ${FILL}`);
    expect((await post('isolate')).message).toContain('a reboot would end the isolation');
    await host.sh(`${PICKET.join(' ')} agent release --state-dir ${STATE_DIR}`);
    await expect.poll(async () => (await agent.detail()).status).toBe('online');
    expect(await hasRules()).toBe(false);

    await post('isolate');
    await host.sh(`rm ${STATE_DIR}/filler`);
    await expect
      .poll(() => host.sh(`ls ${STATE_DIR}/isolation.json /run/picket-isolation* || true`))
      .toBe(`${STATE_DIR}/isolation.json`);
  });
});
