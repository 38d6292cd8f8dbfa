import { expect, test } from 'vitest';
import { containerIdIn } from './containers.ts';

const [ID, POD] = ['a', 'b'].map((digit) => digit.repeat(64));

test.each([
  [`docker/${ID}`, ID],
  [`system.slice/docker-${ID}.scope`, ID],
  [`machine.slice/libpod-${ID}.scope/container`, ID],
  [`machine.slice/machine-libpod_pod_${POD}.slice/libpod-${ID}.scope`, ID],
  [`libpod_parent/${POD}/libpod-${ID}`, ID],
  [`kubepods.slice/cri-containerd-${ID}.scope`, ID],
  [`system.slice/kubepods-pod1.slice:cri-containerd:${ID}`, ID],
  [`machine.slice/machine-libpod_pod_${POD}.slice/libpod-conmon-${ID}.scope`, undefined],
  [`kubepods.slice/crio-conmon-${ID}.scope`, undefined],
  [`system.slice/${ID}.service`, undefined],
  [`system.slice/${ID}a`, undefined],
])('the container of %s', (path, id) => {
  expect(containerIdIn(path.split('/').reverse())).toBe(id);
});
