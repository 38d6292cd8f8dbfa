import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { packagePath } from '../../../src/common/package-files.ts';
import { Child } from '../child.ts';
import { has } from '../machine.ts';
import { scratchFolder } from '../scratch.ts';
import { until } from '../wait.ts';
import { GUESTS, imageOf, QEMU } from './images.ts';

/** The sandbox's loopback, as a guest reaches it. */
export const OUTSIDE = '10.0.2.2';
/** Emulation is slow and uneven, so this only ends a wait that would never have ended. */
export const PATIENCE_MS = 1_200_000;

const MACHINES = {
  // With ERMS and FSRM, memory is copied by an instruction that QEMU emulates a byte at a time.
  amd64: { console: 'ttyS0', flags: ['-machine', 'q35', '-cpu', 'max,erms=off,fsrm=off,la57=off'] },
  // `max` would emulate pointer authentication, which is many times slower.
  arm64: { console: 'ttyAMA0', flags: ['-machine', 'virt', '-cpu', 'cortex-a72'] },
};

/** The kernel unpacks archives that follow one another, so today's build goes behind the kept image. */
function initrdWithAgent(name, folder) {
  const root = join(folder, 'added');
  const isNative = GUESTS[name].arch === 'amd64';
  const parts = ['package.json', 'dist/agent/linux', 'node_modules/koffi'];
  for (const part of isNative ? [...parts, 'node_modules/@koromix/koffi-linux-x64'] : parts)
    cpSync(packagePath(part), join(root, 'opt', part), { recursive: true, dereference: true });
  if (isNative) cpSync(process.execPath, join(root, 'usr/bin/node'), { dereference: true });
  const initrd = join(folder, 'initrd');
  copyFileSync(join(imageOf(name), 'initrd'), initrd);
  execFileSync('sh', ['-c', 'find . | cpio --quiet -o -H newc -R 0:0 >>"$0"', initrd], { cwd: root });
  return initrd;
}

/** A stock Debian under QEMU, with a kernel of its own. Nothing that is done in it outlasts it. */
export class Guest {
  #heard = '';
  #turn = Promise.resolve();

  /**
   * Resolves once it takes commands. `kernelArguments` are added to the kernel's command line. `disks` are files, which
   * it gets read-only as /dev/vdb and so on.
   */
  static async boot(name, { kernelArguments = '', disks = [], memoryMb = 1536 } = {}) {
    if (!has.hosts) throw new Error('Guests exist only inside the sandbox of `npm test` and `npm run guest`.');
    const guest = Object.assign(new Guest(), GUESTS[name], { name, folder: scratchFolder() });
    const { arch, isBare, folder } = guest;
    const image = imageOf(name);
    const root = isBare ? `guest=${name}` : `root=/dev/vda rw net.ifnames=0 systemd.hostname=${name}`;
    const options = [
      ['-accel', 'tcg', '-smp', '2', '-m', `${memoryMb}`, '-nodefaults', '-display', 'none'],
      ['-kernel', join(image, 'kernel'), '-initrd', isBare ? initrdWithAgent(name, folder) : join(image, 'initrd')],
      // With random addresses, QEMU translates each program anew at each start, which makes it six times slower.
      ['-append', `console=${MACHINES[arch].console} quiet norandmaps ${root} ${kernelArguments}`],
      isBare ? [] : ['-drive', `file=${join(image, 'disk')},format=raw,if=virtio,snapshot=on`],
      disks.flatMap((file) => ['-drive', `file=${file},format=raw,if=virtio,readonly=on`]),
      ['-device', 'virtio-rng-pci', '-netdev', 'user,id=net', '-device', 'virtio-net-pci,netdev=net,romfile='],
      ['-chardev', `socket,id=console,path=${folder}/console,server=on,wait=off,logfile=${folder}/console.log`],
      ['-chardev', `socket,id=control,path=${folder}/control,server=on,wait=on`],
      ['-serial', 'chardev:console', '-device', 'virtio-serial-pci', '-device', 'virtserialport,chardev=control'],
    ];
    guest.qemu = new Child(QEMU[arch], [...MACHINES[arch].flags, ...options.flat()]);
    try {
      await guest.qemu.prints(/waiting for connection/);
      guest.control = connect(`${folder}/control`).setEncoding('utf8');
      await once(guest.control, 'connect');
      guest.control.on('error', () => {}).on('data', (text) => (guest.#heard += text));
      await guest.#hear(/@@ready@@/, 'boot');
      if (!isBare) await guest.#settle();
      return guest;
    } catch (error) {
      await guest.stop();
      throw error;
    }
  }

  /** All that its console has shown. */
  get console() {
    return existsSync(`${this.folder}/console.log`) ? readFileSync(`${this.folder}/console.log`, 'utf8') : '';
  }

  /** Runs a script as root, after those before it. Resolves with `code`, `stdout` and `stderr`. */
  run(script) {
    const result = this.#turn.then(async () => {
      this.control.write(`${script.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}\n`);
      const [, stdout, stderr, code] = await this.#hear(/^(.*)@@stderr@@(.*)@@code (\d+)@@/s, script);
      return { code: Number(code), stdout, stderr };
    });
    this.#turn = result.catch(() => {});
    return result;
  }

