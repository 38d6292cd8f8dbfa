import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

import { isNodePortable } from '../../src/common/bundles/portable.ts';
import { packagePath } from '../../src/common/package-files.ts';
import { isMade, QEMU } from './guest/images.ts';
import { NEEDED_GUESTS } from './guest/selection.ts';

export const SYSTEM_TOOLS = 'node_modules/.cache/test-tools';
export const PLATFORM_TOOLS = 'node_modules/.cache/platform-tools';
export const POWERSHELL = packagePath(PLATFORM_TOOLS, 'linux', 'bin', 'pwsh');
export const S3_SERVER = packagePath(PLATFORM_TOOLS, 'linux', 'bin', 'minio');

const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

const findProgram = (name, folders = process.env.PATH ?? '') =>
  folders
    .split(':')
    .map((folder) => `${folder}/${name}`)
    .find((path) => existsSync(path));
const isInstalled = (...programs) => programs.every((name) => findProgram(name));

/** For a test that alone needs some programs. `folders` is the PATH that it runs them with. */
export function skipWithout({ skip, task }, programs, folders) {
  const missing = programs.filter((name) => !findProgram(name, folders));
  if (missing.length === 0) return;
  const line = `Skipping "${task.name}": install ${missing.join(' and ')}`;
  if (process.env.PICKET_TEST_STRICT) throw new Error(`A skip is a failure here.\n${line}`);
  console.log(line);
  skip(line);
}

export const postgresBin = (existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [])
  .map((version) => `/usr/lib/postgresql/${version}/bin`)
  .find((folder) => existsSync(`${folder}/initdb`));

export const chromiumPath = [process.env.PICKET_TEST_CHROMIUM ?? '', findProgram('chromium') ?? ''].find((path) =>
  existsSync(path),
);

// The bridge exists only inside the sandbox that `npm test` makes.
const hosts = succeeds('ip', 'link', 'show', 'picket0');

export const canMakeGuests =
  process.arch === 'x64' &&
  process.geteuid?.() === 0 &&
  isNodePortable &&
  isInstalled(...Object.values(QEMU), 'mmdebstrap', 'cpio', 'mkfs.ext4', 'ip');

/** What this machine allows. A test that needs more is skipped. */
export const has = {
  hosts,
  ebpf: hosts && existsSync('/sys/kernel/btf/vmlinux'),
  systemTools: hosts && existsSync(packagePath(SYSTEM_TOOLS)),
  loopDevices:
    hosts &&
    existsSync(packagePath(SYSTEM_TOOLS)) &&
    existsSync('/dev/loop-control') &&
    ['btrfs', 'xfs'].every((name) => readFileSync('/proc/filesystems', 'utf8').includes(name)),
  otherSystems:
    hosts &&
    existsSync(packagePath(PLATFORM_TOOLS, 'made-by')) &&
    ['bin/wine', 'bin/clang-14', 'bin/lsof', 'bin/ps', 'bin/shellcheck', 'share/mingw-w64/include'].every((path) =>
      existsSync(`/usr/${path}`),
    ),
  guests: hosts && canMakeGuests && NEEDED_GUESTS.every(isMade),
  portableNode: isNodePortable,
  callNumbers: existsSync('/usr/include/x86_64-linux-gnu/asm/unistd_64.h'),
  postgres: postgresBin !== undefined,
  cluster: hosts && postgresBin !== undefined && existsSync(S3_SERVER),
  openssl: succeeds('openssl', 'version'),
  browser: chromiumPath !== undefined,
  sharedData: existsSync(process.env.PICKET_TEST_DATA ?? ''),
};

export const HOW_TO_ENABLE = {
  hosts: 'tests with a real agent: run `npm test` as root on Linux, with iproute2 and util-linux',
  ebpf: 'eBPF tests: as for a real agent, plus a kernel with BTF',
  systemTools:
    'tests with sshd, sudo, cron and the loggers: as for a real agent, after .ci/unpack-test-tools on Debian 12',
  loopDevices: 'tests on btrfs and XFS: as for sshd, plus a kernel with loop devices and both file systems',
  otherSystems:
    'tests of the Windows and macOS agents: as for a real agent, with the packages of .ci/run, after .ci/fetch-platform-tools',
  guests:
    'tests on stock Debian kernels: as for a real agent, on x86-64 Debian with qemu-system-x86, qemu-system-arm, mmdebstrap and cpio, and once with a network',
  portableNode: 'tests that install this Node as an agent: use one without shared libraries, as from nodejs.org',
  callNumbers: "the check of system call numbers: install x86-64 Debian's linux-libc-dev",
  postgres: "PostgreSQL tests: install Debian's or Ubuntu's postgresql package",
  cluster: 'tests of several nodes: as for a real agent and PostgreSQL, after .ci/fetch-platform-tools',
  openssl: "tests with an operator's certificate: install openssl",
  browser: "the console's tests: install Chromium, or point PICKET_TEST_CHROMIUM at it",
  sharedData: 'tests on public rules and recordings: point PICKET_TEST_DATA at them (see CONTRIBUTING.md)',
};
