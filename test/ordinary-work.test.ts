import { describe, expect, test } from 'vitest';
import { has, skipWithout } from './support/machine.ts';
import { PICKET } from './support/test-host.ts';
import { useWatchedHost } from './support/watched-host.ts';

const ANN = 4321;

const PACKAGE = { name: 'greeter', version: '1.0.0', scripts: { postinstall: 'node setup.js' } };
const APP = { name: 'app', version: '1.0.0', scripts: { greet: 'node -e "require(\'greeter\')" > greeting.txt' } };

/** Each has the programs that it needs, a script, and the events that show that the agent saw it work. */
const WORK = [
  {
    title: 'git',
    needs: ['git'],
    script: `git config --global user.name Ann; git config --global user.email ann@example.org
      git init -q -b main origin; cd origin
      for n in 1 2 3; do echo $n >file-$n; git add .; git commit -qm "Add file $n"; done
      cd ..; git clone -q "file://$PWD/origin" copy; cd copy
      git checkout -qb topic HEAD~1; git checkout -q main; git gc -q`,
    seen: (folder) => [
      ['process_create', { cmdline: 'git gc -q', current_directory: `${folder}/copy` }],
      ['file_create', { process_name: 'git', path: `${folder}/copy/file-3` }],
    ],
  },
  {
    title: 'npm',
    needs: ['npm'],
    script: `mkdir greeter app; cd greeter
      echo '${JSON.stringify(PACKAGE)}' >package.json
      echo 'console.log("hello")' >index.js
      echo 'require("fs").writeFileSync("built.txt", "")' >setup.js
      npm pack; cd ../app
      cat >package.json <<'END'\n${JSON.stringify(APP)}\nEND
      npm install ../greeter/greeter-1.0.0.tgz; npm run greet; grep hello greeting.txt`,
    seen: (folder) => [
      ['process_create', { cmdline: 'node setup.js', current_directory: `${folder}/app/node_modules/greeter` }],
      ['file_create', { path: `${folder}/app/greeting.txt` }],
    ],
  },
  {
    title: 'compiling and running C',
    needs: ['clang-14', 'ldd', 'strip'],
    script: `printf '#include <stdio.h>\\nint main(void) { return puts("hello") < 0; }\\n' >hello.c
      clang-14 -O2 -c hello.c; clang-14 -o hello hello.o; ./hello; ldd ./hello; strip hello`,
    seen: (folder) => [
      ['process_create', { cmdline: 'clang-14 -O2 -c hello.c', current_directory: folder }],
      ['process_create', { path: `${folder}/hello` }],
    ],
  },
  {
    title: 'archiving',
    needs: ['tar', 'gzip', 'diff'],
    script: `mkdir -p site/.config restored; seq 1000 >site/data.csv; cp /etc/passwd /bin/ls site/.config
      tar cf site.tar site; gzip site.tar; tar xpzf site.tar.gz -C restored; diff -r site restored/site; rm -rf site`,
    seen: (folder) => [
      ['file_create', { process_name: 'gzip', path: `${folder}/site.tar.gz` }],
      ['file_create', { process_name: 'tar', path: `${folder}/restored/site/data.csv` }],
    ],
  },
  {
    title: 'building and unpacking a .deb',
    needs: ['dpkg-deb'],
    script: `mkdir -p tree/DEBIAN tree/etc/cron.d tree/etc/sudoers.d
      printf 'Package: greeter\\nVersion: 1\\nArchitecture: all\\nMaintainer: Ann <ann@example.org>\\nDescription: Greets\\n' >tree/DEBIAN/control
      printf '#!/bin/sh\\nexit 0\\n' >tree/DEBIAN/postinst; chmod 755 tree/DEBIAN/postinst
      echo '@daily root /usr/bin/greeter' >tree/etc/cron.d/greeter; echo '# none' >tree/etc/sudoers.d/greeter
      install -D -m 4755 /bin/true tree/usr/bin/greeter
      dpkg-deb --root-owner-group --build tree greeter.deb; dpkg-deb --raw-extract greeter.deb unpacked`,
    seen: (folder) => [
      ['file_create', { process_name: 'dpkg-deb', path: `${folder}/greeter.deb` }],
      ['file_create', { path: `${folder}/unpacked/usr/bin/greeter` }],
    ],
  },
];

// Rules look harder at root and at temporary folders, and honest builds use both.
describe.skipIf(!has.ebpf).each([
  { who: 'a user at home', uid: ANN, home: '/home/ann' },
  { who: 'root in /tmp', uid: undefined, home: '/tmp' },
])('ordinary work by $who', ({ uid, home }) => {
  const on = useWatchedHost((host) => host.sh(`useradd -m -u ${ANN} ann`));
  const env = {
    HOME: home,
    PATH: `${PICKET[0].replace(/\/node$/, '')}:/usr/local/bin:/usr/bin:/bin`,
    npm_config_cache: `${home}/.npm`,
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  };

  test.for(WORK)('$title raises no alert at medium or above', async ({ needs, script, seen }, context) => {
    skipWithout(context, needs, env.PATH);
    const folder = await on.host.sh(`mktemp -d ${home}/work.XXXXXX`, { uid });
    await on.host.sh(`set -e\n${script}`, { uid, env, cwd: folder });
    await on.settle();
    for (const [type, fields] of seen(folder)) expect(await on.agent.find(type, fields)).toMatchObject(fields);
    const serious = (await on.server.api.allAlerts()).filter(({ severity }) => !['info', 'low'].includes(severity));
    expect(serious.map(({ title, evidence }) => ({ title, evidence }))).toEqual([]);
  });

  test('the built-in rules were watching', async () => {
    await on.host.sh('cp /bin/true /dev/shm/stand-in && /dev/shm/stand-in', { uid });
    await expect
      .poll(() => on.server.api.allAlerts())
      .toContainEqual(expect.objectContaining({ title: 'Program run from shared memory' }));
  });
});
