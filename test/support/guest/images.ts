/** Makes guests' images from Debian's packages, and keeps them between runs and checkouts. It needs the network. */
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { version as koffiVersion } from 'koffi';
import { sha256 } from '../../../src/common/crypto.ts';

export const RELEASES = {
  'debian-11': { suite: 'bullseye', kernel: '5.10' },
  'debian-12': { suite: 'bookworm', kernel: '6.1' },
  'debian-13': { suite: 'trixie', kernel: '6.12' },
};

const variants = (suffix, traits, names = Object.keys(RELEASES)) =>
  Object.fromEntries(names.map((name) => [name + suffix, { ...RELEASES[name], arch: 'amd64', ...traits }]));

/** A full guest has systemd and a disk. A bare one has a kernel and BusyBox in memory, and boots in seconds. */
export const GUESTS = {
  ...variants('', { isBare: false }),
  ...variants('-bare', { isBare: true }),
  ...variants('-arm64', { isBare: true, arch: 'arm64' }, ['debian-13']),
};

export const QEMU = { amd64: 'qemu-system-x86_64', arm64: 'qemu-system-aarch64' };

const INSTALLED = `systemd systemd-sysv udev dbus kmod procps ifupdown isc-dhcp-client iproute2 nftables curl
  ca-certificates netcat-openbsd busybox-static podman crun iptables containernetworking-plugins`.split(/\s+/);
/** What `apt-get install` can add or install anew in a full guest. */
export const DOWNLOADED = {
  added: ['cron', 'at', 'sudo', 'openssh-server', 'nginx-light'],
  present: ['systemd'],
};

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'picket-guests');

/** The mirrors that this machine uses, or else mmdebstrap's own choice. */
function sourcesOf(suite) {
  const mirror = (label) =>
    execFileSync('apt-get', ['indextargets', '--format', '$(REPO_URI)', `Label: ${label}`], { encoding: 'utf8' })
      .split('\n')
      .at(0);
  const line = (label, release) => (mirror(label) ? [`deb ${mirror(label)} ${release} main`] : []);
  return { main: line('Debian', suite), security: line('Debian-Security', `${suite}-security`) };
}

// Security updates are added after the install, so that there is something to upgrade.
const FULL = `mmdebstrap --variant=minbase --include="$PACKAGES" --skip=cleanup/apt \\
    --aptopt='Acquire::Check-Valid-Until "false"' --dpkgopt='path-exclude=/usr/share/doc/*' \\
    --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \\
    --essential-hook='echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \\
    --essential-hook='mkdir -p "$1/usr/share/initramfs-tools/modules.d"' \\
    --essential-hook='printf "virtio_pci\\nvirtio_blk\\next4\\n" >"$1/usr/share/initramfs-tools/modules.d/virtio"' \\
    --customize-hook='echo "$SECURITY" >>"$1/etc/apt/sources.list"' \\
    --customize-hook='chroot "$1" sh -c "$(cat "$HERE/setup-full.sh")" setup $DOWNLOADED' "$SUITE" root "$@"
  install "$HERE/control.sh" root/usr/local/sbin/guest-control
  cp root/boot/vmlinuz-* kernel
  cp root/boot/initrd.img-* initrd
  mkfs.ext4 -q -d root disk 4G`;

// Nothing is run in it, so it can be of another architecture. Only one Node for arm64 is at hand, which is Debian's.
const BARE = `mmdebstrap --variant=extract --architectures="$ARCH" --include="$PACKAGES" \\
    --aptopt='Acquire::Check-Valid-Until "false"' "$SUITE" all "$@"
  mv all/boot/vmlinuz-* kernel
  find all -name '*.ko*' -path '*/modules/*' ! -name '*virtio*' ! -name '*failover*' ! -name 'dimlib*' ! -name 'rng-core*' ! -name 'dummy.*' -delete
  rm -rf all/boot all/usr/share/doc all/usr/share/man all/usr/share/locale all/usr/share/perl* all/var/* all/usr/lib/*/libbpf*
  for folder in bin sbin lib lib64; do [ -e all/$folder ] || ln -s usr/$folder all/$folder; done
  install -D "$HERE/control.sh" all/usr/local/sbin/guest-control
  install "$HERE/init-bare.sh" all/init
  [ "$ARCH" = amd64 ] || npm install --force --ignore-scripts --no-audit --no-fund --loglevel=error \\
    --prefix all/opt "@koromix/koffi-linux-$ARCH@$KOFFI"
  (cd all && find . | cpio --quiet -o -H newc) >initrd`;

function recipeOf(name) {
  const { suite, arch, isBare } = GUESTS[name];
  const packages = isBare ? ['busybox-static', 'libstdc++6', ...(arch === 'arm64' ? ['nodejs'] : [])] : INSTALLED;
  return {
    script: isBare ? BARE : FULL,
    files: ['control.sh', isBare ? 'init-bare.sh' : 'setup-full.sh'].map((file) =>
      readFileSync(join(import.meta.dirname, file), 'utf8'),
    ),
    variables: {
      SUITE: suite,
      ARCH: arch,
      PACKAGES: [...packages, `linux-image-cloud-${arch}`].join(),
      ...(isBare ? { KOFFI: koffiVersion } : { DOWNLOADED: Object.values(DOWNLOADED).flat().join(' ') }),
    },
  };
}

/** A folder with `kernel` and `initrd`, and for a full guest `disk`. A changed recipe gives another folder. */
export const imageOf = (name) => join(CACHE, `${name}.${sha256(JSON.stringify(recipeOf(name))).slice(0, 12)}`);
export const isMade = (name) => existsSync(imageOf(name));

export async function makeImage(name) {
  const { script, variables } = recipeOf(name);
  const { main, security } = sourcesOf(variables.SUITE);
  const env = { ...process.env, ...variables, HERE: import.meta.dirname, SECURITY: security.join() };
  mkdirSync(CACHE, { recursive: true });
  const work = mkdtempSync(join(CACHE, 'making-'));
  try {
    // In namespaces of its own, so that no mount or process of a failed run is left on this machine.
    const apart = ['--mount', '--uts', '--pid', '--fork', '--kill-child', '--mount-proc'];
    const whole = `chmod 755 .; ${script}; rm -rf root all`;
    await promisify(execFile)('unshare', [...apart, 'sh', '-ec', whole, name, ...main], {
      cwd: work,
      env,
      maxBuffer: 2 ** 26,
    });
    for (const old of readdirSync(CACHE).filter((each) => each.startsWith(`${name}.`)))
      rmSync(join(CACHE, old), { recursive: true });
    renameSync(work, imageOf(name));
  } catch (error) {
    rmSync(work, { recursive: true, force: true });
    throw new Error(`Could not make the guest ${name}:\n${(error.stderr ?? error.message).slice(-2000)}`);
  }
}