  /** Runs a script that must succeed, and returns its output. */
  async sh(script) {
    const { code, stdout, stderr } = await this.run(script);
    if (code !== 0) throw new Error(`${script}\nended with ${code}: ${stdout.slice(-2000)}${stderr.slice(-2000)}`);
    return stdout.trim();
  }

  /** Starts a command in the background, and returns its pid. */
  async spawn(command) {
    return Number(await this.sh(`${command} >/dev/null 2>&1 & echo $!`));
  }

  /** Waits until a script succeeds, and returns its output. */
  async until(script) {
    const paced = `(${script}\n) || { sleep 1; false; }`;
    const { stdout } = await until(async () => {
      const result = await this.run(paced);
      return result.code === 0 && result;
    }, PATIENCE_MS).catch(() => Promise.reject(new Error(`This never succeeded in ${this.name}: ${script}`)));
    return stdout.trim();
  }

  /** A bare guest has no curl for the install line. It has today's build, which this command runs. */
  async bareAgentFor(server) {
    await this.sh(`echo '${readFileSync(server.caFile)}' >/etc/picket-ca.pem`);
    const settings = `PICKET_SERVER=${server.publicUrl} PICKET_TOKEN=${await server.api.token()} PICKET_CA_FILE=/etc/picket-ca.pem`;
    return `${settings} PICKET_STATE_DIR=/run/picket-agent node /opt/dist/agent/linux/agent.cjs run`;
  }

  async isRunning(pid) {
    return (await this.run(`[ -e /proc/${pid}/exe ]`)).code === 0;
  }

  /** Of a full guest. Resolves once the new boot has finished. `how` may be any command that ends in a reboot. */
  async reboot(how = 'systemctl reboot') {
    await this.#turn;
    this.control.write(`${how}\n`);
    await this.#hear(/@@ready@@/, 'reboot');
    await this.#settle();
  }

  async stop() {
    this.control?.destroy();
    await this.qemu.stop('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true });
  }

  async #settle() {
    await this.run('systemctl is-system-running --wait');
    await this.until('ip -4 route | grep ^default');
  }

  async #hear(pattern, awaited) {
    const isDead = () => this.qemu.hasEnded || this.console.includes('Kernel panic');
    const match = await until(() => pattern.exec(this.#heard) ?? isDead(), PATIENCE_MS).catch(() => {});
    if (!Array.isArray(match))
      throw new Error(`${this.name} did not finish: ${awaited}\n${this.qemu.stderr}${this.console.slice(-3000)}`);
    this.#heard = this.#heard.slice(match.index + match[0].length);
    return match;
  }
}
