import { release } from 'node:os';
import { readTextIfPresent } from '../../../common/files.ts';
import type { Conditions } from '../../telemetry/collectors.ts';
import type { Platform } from '../platform.ts';
import { isRoot, tryLock } from '../posix/libc.ts';
import { Sensor } from './bpf/sensor.ts';
import { totalTrouble } from './bpf/troubles.ts';
import { conditionsOf } from './conditions.ts';
import { NFTABLES } from './isolation/index.ts';
import { hasNftables } from './isolation/nftables.ts';
import { type Scope, wholeNamespace } from './scope.ts';
import { watch } from './watch.ts';

function osVersion(): string {
  const name = /^PRETTY_NAME=["']?([^"'\n]+)/m.exec(readTextIfPresent('/etc/os-release') ?? '')?.[1];
  return `${name ?? 'Linux'}, kernel ${release()}`.slice(0, 255);
}

/** Loading has the kernel verify the sensor, which is the real test. It is never attached. */
function examine(scope: Scope): Conditions {
  try {
    const sensor = Sensor.load();
    sensor.close();
    return conditionsOf(scope, sensor.troubles);
  } catch (error) {
    return conditionsOf(scope, totalTrouble(error));
  }
}

export function linux(scope: Scope = wholeNamespace()): Platform {
  return {
    osType: 'linux',
    osVersion,
    tryLock,
    isAdministrator: isRoot,
    firewall: NFTABLES,
    advice: () => (hasNftables() ? undefined : 'This host cannot be isolated until you install the nftables package.'),
    examine: () => examine(scope),
    watch: (surroundings) => watch(scope, surroundings),
  };
}
