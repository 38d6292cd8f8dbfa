import { createHash } from 'node:crypto';
import { afterEach, describe, expect, test } from 'vitest';
import { has } from './support/machine.ts';
import { NOBODY } from './support/test-host.ts';
import { useWatchedHost } from './support/watched-host.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const FILE_TYPES = 'file_create,file_modify,file_delete,file_rename';
const LIBRARY = '$(ls /usr/lib/*-linux-gnu/libm.so.6 | head -1)';

describe.skipIf(!has.ebpf)('file events', () => {
  const on = useWatchedHost();
  const about = async (path, types = FILE_TYPES) => {
    await on.settle();
    return (await on.agent.payloads(types)).filter((payload) => payload.path.startsWith(path));
  };
  afterEach(() =>
    on.agent.configure({
      performance_profile: null,
      merge_window_ms: null,
      exclude_paths: null,
      exclude_programs: null,
      collectors: null,
    }),
  );

  test('a file is created, changed, renamed and deleted, each once and with what it then held', async () => {
    const script = 'printf aabb >life; sleep 0.5; printf cc >>life; sleep 0.5; mv life life2; sleep 0.5; rm life2';
    const shell = await on.host.spawn(['/bin/bash', '-c', `${script}; true`], { uid: NOBODY });
    await shell.ended;
    const start = await on.agent.find('process_create', { pid: shell.pid, name: 'bash' });
    expect(await on.agent.find('file_create', { path: '/tmp/life' })).toEqual({
      file_id: expect.stringMatching(/^\d+-\d+-\d+$/),
      process_file_id: start.file_id,
      process_invoked_as: ['/bin/bash'],
      path: '/tmp/life',
      operation: 'create',
      pid: shell.pid,
      process_name: 'bash',
      process_path: start.path,
      process_entity_id: start.entity_id,
      user: 'nobody',
      sha256: sha256('aabb'),
      md5: createHash('md5').update('aabb').digest('hex'),
      size_bytes: 4,
      entropy: 1,
      header_bytes: '61616262',
      is_executable: false,
    });
    await on.agent.find('file_modify', {
      path: '/tmp/life',
      operation: 'write',
      sha256: sha256('aabbcc'),
      entropy: 1.585,
    });
    await on.agent.find('file_rename', {
      path: '/tmp/life2',
      old_path: '/tmp/life',
      process_name: 'mv',
      size_bytes: 6,
    });
    await on.agent.find('file_delete', { path: '/tmp/life2', operation: 'delete', process_name: 'rm' });
    expect(await about('/tmp/life')).toHaveLength(4);
  });

  test('reading a file, opening it without writing, and a failed call are not changes', async () => {
    await on.host.sh(
      'echo x >calm; cat calm; : >>calm; exec 3<>calm; rm calm-missing; mv calm /missing/; mkdir calm-dir; rmdir calm-dir',
    );
    expect((await about('/tmp/calm')).map(({ operation }) => operation)).toEqual(['create']);
  });

  test('relative names are resolved from the working folder and from an open folder', async () => {
    await on.host.sh('mkdir -p /home/a/b/c; cd /home/a; : >b/c/deep; : >b/x; (cd b/c; mv ../x ./../../y); rm -r b');
    await on.agent.find('file_rename', { old_path: '/home/a/b/x', path: '/home/a/y' });
    await on.agent.find('file_delete', { path: '/home/a/b/c/deep' });
  });

  test('modes, owners, links and truncation are reported', async () => {
    await on.host.sh(
      'echo x >attr; chmod 4755 attr; chown nobody attr; ln attr hard; ln -s ../etc/shadow soft; truncate -s 0 attr',
    );
    await on.agent.find('file_modify', { path: '/tmp/attr', operation: 'chmod', mode: '4755', is_executable: true });
    await on.agent.find('file_modify', { path: '/tmp/attr', operation: 'chown', owner: 'nobody' });
    await on.agent.find('file_create', { path: '/tmp/hard', operation: 'link', link_target: '/tmp/attr' });
    await on.agent.find('file_create', { path: '/tmp/soft', operation: 'symlink', link_target: '../etc/shadow' });
    await on.agent.find('file_modify', { path: '/tmp/attr', operation: 'truncate', size_bytes: 0 });
  });

  test('a new setuid file, emptying through a read-only open, and a renamed link are told truthfully', async () => {
    await on.host.sh('echo x >emptied; ln -s /etc/shadow lure; mv lure lured');
    await on.host.node(() => {
      const fs = require('node:fs');
      fs.fchmodSync(fs.openSync('privileged', 'w'), 0o4755);
      fs.openSync('emptied', fs.constants.O_RDONLY | fs.constants.O_TRUNC);
    });
    await on.agent.find('file_modify', { path: '/tmp/privileged', mode: '4755' });
    await on.agent.find('file_modify', { path: '/tmp/emptied', size_bytes: 0 });
    expect(await on.agent.find('file_rename', { path: '/tmp/lured' })).not.toHaveProperty('header_bytes');
  });

  test('writes through a mapping, an offset and a kernel copy are seen', async () => {
    await on.host.sh('for name in mapped offset copied; do echo 12345678 >$name; done');
    const { pid } = await on.host.node(() => {
      const fs = require('node:fs');
      const libc = require('koffi').load(null);
      const [mapped, offset, copied] = ['mapped', 'offset', 'copied'].map((name) => fs.openSync(name, 'r+'));
      libc.func('void *mmap(void *, size_t, int, int, int, long)')(null, 8, 3, 1, mapped, 0);
      fs.writeSync(offset, 'x', 3);
      libc.func('long copy_file_range(int, void *, int, void *, size_t, int)')(offset, null, copied, null, 4, 0);
    });
    for (const name of ['mapped', 'offset', 'copied'])
      await on.agent.find('file_modify', { pid, path: `/tmp/${name}` });
  });

  test.skipIf(process.arch !== 'x64')('a 32-bit system call is seen', async () => {
    const { pid, result } = await on.host.node(() => {
      const koffi = require('koffi');
      const low = koffi.load(null).func('void *mmap(void *, size_t, int, int, int, long)')(null, 4096, 7, 0x62, -1, 0);
      const page = Buffer.from(koffi.view(low, 4096));
      // creat(name, 0644): push rbx; mov eax, 8; mov ebx, edi; mov ecx, 0644; int 0x80; pop rbx; ret
      page.write('53b80800000089fbb9a4010000cd805bc3', 'hex');
      page.write('/tmp/from-32-bit', 64);
      return { result: koffi.call(low, koffi.proto('int creat32(uint32_t)'), Number(low) + 64) };
    });
    expect(result).toBeGreaterThan(0);
    await on.agent.find('file_create', { pid, path: '/tmp/from-32-bit' });
  });

  test('a run of writes is one event, and one more gives what it left', async () => {
    await on.agent.configure({ merge_window_ms: 3000 });
    await on.host.sh(': >log; sleep 0.3; for n in $(seq 300); do echo a >>log; done; sleep 0.5; echo end >>log');
    await on.agent.find('file_modify', {
      path: '/tmp/log',
      operation: 'merged_writes',
      sha256: sha256(`${'a\n'.repeat(300)}end\n`),
    });
    expect((await about('/tmp/log')).map(({ operation }) => operation)).toEqual(['create', 'write', 'merged_writes']);
  });

  test("a pipe in a file's place, or a very large file, holds nothing up", async () => {
    await on.host.sh(': >swapped; rm swapped; mkfifo swapped; truncate -s 100G huge; echo x >after');
    expect(await on.agent.find('file_create', { path: '/tmp/swapped' })).not.toHaveProperty('sha256');
    const huge = await on.agent.find('file_create', { path: '/tmp/huge' });
    expect([huge.size_bytes, huge.sha256]).toEqual([100 * 2 ** 30, undefined]);
    await on.agent.find('file_create', { path: '/tmp/after', sha256: sha256('x\n') });
  });

  test("the agent's own files are left out", async () => {
    expect(await about('/var/lib/picket-agent')).toEqual([]);
  });

  test('an excluded path is left out, but not its look-alikes or what moves out of it', async () => {
    await on.agent.configure({ exclude_paths: ['/tmp/cache/'] });
    await on.host.sh('mkdir cache; : >cache/a; : >cache/b; rm cache/a; : >cache-not; mv cache/b cached');
    expect((await about('/tmp/cache')).map(({ path }) => path)).toEqual(['/tmp/cache-not', '/tmp/cached']);
  });

  test('exclusions apply in the kernel: a flood that they cover does not fill the ring', async () => {
    await on.host.sh('mkdir noisy; cp /bin/dash backup');
    await on.agent.configure({ exclude_paths: ['/tmp/noisy'], exclude_programs: ['/tmp/backup'] });
    const flood = (prefix) => `n=0; while [ $n -lt 20000 ]; do n=$((n + 1)); : >${prefix}$n; done`;
    await on.host.sh(
      `kill -STOP ${on.agent.pid}; ${flood('noisy/')}; ./backup -c '${flood('/var/tmp/')}'; : >noticed; kill -CONT ${on.agent.pid}`,
    );
    await on.agent.find('file_create', { path: '/tmp/noticed' });
    await on.agent.find('process_create', { path: '/tmp/backup' });
    expect([await about('/tmp/noisy'), await about('/var/tmp/')]).toEqual([[], []]);
  });

  test('a collector that is turned off says so and reports nothing, until it is turned on', async () => {
    await on.agent.configure({ collectors: { file: false } });
    await on.host.sh(': >switch-off');
    await expect
      .poll(async () => (await on.agent.detail()).collectors[1])
      .toMatchObject({ name: 'file', status: 'stopped' });
    await on.agent.configure({ collectors: { file: true } });
    await on.host.sh(': >switch-on');
    expect((await about('/tmp/switch')).map(({ path }) => path)).toEqual(['/tmp/switch-on']);
  });

  test.each([
    ['lightweight', 0, false],
    ['balanced', 1, true],
    ['aggressive', 3, true],
  ])(
    'the %s profile reports a library that three runs load %i times',
    async (performance_profile, loads, hashesFiles) => {
      await on.agent.configure({ performance_profile });
      const path = `/tmp/${performance_profile}.so`;
      await on.host.sh(`cp ${LIBRARY} ${path}; for run in 1 2 3; do LD_PRELOAD=${path} /bin/true; done`);
      const sum = (await on.host.sh(`sha256sum ${path}`)).slice(0, 64);
      const load = {
        process_name: 'true',
        sha256: sum,
        is_signed: false,
        image_base: expect.stringMatching(/^0x[0-9a-f]+000$/),
        image_size: expect.any(Number),
      };
      expect(await about(path, 'image_load')).toMatchObject(Array(loads).fill(load));
      expect((await on.agent.find('file_create', { path })).sha256).toBe(hashesFiles ? sum : undefined);
    },
  );

  test("a flood of file events is counted, and does not hide a program's start", async () => {
    const flood = 'n=0; while [ $n -lt 30000 ]; do n=$((n + 1)); : >/dev/shm/$n; done';
    await on.host.sh(`kill -STOP ${on.agent.pid}; ${flood}; /bin/true amid-the-flood; kill -CONT ${on.agent.pid}`);
    await on.agent.find('process_create', { cmdline: '/bin/true amid-the-flood' });
    const arrived = (await about('/dev/shm/', 'file_create')).length;
    expect(arrived).toBeLessThan(30_000);
    await expect
      .poll(async () => arrived + ((await on.agent.detail()).losses.ring_full ?? 0))
      .toBeGreaterThanOrEqual(30_000);
  });
});
