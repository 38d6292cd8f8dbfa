/** Which file a policy takes. */
import { beforeAll, describe, expect, test } from 'vitest';
import { has } from './support/machine.ts';
import { NOBODY } from './support/test-host.ts';
import { until } from './support/wait.ts';
import { useWatchedHost } from './support/watched-host.ts';

const RULES = {
  process_creation: "[{ CommandLine|endswith: ' take-me' }, { Image|endswith: /suspect }]",
  file_event: '{ TargetFilename|endswith: .dropped }',
  file_rename: '{ TargetFilename|endswith: .moved }',
  file_change: "{ TargetFilename|endswith: .mode, mode: '0755' }",
  file_delete: '{ TargetFilename|endswith: .gone }',
  network_connection: '{ DestinationPort: 4455 }',
};
const OTHER_FILE = "withheld: the host's file at that path is not the one that the event was about";
const UNKNOWN = 'withheld: the agent could not tell which file the event was about';

describe.runIf(has.ebpf)("a policy's file", () => {
  const on = useWatchedHost();
  let policy;
  let folders = 0;
  beforeAll(async () => {
    for (const [category, selection] of Object.entries(RULES)) {
      const content = `title: Take\nlogsource: { product: linux, category: ${category} }\ndetection: { s: ${selection}, condition: s }`;
      await on.server.api.create('/rules', { content });
    }
    policy = await on.server.api.create('/response/policies', {
      name: 'take',
      enabled: true,
      conditions: [{ field: 'title', operator: 'eq', value: 'Take' }],
      actions: ['scan_path', 'collect_artifact', 'quarantine_file'],
    });
  });

  /** Runs a script in a new folder. Gives what came of the one response, and the files that are left. */
  async function outcomeOf(script, { prepare = ':', uid } = {}) {
    const cwd = `/opt/case-${++folders}`;
    const path = `/response?policy_id=${policy.id}`;
    await on.host.sh(`mkdir -m 777 ${cwd}; cd ${cwd}; ${prepare}`);
    const before = await on.server.api.total(path);
    await on.host.sh(script, { cwd, uid });
    const { actions } = await until(async () => {
      const { data, meta } = await on.server.api.ok('GET', path);
      return meta.total > before && !['queued', 'sent'].includes(data[0].status) && data[0];
    });
    const results = new Set(actions.map(({ result, error }) => (error ? `${result}: ${error}` : result)));
    return [...results, await on.host.sh(`ls ${cwd} | xargs`)];
  }
  /** With an empty folder in place of the host's. */
  const elsewhere = (script) => `unshare --mount sh -ec 'mount -t tmpfs tmpfs $PWD; cd $PWD; ${script}; sleep 1'`;
  const JOB = "printf '#!/bin/sh\\nsleep 0.3\\n' >job; chmod +x job";

  test.each([
    ['a program', 'cp /bin/true app', './app take-me', ''],
    ['a script with #!', JOB, './job take-me', ''],
    ["an interpreter's script", JOB, 'bash -o pipefail job take-me', ''],
    ['a script behind a link', `${JOB}; ln -s job link`, './link take-me', 'link'],
    [
      'a script of an unknown interpreter',
      'cp /bin/true tool; echo "#!$PWD/tool" >job; chmod +x job',
      './job take-me',
      'tool',
    ],
    ['a script that matches by its name', `${JOB}; mv job suspect`, './suspect', ''],
    [
      'a program behind a link that is named like a shell',
      `${JOB}; cp /bin/true app; ln -s app sh`,
      './sh job take-me',
      'job sh',
    ],
    ['a new file', ':', 'echo x >a.dropped', ''],
    ['a renamed file', 'echo x >a', 'mv a a.moved', ''],
    ['a file with a new mode', 'echo x >a.mode', 'chmod 755 a.mode', ''],
    ['a program that connects', 'cp /bin/bash app', "./app -c ': </dev/tcp/127.0.0.1/4455' || true", ''],
    ["the host's file, from a service with private mounts", ':', "unshare --mount sh -c 'echo x >a.dropped'", ''],
  ])('%s is taken', async (_, prepare, script, left) => {
    expect(await outcomeOf(script, { prepare })).toEqual(['success', left]);
  });

  test('a file on an overlay is taken, although stat names another device', async () => {
    expect(await outcomeOf('echo x >/etc/cron.dropped')).toEqual(['success', '']);
    expect(await on.host.sh('ls /etc/*.dropped || true')).toBe('');
  });

  test.each([
    ['a program with the same content', 'cp /bin/true app', 'cp /bin/true app; ./app take-me', 'app'],
    ['a script', JOB, 'echo sleep 1 >job; sh job take-me', 'job'],
    [
      'a renamed file',
      'echo x >a; ln a a.moved; rm a',
      'echo x >a; perl -e "rename q(a), q(a.moved); sleep 1"',
      'a.moved',
    ],
    ['a file with a new mode', 'echo x >a.mode', 'echo x >a.mode; perl -e "chmod 0755, q(a.mode); sleep 1"', 'a.mode'],
    [
      'a program that connects',
      'cp /bin/bash app',
      'cp /bin/bash app; ./app -c ": </dev/tcp/127.0.0.1/4455" || :',
      'app',
    ],
  ])("%s in another mount namespace leaves the host's file", async (_, prepare, script, left) => {
    expect(await outcomeOf(elsewhere(script), { prepare })).toEqual([OTHER_FILE, left]);
  });

  test("a new file in another mount namespace leaves the host's", async () => {
    const prepare = 'mkdir real; echo x >real/a; perl -e "rename q(real/a), q(a.dropped)"; rmdir real';
    expect(await outcomeOf(elsewhere('echo x >a.dropped'), { prepare })).toEqual([OTHER_FILE, 'a.dropped']);
  });

  test("a chroot's script is not the host's of that path", async () => {
    const prepare = `${JOB}; mkdir -p jail$PWD jail/usr; cp job jail$PWD; ln -s $PWD/job jail/start; mount --bind /usr jail/usr; cp -P /bin /lib* jail`;
    const script = `chroot jail sh -c '"$0" take-me; true' /start`;
    expect(await outcomeOf(script, { prepare })).toEqual(['success', 'jail job']);
    expect(await on.host.sh(`find /opt/case-${folders}/jail/opt -type f`)).toBe('');
  });

  test('a file that has taken the place of the one that ran or was deleted stays', async () => {
    const paused = (script) => `kill -STOP ${on.agent.pid}; ${script}; kill -CONT ${on.agent.pid}`;
    const replaced = paused('./app take-me; rm app; cp /bin/true app');
    expect(await outcomeOf(replaced, { prepare: 'cp /bin/true app' })).toEqual([OTHER_FILE, 'app']);
    expect(await outcomeOf(paused('rm a.gone; echo y >a.gone'), { prepare: 'echo x >a.gone' })).toEqual([
      UNKNOWN,
      'a.gone',
    ]);
  });

  test.each([
    ['program', 'cp /bin/true job'],
    ['script', JOB],
  ])('a %s is not taken for the name of a link to it', async (_, make) => {
    expect(await outcomeOf('./suspect', { prepare: `${make}; ln -s job suspect` })).toEqual([
      'success',
      'withheld: the rule matched only the name of a link to it',
      'job suspect',
    ]);
  });

  test("a program in /tmp under a shell's name is taken, and not its argument", async () => {
    expect(await outcomeOf('/tmp/sh job take-me', { prepare: `${JOB}; cp /bin/true /tmp/sh` })).toEqual([
      'success',
      'job',
    ]);
    expect(await on.host.sh('ls /tmp/sh || true')).toBe('');
  });

  test('a file that the user could not read is not their script', async () => {
    const given = { prepare: 'echo x >secret; chmod 600 secret', uid: NOBODY };
    expect(await outcomeOf('sh secret take-me || true', given)).toEqual([UNKNOWN, 'secret']);
  });
});
