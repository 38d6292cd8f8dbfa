/** Containers of Debian's podman, under both versions of control groups. */
import { beforeAll, describe, expect, test } from 'vitest';
import { OUTSIDE } from '../../support/guest/guest.ts';
import { FULL_GUESTS } from '../../support/guest/selection.ts';
import { useGuest } from '../../support/guest/watched-guest.ts';
import { has } from '../../support/machine.ts';

const CGROUPS = {
  cgroup2fs: 'systemd.unified_cgroup_hierarchy=1',
  tmpfs: 'systemd.unified_cgroup_hierarchy=0',
};
// Debian 13's own Podman starts no container under version 1.
const HOSTS = FULL_GUESTS.flatMap((name) => [
  { name, version: 1, fileSystem: 'tmpfs' },
  { name, version: 2, fileSystem: 'cgroup2fs' },
]).filter(({ name, version }) => name !== 'debian-13' || version === 2);

// The host's user 1000 is ann.
const MAKE_IMAGE = `set -e; mkdir -p /srv/box/bin /srv/box/etc; mkdir -m 1777 /srv/box/tmp; cd /srv/box
  cp /bin/busybox bin; for name in sh sleep nc true; do ln -s busybox bin/$name; done
  printf 'root:x:0:0::/:/bin/sh\\napp:x:1000:1000::/:/bin/sh\\n' >etc/passwd
  tar -c . | podman import - localhost/box`;

describe.runIf(has.guests).each(HOSTS)('podman on $name with cgroup v$version', ({ name, fileSystem }) => {
  const on = useGuest(name, { kernelArguments: CGROUPS[fileSystem] });
  const start = (options, script) => on.guest.sh(`podman run -d ${options} localhost/box sh -c '${script}'`);
  beforeAll(async () => {
    expect(await on.guest.sh('stat -f -c %T /sys/fs/cgroup')).toBe(fileSystem);
    await on.guest.sh(MAKE_IMAGE);
    await on.install();
  });

  test("starts, files and connections carry the container's id and its name for the user", async () => {
    const visit = `nc ${OUTSIDE} ${on.stranger.port}`;
    const container_id = await start('--user 1000', `echo x >/tmp/note; ${visit}; sleep 3600; true`);
    const own = { container_id, user: 'app' };
    expect(await on.agent.find('process_create', { cmdline: 'sleep 3600' })).toMatchObject({ ...own, uid: 1000 });
    expect(await on.agent.find('file_create', { path: '/tmp/note' })).toMatchObject(own);
    expect(await on.agent.find('network_connect', { remote_port: on.stranger.port })).toMatchObject(own);
    await on.guest.sh(`podman exec ${container_id} true entered`);
    expect(await on.agent.find('process_create', { cmdline: 'true entered' })).toMatchObject(own);
  });

  test('short containers in a row each have their own id, and the host has none', async () => {
    const ids = [];
    for (const number of [0, 1, 2, 3]) {
      const run = `podman run --network none --cidfile /tmp/id localhost/box true turn ${number}`;
      await on.guest.sh(`${run} && unshare --mount /bin/true host ${number}`);
      ids.push(await on.guest.sh('cat /tmp/id; podman rm --cidfile /tmp/id >/dev/null; rm -f /tmp/id'));
    }
    await on.settle();
    const starts = await on.agent.payloads('process_create');
    const idsOf = (pattern) => starts.filter(({ cmdline }) => pattern.test(cmdline)).map((each) => each.container_id);
    expect(idsOf(/^true turn/)).toEqual(ids);
    expect(new Set(idsOf(/^(\/bin\/true host|(\/usr\/bin\/)?(podman|conmon)) /))).toEqual(new Set([undefined]));
  });

  test('a container that is older than the agent is known, and its user is mapped', async () => {
    const map = '--uidmap 0:200000:65536 --gidmap 0:200000:65536 --user 1000 --network none';
    const container_id = await start(map, 'until [ -e /tmp/go ]; do sleep 1; done; : >/tmp/later; sleep 3600');
    await on.guest.sh('systemctl restart picket-agent');
    await on.agent.find('agent_start', {
      pid: Number(await on.guest.sh('systemctl show -p MainPID --value picket-agent')),
    });
    await on.guest.sh(`podman exec ${container_id} sh -c ': >/tmp/go'`);
    expect(await on.agent.find('file_create', { path: '/tmp/later' })).toMatchObject({ container_id, user: 'app' });
  });

  test('isolation cuts containers off from the outside, the host and each other', async () => {
    const { guest, server, stranger } = on;
    const [client, listener] = [await start('', 'sleep 3601'), await start('', 'nc -ll -p 7000 -e /bin/true')];
    const fact = (id, field) => guest.sh(`podman inspect -f '{{.NetworkSettings.${field}}}' ${id}`);
    await guest.spawn('busybox nc -ll -p 7001 -e /bin/true');
    const targets = [
      `${OUTSIDE} ${stranger.port}`,
      `${await fact(client, 'Gateway')} 7001`,
      `${await fact(listener, 'IPAddress')} 7000`,
    ];
    const reached = () =>
      guest.sh(
        `podman exec ${client} sh -c '${targets.map((to) => `nc -w 5 ${to} && echo yes || echo no`).join('; ')}' | xargs`,
      );
    await expect.poll(reached).toBe('yes yes yes');
    await on.connected();
    expect((await server.api.ok('POST', `/agents/${on.agent.id}/isolate`, {})).message).toBe('The host is isolated');
    expect(await reached()).toBe('no no no');
    await server.api.ok('POST', `/agents/${on.agent.id}/unisolate`, {});
    await expect.poll(reached).toBe('yes yes yes');
  });
});
