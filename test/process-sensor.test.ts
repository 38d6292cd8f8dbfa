import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { textToBytes } from '../src/contract/text.ts';
import { agentView } from './support/agent-view.ts';
import { has } from './support/machine.ts';
import { useServer } from './support/server.ts';
import { BRIDGE_ADDRESS, NOBODY, PICKET, TestHost } from './support/test-host.ts';

describe.skipIf(!has.hosts)('process events', () => {
  const server = useServer('sqlite', { listen: `${BRIDGE_ADDRESS}:0`, noTls: true });

  describe.skipIf(!has.ebpf)('from eBPF', () => {
    let host;
    let agent;
    let older;
    beforeAll(async () => {
      host = await TestHost.start();
      older = await host.spawn(['/bin/bash', '-c', 'read line; /bin/true child-of-older; exit 3']);
      agent = await host.startAgent(server);
    });
    afterAll(() => host?.stop());
    const started = (fits) => agent.find('process_create', fits);

    test('an agent warns about plain HTTP off loopback, and goes on', () => {
      expect(agent.stderr).toContain('the connection is not encrypted');
    });

    test('a start has its path across mounts, folder, user, parent and only the listed variables', async () => {
      await host.sh('mkdir -p /home/a/b && mount -t tmpfs tmpfs /home/a/b && cp /bin/true "/home/a/b/my tool"');
      const env = {
        LD_LIBRARY_PATH: '/opt/x=y',
        DATABASE_PASSWORD: 'hunter2',
        PATH_SECRET: 'x',
        LONG: 'PATH=z'.repeat(900),
      };
      const script = '"/home/a/b/my tool" one "two words" ""; true';
      const shell = await host.spawn(['/bin/bash', '-c', script], { env, uid: NOBODY, cwd: '/home/a' });
      const parent = await started(({ pid, name }) => pid === shell.pid && name === 'bash');
      const child = await started(({ name }) => name === 'my tool');
      expect(child).toMatchObject({
        path: '/home/a/b/my tool',
        cmdline: '/home/a/b/my tool one two words ',
        current_directory: '/home/a',
        user: 'nobody',
        uid: NOBODY,
        is_elevated: false,
        ppid: shell.pid,
        parent_name: 'bash',
        parent_path: parent.path,
        parent_cmdline: `/bin/bash -c ${script}`,
        parent_entity_id: parent.entity_id,
      });
      expect(child.environment).toEqual({ PATH: '/usr/sbin:/usr/bin:/sbin:/bin', LD_LIBRARY_PATH: '/opt/x=y' });
    });

    test('a process older than the agent is known as a parent, and its end is reported', async () => {
      older.process.stdin.end('\n');
      const child = await started(({ cmdline }) => cmdline === '/bin/true child-of-older');
      const end = await agent.find('process_terminate', ({ pid }) => pid === older.pid);
      expect(end).toMatchObject({ name: 'bash', exit_code: 3, entity_id: child.parent_entity_id });
      expect(child.parent_invoked_as).toEqual(['/bin/bash']);
    });

    test('2,000 short programs all arrive, with their ends', async () => {
      await host.sh('cp /bin/true burst; for n in $(seq 2000); do ./burst $n; done; /bin/true after-burst');
      await started(({ cmdline }) => cmdline === '/bin/true after-burst');
      const ofBurst = async (type) => (await agent.payloads(type)).filter((payload) => payload.name === 'burst');
      expect(new Set((await ofBurst('process_create')).map((payload) => payload.cmdline)).size).toBe(2000);
      expect(await ofBurst('process_terminate')).toHaveLength(2000);
    });

    test('a program with several threads ends once', async () => {
      const node = await host.spawn([PICKET[0], '-e', 'process.exit(7)']);
      expect(await agent.find('process_terminate', ({ pid }) => pid === node.pid)).toMatchObject({ exit_code: 7 });
      expect((await agent.payloads('process_terminate')).filter((payload) => payload.pid === node.pid)).toHaveLength(1);
    });

    test('a name that is not UTF-8 is escaped reversibly', async () => {
      await host.sh(String.raw`name=$(printf 'odd\377\303\251'); cp /bin/true "$name"; "./$name"`);
      const { name } = await started((payload) => payload.name.startsWith('odd'));
      expect(Buffer.from(textToBytes(name))).toEqual(Buffer.from('odd\xff\xc3\xa9', 'latin1'));
    });

    test('a program has the hashes of what ran, also after it is replaced or has deleted itself', async () => {
      const sums = async (file) =>
        (await host.sh(`for sum in sha256sum md5sum; do $sum <${file}; done; stat -Lc %s ${file}`)).match(/^\w+/gm);
      for (const [source, argument] of [
        ['/bin/true', 'first'],
        ['/bin/false', 'second'],
      ]) {
        await host.sh(`cat ${source} >changing; chmod +x changing; ./changing ${argument} || true`);
        const { sha256, md5, size_bytes, header_bytes, entropy } = await started(
          ({ cmdline }) => cmdline === `./changing ${argument}`,
        );
        expect([sha256, md5, `${size_bytes}`]).toEqual(await sums(source));
        expect([header_bytes.slice(0, 8), entropy > 2 && entropy < 7]).toEqual(['7f454c46', true]);
      }
      await host.sh(
        `kill -STOP ${agent.pid}; cp /bin/dash vanishing; ./vanishing -c 'rm vanishing; kill -CONT ${agent.pid}; sleep 2; true'`,
      );
      expect((await started(({ name }) => name === 'vanishing')).sha256).toBe((await sums('/bin/dash'))[0]);
    });

    test('a fork that runs no program keeps its lineage, even once its parent has gone', async () => {
      const script = '( (sleep 0.3; : >from-fork; /bin/true from-fork; :) & ); true';
      const shell = await host.spawn(['/bin/bash', '-c', script]);
      const { entity_id } = await started(({ pid, name }) => pid === shell.pid && name === 'bash');
      const child = await started(({ cmdline }) => cmdline === '/bin/true from-fork');
      expect(child.parent_cmdline).toBe(`/bin/bash -c ${script}`);
      expect(child.ancestors.map(({ name }) => name)).toEqual(['bash', 'bash', 'bash']);
      expect(child.ancestors.at(-1)).toEqual({ pid: shell.pid, name: 'bash', entity_id });
      const written = await agent.find('file_create', { path: '/tmp/from-fork' });
      expect(written).toMatchObject({ pid: child.ppid, process_name: 'bash', forked_from_entity_id: entity_id });
    });

    test("a script's content is reported only once the config asks for it", async () => {
      await host.sh(`printf '#!/bin/sh -e\n# secret\n' >job; chmod +x job; ./job before`);
      expect(await started(({ cmdline }) => cmdline.endsWith('job before'))).not.toHaveProperty('script_content');
      await agent.configure({ script_content: true });
      await host.sh('./job after; sh -c true job inline');
      await host.sh('! sh /etc/shadow', { uid: NOBODY });
      expect(await started(({ cmdline }) => cmdline === 'sh /etc/shadow')).not.toHaveProperty('script_content');
      expect(await started(({ cmdline }) => cmdline === '/bin/sh -e ./job after')).toMatchObject({
        script_path: '/tmp/job',
        script_content: '#!/bin/sh -e\n# secret\n',
      });
      expect(await started(({ cmdline }) => cmdline === 'sh -c true job inline')).not.toHaveProperty('script_content');
    });

    test("a container's program has its id, and the hash of the file that the container sees", async () => {
      // A hierarchy with no controllers, which exists only while this host has it mounted.
      const id = 'c0ffee'.repeat(11).slice(0, 64);
      const inside = `echo 0 >/run/groups/docker-${id}.scope/tasks; mount -t tmpfs tmpfs /var/tmp; cp /bin/sleep /var/tmp/app; /var/tmp/app 1; true`;
      await host.sh(`mkdir /run/groups && mount -t cgroup -o none,name=picket${agent.id.slice(0, 8)} none /run/groups
        mkdir /run/groups/docker-${id}.scope
        unshare --mount --pid --fork sh -c '${inside}'
        rmdir /run/groups/docker-${id}.scope; /bin/true outside`);
      const sha256 = (await host.sh('sha256sum /bin/sleep')).slice(0, 64);
      expect(await started(({ path }) => path === '/var/tmp/app')).toMatchObject({ container_id: id, sha256 });
      expect(await started(({ cmdline }) => cmdline === '/bin/true outside')).not.toHaveProperty('container_id');
    });

    test('containers that follow one another have their own ids, though they end before the agent looks', async () => {
      const ids = ['1', '2', '3'].map((digit) => digit.repeat(64));
      const turns = ids.map(
        (id) => `mkdir /run/groups/${id}; unshare --mount sh -c 'echo 0 >/run/groups/${id}/tasks; exec /bin/true turn'
          sleep 0.1; unshare --mount /bin/true turn; sleep 0.1; rmdir /run/groups/${id}`,
      );
      await host.sh(`kill -STOP ${agent.pid}; ${turns.join('\n')}; kill -CONT ${agent.pid}; /bin/true after-turns`);
      await started({ cmdline: '/bin/true after-turns' });
      const seen = (await agent.payloads('process_create')).filter(({ cmdline }) => cmdline === '/bin/true turn');
      expect(seen.map(({ container_id }) => container_id)).toEqual(ids.flatMap((id) => [id, undefined]));
    });

    test.each([
      ['its own name for a user', 'echo app:x:65534:0::/:/bin/sh >/etc/passwd', 'app', '4'],
      ["the number, if it has no name or leads to the host's", 'ln -s /var/tmp/names /etc/passwd', '65534', '5'],
      ['the number, if its list is a pipe', 'mkfifo /etc/passwd', '65534', '6'],
    ])('a container has %s', async (_, makeList, user, digit) => {
      const container_id = digit.repeat(64);
      const work = `touch /tmp/by-${digit}; chown +65534 /tmp/by-${digit}; sleep 60${digit}; true`;
      await host.sh(`mkdir /run/groups/${container_id}; cp /etc/passwd /var/tmp/names`);
      const inside = `mount -t tmpfs tmpfs /etc; ${makeList}; echo 0 >/run/groups/${container_id}/tasks
        exec perl -e '$< = $> = 65534; exec @ARGV' sh -c '${work}'`;
      const shell = await host.spawn(['unshare', '--mount', 'sh', '-c', inside]);
      const sleep = await started({ cmdline: `sleep 60${digit}` });
      expect(sleep).toMatchObject({ container_id, uid: NOBODY, user, parent_user: user });
      await agent.find('file_modify', { path: `/tmp/by-${digit}`, user, owner: user });
      const listed = await server.api.data(`/agents/${agent.id}/processes`);
      expect(JSON.stringify(listed)).not.toContain('nobody');
      await host.sh(`kill ${sleep.pid}`);
      await shell.ended;
      await agent.find('process_terminate', { entity_id: sleep.entity_id, user });
      await host.sh(`rmdir /run/groups/${container_id}`);
    });

    test('an agent that is itself in a container takes that for its host', async () => {
      const group = `/run/groups/docker-${'7'.repeat(64)}.scope`;
      const flags = `--server ${server.url} --token ${await server.api.token()} --state-dir /tmp/contained`;
      const script = `echo 0 >${group}/tasks; exec unshare --cgroup sh -c '${PICKET.join(' ')} agent run ${flags} &
        read line; /bin/true neighbour; read line; kill $!; wait'`;
      await host.sh(`mkdir ${group}`);
      const shell = await host.spawn(['sh', '-c', script]);
      const [, id] = await shell.prints(/"agent_id":"([^"]+)".*"msg":"connected"/);
      shell.process.stdin.write('\n');
      const neighbour = { cmdline: '/bin/true neighbour' };
      expect(await agentView(server, id).find('process_create', neighbour)).not.toHaveProperty('container_id');
      expect(await started(neighbour)).toHaveProperty('container_id', '7'.repeat(64));
      shell.process.stdin.end('\n');
      await shell.ended;
      await host.sh(`rmdir ${group}`);
    });

    test('a program from a mount that is detached keeps its name', async () => {
      await host.sh('touch spot; mount --bind /bin/true spot; exec 3<spot; umount -l spot; /proc/self/fd/3 detached');
      expect(await started({ cmdline: '/proc/self/fd/3 detached' })).toMatchObject({ name: 'true', path: '/true' });
    });

    test("a start has the names that it was run by: a link's, a script's and its interpreter's", async () => {
      await host.sh(`ln -s /bin/true alias; printf '#!/bin/sh\\n./alias from-script; : >by-script\\n' >tool; chmod +x tool
        ./tool; /usr/bin/true plain`);
      const names = ['/tmp/tool', '/bin/sh'];
      expect(await started({ cmdline: '/bin/sh ./tool' })).toMatchObject({
        invoked_as: names,
        script_path: '/tmp/tool',
      });
      expect(await started({ cmdline: './alias from-script' })).toMatchObject({
        name: 'true',
        invoked_as: ['/tmp/alias'],
        parent_invoked_as: names,
      });
      await agent.find('file_create', { path: '/tmp/by-script', process_invoked_as: names });
      expect(await started({ cmdline: '/usr/bin/true plain' })).not.toHaveProperty('invoked_as');
    });

    test('a process that has dropped out of a full table still has its end reported', async () => {
      const quiet = await host.spawn(['/bin/cat']);
      const { entity_id } = await started(({ pid, name }) => pid === quiet.pid && name === 'cat');
      await host.sh(`sh -c 'for n in $(seq 200); do (sleep 1; :) & done; wait' $(seq 6000)`);
      await quiet.stop();
      expect(await agent.find('process_terminate', { entity_id })).not.toHaveProperty('name');
    });

    test('a very long command line is cut, and says so', async () => {
      await host.sh('/bin/true long $(seq 20000)');
      const payload = await started(({ cmdline }) => cmdline.startsWith('/bin/true long 1 2 3'));
      const whole = `/bin/true long ${Array.from({ length: 20_000 }, (_, index) => index + 1).join(' ')}`;
      expect([payload.cmdline, payload.cmdline_truncated]).toEqual([whole.slice(0, 32_768).trimEnd(), true]);
    });

    test("Picket's own credentials are masked", async () => {
      const { key } = await server.api.create('/api-keys', { name: 'leaked' });
      await host.sh(`/bin/true leak ${key} ${await server.api.token()}`);
      const { cmdline } = await started(({ cmdline }) => cmdline.startsWith('/bin/true leak'));
      expect(cmdline).toBe('/bin/true leak pkt_key_******** pkt_enr_********');
    });

    test('a container is seen under the pids of the host, and another host is not seen', async () => {
      const other = await TestHost.start();
      await other.sh('/bin/true elsewhere').finally(() => other.stop());
      await host.sh('unshare --pid --fork /bin/true contained');
      expect((await started(({ cmdline }) => cmdline === '/bin/true contained')).pid).toBeGreaterThan(agent.pid);
      expect(JSON.stringify(await agent.payloads('process_create'))).not.toContain('elsewhere');
    });

    test('what does not fit in the ring while the agent is stopped is counted', async () => {
      const flood = 'words=$(seq 6000); for n in $(seq 300); do /bin/true $words; done';
      await host.sh(`kill -STOP ${agent.pid}; ${flood}; kill -CONT ${agent.pid}`);
      await expect
        .poll(async () => (await server.api.data(`/agents/${agent.id}`)).losses.ring_full)
        .toBeGreaterThan(100);
    });
  });

  describe('from polling', () => {
    let host;
    afterEach(() => host?.stop());

    test.each([
      ['without root', 'true', NOBODY, 'not running as root'],
      ['without BTF', '[ ! -d /sys/kernel/btf ] || mount -t tmpfs tmpfs /sys/kernel/btf', undefined, 'has no BTF'],
    ])('%s the collector says why it is degraded, and still sees and kills', async (_, prepare, uid, reason) => {
      host = await TestHost.start();
      await host.sh(prepare);
      const agent = await host.startAgent(server, { 'state-dir': '/tmp/state' }, { uid });
      expect((await server.api.data(`/agents/${agent.id}`)).collectors[0]).toMatchObject({
        name: 'process',
        status: 'degraded',
        error_message: expect.stringContaining(reason),
      });

      const shell = await host.spawn(['/bin/bash', '-c', 'sleep 600; true'], { uid });
      const start = await agent.find('process_create', ({ cmdline }) => cmdline === 'sleep 600');
      expect(start).toMatchObject({ name: 'sleep', ppid: shell.pid, parent_name: 'bash', current_directory: '/tmp' });
      expect(readFileSync(host.path(`/proc/${start.pid}/comm`), 'utf8')).toBe('sleep\n');
      await server.api.ok('POST', '/response/kill', { agent_id: agent.id, pid: start.pid, entity_id: start.entity_id });
      await shell.ended;
      const end = await agent.find('process_terminate', ({ pid }) => pid === start.pid);
      expect(end).toMatchObject({ name: 'sleep', entity_id: start.entity_id });
      const starts = await agent.payloads('process_create');
      expect(starts.filter((payload) => payload.pid === start.pid)).toHaveLength(1);
    });

    test('files, sockets and hashes are still seen, and the collectors that need eBPF say so', async () => {
      host = await TestHost.start();
      const options = { uid: NOBODY };
      await host.sh('mkdir -m 777 /home/ann /home/ann/seen');
      const agent = await host.startAgent(server, { 'state-dir': '/tmp/state' }, options);
      const statuses = Object.fromEntries((await agent.detail()).collectors.map(({ name, status }) => [name, status]));
      expect(statuses).toMatchObject({
        file: 'degraded',
        network: 'degraded',
        dns: 'unsupported',
        image_load: 'unsupported',
      });

      await host.sh('printf one >a; sleep 0.5; printf two >>a; sleep 0.5; mv a b; sleep 0.5; rm b', options);
      expect(await agent.find('file_create', { path: '/tmp/a' })).toMatchObject({
        md5: 'f97c5d29941bfb1b2fdab0874906ab82',
      });
      expect(await agent.find('file_modify', { path: '/tmp/a' })).toMatchObject({ size_bytes: 6 });
      await agent.find('file_rename', { path: '/tmp/b', old_path: '/tmp/a' });
      await agent.find('file_delete', { path: '/tmp/b' });

      await agent.configure({ watch_paths: ['/tmp', '/home/ann/seen'] });
      await host.sh('mkdir -p /home/ann/unseen/tree/deep; : >/home/ann/unseen/tree/deep/came-along', options);
      await host.sh(
        'cd /home/ann; mv unseen/tree seen/; sleep 0.5; mv seen/tree seen/moved; sleep 0.5; : >seen/moved/deep/later',
        options,
      );
      await agent.find('file_create', { path: '/home/ann/seen/tree/deep/came-along' });
      await agent.find('file_create', { path: '/home/ann/seen/moved/deep/later' });
      expect(JSON.stringify(await agent.payloads('file_create,file_modify,file_delete'))).not.toContain('/tmp/state');

      const { pid } = await host.node(
        async () => {
          const net = require('node:net');
          net.createServer().listen(7001, '::1', () => net.connect(7001, '::1'));
          await new Promise((resolve) => setTimeout(resolve, 3000));
        },
        undefined,
        options,
      );
      expect(await agent.find('network_listen', { local_port: 7001 })).toMatchObject({
        pid,
        local_ip: '::1',
        protocol: 'tcp',
      });
      await agent.find('network_connect', {
        pid,
        remote_ip: '::1',
        remote_port: 7001,
        direction: 'outbound',
        user: 'nobody',
      });
      await agent.find('network_connect', { pid, local_port: 7001, direction: 'inbound' });
      await host.spawn(['sleep', '601'], options);
      const { sha256 } = await agent.find('process_create', { cmdline: 'sleep 601' });
      expect(await host.sh('sha256sum /bin/sleep')).toContain(sha256);
    });

    test("an agent without root reports that it may not kill root's process", async () => {
      host = await TestHost.start();
      const agent = await host.startAgent(server, { 'state-dir': '/tmp/state' }, { uid: NOBODY });
      const { pid } = await host.spawn(['sleep', '600']);
      expect(await server.api.post('/response/kill', { agent_id: agent.id, pid })).toMatchObject({
        status: 400,
        body: { success: false, error: 'Command execution failed: the agent is not permitted to signal the process' },
      });
      expect(await host.isRunning(pid)).toBe(true);
    });
  });
});
