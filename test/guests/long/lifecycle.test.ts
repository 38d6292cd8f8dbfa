/** An installed agent's life under real systemd and apt. */
import { beforeAll, describe, expect, test } from 'vitest';
import { download, upgraded, upload, variantOf } from '../../support/bundles.ts';
import { PATIENCE_MS } from '../../support/guest/guest.ts';
import { DOWNLOADED } from '../../support/guest/images.ts';
import { FULL_GUESTS } from '../../support/guest/selection.ts';
import { useGuest } from '../../support/guest/watched-guest.ts';
import { has } from '../../support/machine.ts';

const MAIN_PID = 'systemctl show --property MainPID --value picket-agent';

describe.runIf(has.guests).each(FULL_GUESTS)('an installed agent on %s', (name) => {
  const on = useGuest(name);
  let own;
  const post = (action) => on.server.api.ok('POST', `/agents/${on.agent.id}/${action}`, {});
  const reachesOut = async () => (await on.guest.run(on.stranger.visit)).code === 0;
  const upgradeTo = async (...variant) => {
    await upload(on.server.api, await variantOf(own, ...variant));
    return upgraded(on.server.api, { agent_ids: [on.agent.id], trial_seconds: 300 }, PATIENCE_MS);
  };
  beforeAll(async () => {
    await on.install();
    own = await download(on.server.api, (await on.agent.detail()).bundle_id);
  });

  test('apt-get install and upgrade raise no alert of medium or above', async () => {
    await on.guest.sh(`apt-get install -y --no-install-recommends ${DOWNLOADED.added.join(' ')}`);
    await on.guest.sh(`apt-get install -y --reinstall ${DOWNLOADED.present.join(' ')}`);
    expect(await on.guest.sh('apt-get upgrade -y')).toMatch(/^Unpacking .* over /m);
    await on.agent.find('account_create', { account: 'sshd' });
    await on.agent.find('service_create', ({ name: unit }) => unit.startsWith('nginx'));
    expect(await on.seriousAlerts()).toEqual([]);
    expect((await on.agent.detail()).losses).toEqual({ rejected_by_server: 0 });
  });

  test('a reboot with those services, and a restart of the unit, raise none either', async () => {
    await on.guest.reboot();
    await on.settle();
    const pid = Number(await on.guest.sh(MAIN_PID));
    await on.guest.sh('systemctl restart picket-agent');
    await on.agent.find('agent_stop', { pid, reason: 'restart' });
    await on.agent.find('agent_start', { pid: Number(await on.guest.sh(MAIN_PID)) });
    expect(await on.seriousAlerts()).toEqual([]);
  });

  test('it is upgraded while isolated, and a version that fails is rolled back', async () => {
    await post('isolate');
    expect(await upgradeTo('9.1.0')).toMatchObject({ status: 'succeeded', result: { version: '9.1.0' } });
    expect(await upgradeTo('9.2.0', { 'dist/agent/linux/agent.cjs': 'throw new Error("broken")' })).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('rolled back'),
    });
    expect(await on.seriousAlerts()).toEqual([]);
    expect(await on.agent.detail()).toMatchObject({ agent_version: '9.1.0', status: 'isolated', sight: 'active' });
    expect([await on.guest.sh('systemctl is-active picket-agent'), await reachesOut()]).toEqual(['active', false]);
    await post('unisolate');
    expect(await reachesOut()).toBe(true);
  });

  test('with a full disk it is isolated, and stays so through a reset', async () => {
    await on.guest.sh(`fallocate -l $(df -B1 --output=avail / | tail -1) /filler
      cat /dev/zero >>/filler; sync; while head -c 1024 /dev/zero >>/filler; do sync; done`);
    expect((await post('isolate')).message).toBe('The host is isolated');
    await on.guest.reboot('cat /dev/zero >>/filler; echo b >/proc/sysrq-trigger');
    expect(await reachesOut()).toBe(false);
    await on.agent.find('agent_start', { after_crash: true, after_reboot: true });
    await on.connected();
    await post('unisolate');
    expect(await reachesOut()).toBe(true);
    await on.guest.sh('rm /filler');
  });

  test('systemd starts it again after a kill, which raises an alert', async () => {
    await on.guest.sh(`kill -9 $(${MAIN_PID})`);
    await on.agent.find('agent_start', { after_crash: true, after_reboot: false });
    await expect.poll(() => on.server.api.total('/alerts?search=stopped unexpectedly&severity=high')).toBe(1);
  });

  test('uninstalling ends the isolation, and leaves no unit', async () => {
    await on.connected();
    await post('isolate');
    expect(await on.guest.sh('/opt/picket/picket-agent uninstall')).toContain('the isolation is lifted');
    expect(await reachesOut()).toBe(true);
    await on.guest.reboot();
    const left = "nft list tables; ls /opt; find /etc/systemd -name 'picket*'; pgrep -f 'agent[.]cjs' || true";
    expect([await on.guest.sh(left), await reachesOut()]).toEqual(['', true]);
  });
});
