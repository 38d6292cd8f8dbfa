/** The server under deploy/picket.service, with all of its hardening. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../../src/common/package-files.ts';
import { ADMIN_KEY } from '../../support/api.ts';
import { Guest } from '../../support/guest/guest.ts';
import { FULL_GUESTS } from '../../support/guest/selection.ts';
import { has } from '../../support/machine.ts';
import { scratchFolder } from '../../support/scratch.ts';

const readJson = (name) => JSON.parse(readFileSync(packagePath(name), 'utf8'));

/** What `npm install --global` would put on a machine, and Node. */
function makeProductDisk(folder) {
  const dependencies = Object.entries(readJson('package-lock.json').packages).flatMap(([path, { dev }]) =>
    path && !dev ? path : [],
  );
  for (const part of ['package.json', ...readJson('package.json').files, ...dependencies])
    if (existsSync(packagePath(part))) cpSync(packagePath(part), `${folder}/root/${part}`, { recursive: true });
  cpSync(process.execPath, `${folder}/root/node`, { dereference: true });
  execFileSync('sh', ['-ec', 'chmod -R a+rX root; mkfs.ext4 -q -O ^has_journal -d root disk 3G; rm -r root'], {
    cwd: folder,
  });
}

const INSTALL = `set -e
  mkdir /usr/local/lib/picket; echo '/dev/vdb /usr/local/lib/picket ext4 ro' >>/etc/fstab; mount /usr/local/lib/picket
  ln -s ../lib/picket/node /usr/local/bin/node; ln -s ../lib/picket/bin/picket.js /usr/local/bin/picket
  useradd --system picket
  echo PICKET_ADMIN_API_KEY=${ADMIN_KEY} >/etc/picket.env
  cp /usr/local/lib/picket/deploy/picket.service /etc/systemd/system
  systemctl enable --now picket`;

describe.runIf(has.guests)('the server as a unit', () => {
  let folder;
  beforeAll(() => {
    folder = scratchFolder();
    makeProductDisk(folder);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  // One is enough, since an emulated server takes a quarter of an hour. The newest systemd confines it the most.
  test.each(FULL_GUESTS.slice(-1))(
    'on %s it installs an agent, raises an alert, and keeps all through a reboot',
    async (name) => {
      const guest = await Guest.boot(name, { disks: [`${folder}/disk`], memoryMb: 3072 });
      onTestFinished(() => guest.stop());
      const curl = `curl -fsSk -H 'Authorization: Bearer ${ADMIN_KEY}' -H 'Content-Type: application/json' https://127.0.0.1:8470`;
      const get = async (path) => JSON.parse(await guest.sh(`${curl}/api/v1${path}`)).data;
      const restarts = 'systemctl show -p NRestarts --value picket';
      const ready = async () => {
        await guest.until(`${curl}/readyz || [ $(${restarts}) != 0 ]`);
        expect(await guest.sh(restarts), await guest.sh('journalctl -n 30 -u picket')).toBe('0');
      };
      await guest.sh(INSTALL);
      await ready();
      expect(await guest.sh('ps -o user= -p $(systemctl show -p MainPID --value picket)')).toBe('picket');

      const { data } = JSON.parse(await guest.sh(`${curl}/api/v1/enrollment-tokens -d '{"name":"own"}'`));
      await guest.sh(data.install.linux);
      await expect.poll(() => get('/agents')).toMatchObject([{ status: 'online', sight: 'active' }]);
      await guest.sh('cp /bin/true /dev/shm/stand-in; /dev/shm/stand-in');
      const serious = async () => (await get('/alerts?severity=medium,high,critical')).map(({ title }) => title);
      const search = `${curl}/api/v1/events/search -d '{"query":"event_type:process_create AND name:stand-in"}'`;
      await expect.poll(serious).toEqual(['Program run from shared memory']);

      await guest.reboot();
      await ready();
      await expect.poll(() => get('/agents')).toMatchObject([{ status: 'online' }]);
      expect(JSON.parse(await guest.sh(search)).data).toHaveLength(1);
      expect(await serious()).toEqual(['Program run from shared memory']);
      await guest.sh('systemctl stop picket');
      expect(await guest.sh('systemctl show -p Result --value picket; pgrep -u picket || true')).toBe('success');
    },
  );
});
