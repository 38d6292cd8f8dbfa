import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { has } from './support/machine.ts';
import { startReceiver } from './support/receiver.ts';
import { useServer } from './support/server.ts';
import { BRIDGE_ADDRESS, PICKET, STATE_DIR, TestHost } from './support/test-host.ts';
import { until } from './support/wait.ts';

function echo() {
  require('node:net')
    .createServer((socket) => socket.on('error', () => {}).pipe(socket))
    .listen(7000, '::');
  const udp = require('node:dgram').createSocket('udp6');
  udp.on('message', (data, from) => udp.send(data, from.port, from.address)).bind(7000, () => console.log('ready'));
}

/** For each address, which of TCP and UDP brought an echo. */
async function probe({ addresses, port = 7000 }) {
  const attempt = (name, start) =>
    new Promise((resolve) => {
      start(() => resolve(name)).on('error', () => resolve(''));
      setTimeout(resolve, 1500, '');
    });
  const tcp = (address) => (done) => require('node:net').connect(port, address, done);
  const udp = (address) => (done) => {
    const socket = require('node:dgram').createSocket(address.includes(':') ? 'udp6' : 'udp4', done);
    socket.send('x', port, address);
    return socket;
  };
  const both = async (address) =>
    (await Promise.all([attempt('T', tcp(address)), attempt('U', udp(address))])).join('') || '-';
  return { reached: (await Promise.all(addresses.map(both))).join(' ') };
}

