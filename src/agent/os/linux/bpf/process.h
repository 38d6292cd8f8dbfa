// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

#include "cgroups.h"
#include "path.h"

#define MAX_VARIABLES 256
#define MAX_VARIABLE_BYTES 2048
#define MAX_ENVIRONMENT_BYTES 8192

struct variable_prefix {
  __u32 bits;
  char text[32];
};

// "NAME=" for each variable that may leave the kernel. The agent never sees the others.
struct {
  __uint(type, BPF_MAP_TYPE_LPM_TRIE);
  __uint(max_entries, 64);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, struct variable_prefix);
  __type(value, __u8);
} variables SEC(".maps");

static __always_inline void add_parent(struct draft *draft, struct task_struct *task) {
  struct task_struct *parent = BPF_CORE_READ(task, real_parent, group_leader);
  draft->header.values[0] = (__u32)visible_pid(parent);
  draft->header.values[1] = BPF_CORE_READ(parent, start_boottime);
}

__noinline int add_environment(__u32 slot, __u64 next, __u64 end) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  __u32 start = draft->size;
  struct variable_prefix prefix = {.bits = 8 * sizeof(prefix.text)};
  // Set while reading on through a variable that is longer than one read.
  int in_tail = 0;
  for (int count = 0; count < MAX_VARIABLES; count++) {
    if (next >= end) return 1;
    if (draft->size - start >= MAX_ENVIRONMENT_BYTES) return 0;
    char *variable = free_space(draft);
    long length = bpf_probe_read_user_str(variable, MAX_VARIABLE_BYTES, (void *)next);
    if (length <= 0) return 0;
    bpf_probe_read_kernel(prefix.text, sizeof(prefix.text), variable);
    if (!in_tail && bpf_map_lookup_elem(&variables, &prefix)) draft->size += length;
    in_tail = length == MAX_VARIABLE_BYTES;
    next += length - in_tail;
  }
  return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments) {
  struct task_struct *child = (void *)arguments[1];
  if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid)) return 0;
  struct draft *draft = draft_for(0, child);
  if (!draft) return 0;
  begin(draft, KIND_FORK, child);
  add_parent(draft, child);
  submit(draft->slot);
  return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments) {
  struct linux_binprm *start = (void *)arguments[2];
  struct task_struct *task = current();
  struct draft *draft = draft_for(1, task);
  if (!draft) return 0;
  begin(draft, KIND_EXEC, task);
  add_parent(draft, task);
  struct mm_struct *mm = BPF_CORE_READ(task, mm);
  struct fs_struct *fs = BPF_CORE_READ(task, fs);
  __u64 first = BPF_CORE_READ(mm, arg_start);
  add_file(draft, BPF_CORE_READ(mm, exe_file));
  add_path(draft, 1, ADDRESS_OF(fs, pwd));
  end_section(draft, 2, add_user_bytes(draft, first, BPF_CORE_READ(mm, arg_end) - first, MAX_CHUNK_BYTES));
  end_section(draft, 3, add_environment(draft->slot, BPF_CORE_READ(mm, env_start), BPF_CORE_READ(mm, env_end)));
  // The name that was run, which may be a link's. If it is a script's, the name after its #! follows.
  const char *name = BPF_CORE_READ(start, filename), *interpreter = BPF_CORE_READ(start, interp);
  end_section(draft, 4, add_kernel_text(draft, name, MAX_PATH_BYTES));
  end_section(draft, 5, interpreter == name || add_kernel_text(draft, interpreter, MAX_NAME_BYTES));
  add_path(draft, 6, ADDRESS_OF(fs, root));
  end_section(draft, 7, add_cgroups(draft->slot));
  submit(draft->slot);
  return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(void *unused) {
  struct task_struct *task = current();
  // A process ends with its last thread.
  if (BPF_CORE_READ(task, signal, live.counter) != 0) return 0;
  struct draft *draft = draft_for(2, task);
  if (!draft) return 0;
  begin(draft, KIND_EXIT, task);
  draft->header.values[0] = BPF_CORE_READ(task, signal, group_exit_code) ?: BPF_CORE_READ(task, exit_code);
  draft->header.values[1] = !(BPF_CORE_READ(task, group_leader, flags) & PF_FORKNOEXEC);
  submit(draft->slot);
  return 0;
}
