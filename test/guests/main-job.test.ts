/** What a new user does on stock Debian, and then a reboot. */
import { describe, expect, test } from 'vitest';
import { GUESTS } from '../support/guest/images.ts';
import { FULL_GUESTS } from '../support/guest/selection.ts';
import { useGuest } from '../support/guest/watched-guest.ts';
import { has } from '../support/machine.ts';

const RULE = `title: Netcat listens
level: high
logsource: { product: linux, category: process_creation }
detection: { selection: { Image|endswith: /nc, CommandLine|contains: ' -l ' }, condition: selection }`;

/** From the first moment of a boot, it tries to get out as often as it can, and notes what it finds. */
const canaryOf = ({ visit }) => `cat >/usr/local/sbin/canary <<'END'
#!/bin/sh
while true; do
  ip -4 route | grep -q ^default && state=up || state=down
  ${visit} && echo $state reached >>/run/canary || echo $state blocked >>/run/canary
  sleep 0.2
done
END
chmod +x /usr/local/sbin/canary
cat >/etc/systemd/system/canary.service <<END
[Unit]
DefaultDependencies=no
[Service]
ExecStart=/usr/local/sbin/canary
[Install]
WantedBy=sysinit.target
END
systemctl enable canary
echo 'supersede dhcp-renewal-time 20;' >>/etc/dhcp/dhclient.conf`;

describe.runIf(has.guests).each(FULL_GUESTS)('the main job on %s', (name) => {
  const on = useGuest(name);

  test('the install line gives an agent with every collector running, and raises no alert', async () => {
    await on.guest.sh(canaryOf(on.stranger));
    const said = await on.install();
    expect(said).toContain('It runs as picket-agent.service');
    expect(said).not.toContain('WARNING');
    const { collectors, ...agent } = await on.agent.detail();
    expect(collectors.filter(({ status }) => status !== 'running').map((each) => each.name)).toEqual(['registry']);
    expect(agent).toMatchObject({
      os_version: expect.stringContaining(`kernel ${GUESTS[name].kernel}.`),
      sight: 'active',
    });
    expect(await on.seriousAlerts()).toEqual([]);
  });

  test('an isolation holds through a reboot and a DHCP renewal, and spooled events arrive once', async () => {
    const { guest, server, stranger, agent } = on;
    await guest.sh(stranger.visit);
    await server.api.ok('POST', `/agents/${agent.id}/isolate`, {});
    const visits = stranger.visits;

    await server.stop();
    await guest.sh('for n in $(seq 50); do /bin/true spooled $n; done');
    await guest.reboot();
    await server.start();
    await on.connected();

    // A renewal is sent from the address itself, so unlike a first request it meets the rules.
    await guest.until("journalctl -b -t dhclient | grep -A1 'DHCPREQUEST .* to 10.0.2.2' | grep DHCPACK");
    const tries = Number(await guest.sh('wc -l </run/canary'));
    await guest.until(`[ $(wc -l </run/canary) -gt ${tries + 1} ]`);
    expect([await guest.sh('uniq /run/canary'), stranger.visits]).toEqual(['down blocked\nup blocked', visits]);
    expect(await agent.detail()).toMatchObject({ status: 'isolated', connected: true });

    await server.api.ok('POST', `/agents/${agent.id}/unisolate`, {});
    await guest.until('grep reached /run/canary');
    expect(await guest.sh('systemctl stop canary; nft list tables')).toBe('');

    expect(await on.seriousAlerts()).toEqual([]);
    const starts = (await agent.payloads('process_create')).map(({ cmdline }) => cmdline);
    expect(starts.filter((cmdline) => cmdline.startsWith('/bin/true spooled'))).toEqual(
      Array.from({ length: 50 }, (_, index) => `/bin/true spooled ${index + 1}`),
    );
    expect(await agent.payloads('agent_stop')).toMatchObject([{ reason: 'shutdown' }]);
  });

  test("a real program's start raises an alert, and a policy kills it", async () => {
    const { guest, server } = on;
    await server.api.create('/rules', { content: RULE });
    const conditions = [{ field: 'title', operator: 'eq', value: 'Netcat listens' }];
    await server.api.create('/response/policies', { name: 'p', enabled: true, conditions, actions: ['kill_process'] });
    const bystander = await guest.spawn('sleep 3600');
    const pid = await guest.spawn('nc -d -l 127.0.0.1 4444');
    await expect
      .poll(() => server.api.data('/response'))
      .toContainEqual(
        expect.objectContaining({
          status: 'succeeded',
          actions: [expect.objectContaining({ action: 'kill_process' })],
        }),
      );
    expect([await guest.isRunning(pid), await guest.isRunning(bystander)]).toEqual([false, true]);
    const [alert] = await server.api.data('/alerts?search=Netcat listens');
    expect((await server.api.data(`/alerts/${alert.id}`)).raw_event.payload).toMatchObject({ pid, name: 'nc.openbsd' });
  });
});