describe.runIf(has.systemTools)('isolation', () => {
  const server = useServer('sqlite', { listen: `0.0.0.0:0`, noTls: true, outboundAllow: '127.0.0.0/8' });
  let victim, friend, stranger, agent, url;
  const reach = async (from, ...targets) =>
    (await from.node(probe, { addresses: targets.flatMap(({ address, address6 }) => [address, address6]) })).reached;
  const isolate = (body) => server.api.ok('POST', `/agents/${agent.id}/isolate`, body);
  const status = async () => (await server.api.ok('GET', `/agents/${agent.id}/isolation`)).isolation_status;
  const start = async () => {
    agent = await victim.startAgent({ url, api: server.api });
  };

  beforeAll(async () => {
    [victim, friend, stranger] = await Promise.all(
      ['victim', 'friend', 'stranger'].map((name) => TestHost.start(name)),
    );
    for (const [number, host] of [victim, friend, stranger].entries()) {
      host.address6 = `fd00:7::${number + 1}`;
      await host.sh(`ip address add ${host.address6}/64 dev eth0 nodad`);
      await (await host.spawn([PICKET[0], '-e', `(${echo})()`])).prints(/ready/);
    }
    await victim.addSystemTools();
    await victim.sh(`echo '${BRIDGE_ADDRESS} picket.test' >>/etc/hosts`);
    url = `http://picket.test:${new URL(server.url).port}`;
    await start();
  });
  afterEach(() => server.api.post(`/agents/${agent.id}/unisolate`));
  afterAll(() => Promise.all([victim, friend, stranger].map((host) => host?.stop())));

  test('it leaves only the allowed addresses, in both directions and both families, and is undone', async () => {
    const receiver = await startReceiver();
    const config = { url: receiver.url, events: ['agent.isolated', 'response.executed'] };
    await server.api.create('/integrations', { type: 'webhook', name: 'soc', config });
    expect([await reach(victim, friend, stranger), await status()]).toEqual(['TU TU TU TU', null]);

    const allowed_ips = [friend.address, `${friend.address6}/128`];
    const reply = await isolate({ allowed_ips });
    expect(reply).toMatchObject({
      isolation_status: 'enabled',
      data: {
        hostname: 'victim',
        status: 'isolated',
        isolated: true,
        isolation_status: { state: 'enabled', allowed_ips },
      },
    });
    expect([await reach(victim, friend, stranger), await reach(friend, victim), await reach(stranger, victim)]).toEqual(
      ['TU TU - -', 'TU TU', '- -'],
    );
    const rules = Number(await victim.sh('nft -a list ruleset | grep -v "{ # handle" | grep -c "# handle"'));
    expect(await status()).toMatchObject({
      rules_applied: rules,
      enabled_by: expect.stringContaining('@'),
      connectivity: { server: 'connected', internet: 'blocked' },
    });
    expect([
      await server.api.total('/agents?status=isolated'),
      await server.api.total('/agents?status=online'),
    ]).toEqual([1, 0]);
    await expect
      .poll(() => receiver.received.map(({ raw }) => JSON.parse(raw).event).sort())
      .toEqual(['agent.isolated', 'response.executed']);

    const { result } = await server.api.ok('POST', `/response/rollback/${reply.response_id}`);
    expect(result).toEqual({ actions_reversed: 1, details: [{ action: 'isolate_network', status: 'reversed' }] });
    expect([await reach(victim, stranger), await victim.sh('nft list ruleset'), (await agent.detail()).status]).toEqual(
      ['TU TU', '', 'online'],
    );
    receiver.stop();
  });

  test("an open connection is cut, and of the server's address only its port is left", async () => {
    const talk = `const s = require('net').connect(7000, '${stranger.address}', () => console.log('open'));
      setInterval(() => s.write('x'), 100); s.resume().on('error', (e) => { console.log(e.code); process.exit(); })`;
    const talker = await victim.spawn([PICKET[0], '-e', talk]);
    await talker.prints(/open/);
    const other = (await import('node:net')).createServer((socket) => socket.destroy()).listen(0, BRIDGE_ADDRESS);
    await until(() => other.address());
    const port = async (number) => (await victim.node(probe, { addresses: [BRIDGE_ADDRESS], port: number })).reached;
    expect(await port(other.address().port)).toBe('T');
    await isolate({});
    expect((await talker.ended).stdout).toMatch(/ECONNRESET|ECONNABORTED|EPIPE/);
    expect([await port(other.address().port), await port(Number(new URL(url).port))]).toEqual(['-', 'T']);
    other.close();
  });

  test('traffic that the host forwards is stopped too', async () => {
    await victim.sh(
      'echo 1 >/proc/sys/net/ipv4/ip_forward; for f in /proc/sys/net/ipv4/conf/*/send_redirects; do echo 0 >$f; done',
    );
    await friend.sh(`ip route add ${stranger.address} via ${victim.address}`);
    const through = async () => (await friend.node(probe, { addresses: [stranger.address] })).reached;
    expect(await through()).toBe('TU');
    await isolate({});
    expect(await through()).toBe('-');
  });

  test('traffic between the ports of a bridge is stopped too', async () => {
    const port = (
      name,
      number,
    ) => `ip netns add ${name}; ip link add ${name} up master br0 type veth peer name eth0 netns ${name}
      ip -n ${name} address add 192.0.2.${number}/24 dev eth0; ip -n ${name} link set eth0 up`;
    // As on a host without br_netfilter, where bridged packets meet no rules for IP.
    await victim.sh(`set -e; ip link add br0 up type bridge; ${port('one', 1)}; ${port('two', 2)}
      for file in /proc/sys/net/bridge/bridge-nf-call-ip*; do [ ! -e $file ] || echo 0 >$file; done`);
    await (await victim.spawn(['ip', 'netns', 'exec', 'two', PICKET[0], '-e', `(${echo})()`])).prints(/ready/);
    const script = `(${probe})({ addresses: ['192.0.2.2'] }).then(({ reached }) => process.stdout.write(reached, process.exit))`;
    const across = async () =>
      (await (await victim.spawn(['ip', 'netns', 'exec', 'one', PICKET[0], '-e', script])).ended).stdout;
    await expect.poll(across).toBe('TU');
    await isolate({});
    expect(await across()).toBe('-');
    await isolate({ allowed_ips: ['192.0.2.2'] });
    expect(await across()).toBe('TU');
  });

  test('changed rules are put back, and raise an alert', async () => {
    await isolate({});
    await victim.sh('nft insert rule inet picket output accept');
    await expect
      .poll(() => victim.sh('nft list table inet picket | grep -c "^\\s*accept" || true'), { timeout: 15_000 })
      .toBe('0');
    await victim.sh('nft flush ruleset');
    await expect.poll(async () => (await status()).intact, { timeout: 15_000 }).toBe(true);
    expect(await reach(victim, stranger)).toBe('- -');
    await expect.poll(() => server.api.total('/alerts?search=Isolation rules changed')).toBeGreaterThan(0);
  });

  test('it outlasts the agent and a reboot, and the server is found without its name', async () => {
    await isolate({});
    await agent.stop('SIGKILL');
    await expect.poll(async () => (await status()).connectivity.server).toBe('disconnected');
    expect([await reach(victim, stranger), (await agent.detail()).status]).toEqual(['- -', 'isolated']);
    await victim.sh('nft flush ruleset; cp /etc/hosts /tmp/hosts; grep -v picket.test /tmp/hosts >/etc/hosts');
    await start();
    expect([await reach(victim, stranger), (await status()).intact]).toEqual(['- -', true]);
    await victim.sh('cat /tmp/hosts >/etc/hosts');
  });

  test('root on the host can release it, and the server hears of that', async () => {
    await isolate({});
    await expect(victim.sh(`${PICKET.join(' ')} agent release --state-dir /tmp`)).rejects.toThrow('no agent');
    expect(await victim.sh(`${PICKET.join(' ')} agent release --state-dir ${STATE_DIR}`)).toBe(
      'The isolation is lifted',
    );
    await expect.poll(async () => (await agent.detail()).status, { timeout: 15_000 }).toBe('online');
    expect(await reach(victim, stranger)).toBe('TU TU');
    await expect.poll(() => server.api.total('/alerts?search=Isolation lifted')).toBe(1);
  });

  test('rules that the agent has no record of are lifted too', async () => {
    await victim.sh('nft add table inet picket');
    await server.api.ok('POST', `/agents/${agent.id}/unisolate`);
    expect(await victim.sh('nft list ruleset')).toBe('');
  });

  test('a malformed range changes nothing', async () => {
    for (const bad of ['10.0.0.0/33', 'example.com', '10', '1.2.3.4 accept', 'fe80::1%eth0', '']) {
      const { status: code, body } = await server.api.post(`/agents/${agent.id}/isolate`, {
        allowed_ips: [friend.address, bad],
      });
      expect([code, body.error]).toEqual([400, expect.stringContaining(JSON.stringify(bad))]);
    }
    expect(await victim.sh('nft list ruleset')).toBe('');
  });

  test('it undoes itself if the server cannot be reached through it', async () => {
    const block = `tcp dport ${new URL(url).port} tcp flags syn reject`;
    await victim.sh(
      `echo 'table inet other { chain out { type filter hook output priority 0; ${block}; }; }' | nft -f -`,
    );
    const { status: code, body } = await server.api.post(`/agents/${agent.id}/isolate`, {});
    expect([code, body.error]).toEqual([400, expect.stringContaining('undone')]);
    expect([await reach(victim, stranger), await status(), await victim.sh('nft list tables')]).toEqual([
      'TU TU',
      null,
      'table inet other',
    ]);
  });
});
