// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Calls that reach into another process or into the kernel.
#pragma once

#include "files.h"

enum { PTRACE_POKETEXT = 4, PTRACE_POKEDATA = 5, PTRACE_POKEUSER = 6, PTRACE_SETREGS = 13, PTRACE_ATTACH = 16 };
enum { PTRACE_SETREGSET = 0x4205, PTRACE_SEIZE = 0x4206 };
enum { BPF_PROG_LOAD = 5, PROGRAM_NAME_OFFSET = 48, PROGRAM_NAME_BYTES = 16 };

// values: how, and the target's pid as the caller knows it.
static __always_inline int on_reach(struct draft *draft, __u64 how, __u32 target) {
  if (is_repeat(by_process(draft, KIND_PROCESS_ACCESS, how, target, 0), merge_window())) return 0;
  if (!begin_activity(draft->slot, KIND_PROCESS_ACCESS)) return 0;
  draft->header.values[0] = how;
  draft->header.values[1] = target;
  return submit(draft->slot);
}

static __always_inline int on_ptrace(struct draft *draft) {
  switch (draft->arguments[0]) {
    case PTRACE_ATTACH:
    case PTRACE_SEIZE:
      return on_reach(draft, REACH_PTRACE_ATTACH, draft->arguments[1]);
    case PTRACE_POKETEXT:
    case PTRACE_POKEDATA:
    case PTRACE_POKEUSER:
    case PTRACE_SETREGS:
    case PTRACE_SETREGSET:
      return on_reach(draft, REACH_PTRACE_WRITE, draft->arguments[1]);
  }
  return 0;
}

static __always_inline int is_process_memory(struct file *file) {
  if (BPF_CORE_READ(file, f_inode, i_sb, s_magic) != PROC_SUPER_MAGIC) return 0;
  char name[4] = {};
  bpf_probe_read_kernel(name, sizeof(name), BPF_CORE_READ(file, f_path.dentry, d_name.name));
  return name[0] == 'm' && name[1] == 'e' && name[2] == 'm' && name[3] == 0;
}

// A block device, or a process's memory. values: whether it was opened for writing.
static __always_inline int on_raw_open(struct draft *draft, __u32 kind) {
  struct file *file = (void *)draft->file;
  __u64 writable = BPF_CORE_READ(file, f_mode) & FMODE_WRITE;
  if (is_repeat(of_file(draft, kind, file, writable), merge_window())) return 0;
  return report_file(draft->slot, kind, draft->file, writable, 0);
}

static __always_inline int on_memfd(struct draft *draft) {
  if (!begin_activity(draft->slot, KIND_MEMFD)) return 0;
  end_section(draft, 0, add_user_text(draft, draft->arguments[0]));
  return submit(draft->slot);
}

// values: the program's type. The first section is its name.
static __always_inline int on_bpf(struct draft *draft) {
  __u64 attributes = draft->arguments[1];
  if ((__u32)draft->arguments[0] != BPF_PROG_LOAD || !begin_activity(draft->slot, KIND_BPF)) return 0;
  bpf_probe_read_user(&draft->header.values[0], sizeof(__u32), (void *)attributes);
  if (draft->arguments[2] >= PROGRAM_NAME_OFFSET + PROGRAM_NAME_BYTES) {
    add_user_bytes(draft, attributes + PROGRAM_NAME_OFFSET, PROGRAM_NAME_BYTES, PROGRAM_NAME_BYTES);
  }
  end_section(draft, 0, 1);
  return submit(draft->slot);
}

static __always_inline int on_io_uring(struct draft *draft) {
  if (is_repeat(by_process(draft, KIND_IO_URING, 0, 0, 0), merge_window())) return 0;
  return begin_activity(draft->slot, KIND_IO_URING) && submit(draft->slot);
}

// Refused attempts too. values: the result. A module that is loaded from memory has no file.
static __always_inline int on_module(struct draft *draft) {
  long result = draft->result;
  if (result == -EEXIST || !begin_activity(draft->slot, KIND_MODULE)) return 0;
  struct file *file = file_of(draft->arguments[0]);
  if (file) add_file(draft, file);
  draft->header.values[0] = result;
  return submit(draft->slot);
}
