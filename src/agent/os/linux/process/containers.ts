import { readProcFile } from '../proc.ts';

// Docker, containerd, CRI-O and Podman all end a control group's name with the id. Podman's monitor and its health
// checks run on the host, in groups that are named after the container.
const CONTAINER_GROUP = /(?:^|(?<!conmon)[-:])([0-9a-f]{64})(?:\.scope)?$/;

/** `groups` are the names of a process's control groups, innermost first. */
export function containerIdIn(groups: string[]): string | undefined {
  return groups.map((name) => CONTAINER_GROUP.exec(name)?.[1]).find(Boolean);
}

export function readContainerId(pid: number): string | undefined {
  const lines = readProcFile(pid, 'cgroup')?.toString('latin1').split('\n') ?? [];
  return containerIdIn(lines.flatMap((line) => line.split('/').slice(1).reverse()));
}
