// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A container's id is in the name of its control group. It is read here, since /proc has forgotten a short program.
#pragma once

#include "path.h"

#define MAX_HIERARCHIES 20
#define MAX_CGROUP_DEPTH 32
#define MAX_CGROUP_BYTES 2048
#define CONTAINER_ID_BYTES 64

// Adds the names that are long enough to hold an id, innermost first, each with its NUL. Returns whether it got to the root.
__noinline int add_cgroup_names(__u32 slot, __u64 kernel_cgroup, __u32 limit) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  struct cgroup *cgroup = (void *)kernel_cgroup;
  for (int depth = 0; depth < MAX_CGROUP_DEPTH && draft->size < limit; depth++) {
    struct cgroup_subsys_state *parent = BPF_CORE_READ(cgroup, self.parent);
    if (!parent) return 1;
    long length = bpf_probe_read_kernel_str(free_space(draft), MAX_NAME_BYTES, BPF_CORE_READ(cgroup, kn, name));
    if (length > CONTAINER_ID_BYTES) draft->size += length;
    cgroup = BPF_CORE_READ(parent, cgroup);
  }
  return 0;
}

// A process is in one group with version 2, and in one for each hierarchy with version 1.
__noinline int add_cgroups(__u32 slot) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  struct task_struct *task = current();
  struct css_set *groups = BPF_CORE_READ(task, cgroups);
  struct list_head *head = (void *)ADDRESS_OF(groups, cgrp_links), *entry = head;
  __u32 limit = draft->size + MAX_CGROUP_BYTES;
  for (int count = 0; count < MAX_HIERARCHIES; count++) {
    entry = BPF_CORE_READ(entry, next);
    if (entry == head) return 1;
    struct cgrp_cset_link *link = (void *)entry - bpf_core_field_offset(((struct cgrp_cset_link *)0)->cgrp_link);
    if (!add_cgroup_names(slot, (__u64)BPF_CORE_READ(link, cgrp), limit)) return 0;
  }
  return 0;
}
