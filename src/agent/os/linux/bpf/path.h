// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

#include "record.h"

#define MAX_PATH_DEPTH 96
#define PATH_MASK (MAX_PATH_BYTES - 1)
#define PATH_END (MAX_PATH_BYTES - 1)

// Writes a path backwards from the end of draft->path, across mounts. Returns whether it reached the root.
__noinline int resolve_path(__u32 slot, __u64 kernel_path) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  struct path *path = (void *)kernel_path;
  struct dentry *dentry = BPF_CORE_READ(path, dentry);
  struct mount *mount = (void *)BPF_CORE_READ(path, mnt) - bpf_core_field_offset(((struct mount *)0)->mnt);
  draft->path_start = PATH_END;
  draft->path[PATH_END] = 0;
  for (int depth = 0; depth < MAX_PATH_DEPTH; depth++) {
    if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
      struct mount *above = BPF_CORE_READ(mount, mnt_parent);
      if (above == mount) return 1;
      dentry = BPF_CORE_READ(mount, mnt_mountpoint);
      mount = above;
      continue;
    }
    __u64 length = BPF_CORE_READ(dentry, d_name.len) & (MAX_NAME_BYTES - 1);
    if (draft->path_start <= length) return 0;
    draft->path_start -= length + 1;
    char *start = draft->path + (draft->path_start & PATH_MASK);
    *start = '/';
    bpf_probe_read_kernel(start + 1, length, BPF_CORE_READ(dentry, d_name.name));
    struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
    // A file that is in no folder, such as a memfd.
    if (parent == dentry) return 1;
    dentry = parent;
  }
  return 0;
}

#define ADDRESS_OF(pointer, field) ((__u64)(pointer) + bpf_core_field_offset((pointer)->field))

static __always_inline void add_path(struct draft *draft, int section, __u64 kernel_path) {
  int complete = resolve_path(draft->slot, kernel_path);
  __u32 start = draft->path_start & PATH_MASK;
  __u32 length = (PATH_END - start) & PATH_MASK;
  bpf_probe_read_kernel(free_space(draft), length, draft->path + start);
  draft->size += length;
  end_section(draft, section, complete);
}

static __always_inline __u64 change_time_ns(void *inode) {
  const __u64 billion = 1000000000;
  if (bpf_core_field_exists(((struct inode___recent *)0)->i_ctime_sec)) {
    struct inode___recent *times = inode;
    // The top bit is a flag.
    return BPF_CORE_READ(times, i_ctime_sec) * billion + (BPF_CORE_READ(times, i_ctime_nsec) & 0x7fffffff);
  }
  if (bpf_core_field_exists(((struct inode___before_6_11 *)0)->__i_ctime)) {
    struct inode___before_6_11 *times = inode;
    return BPF_CORE_READ(times, __i_ctime.tv_sec) * billion + BPF_CORE_READ(times, __i_ctime.tv_nsec);
  }
  struct inode___before_6_6 *times = inode;
  return BPF_CORE_READ(times, i_ctime.tv_sec) * billion + BPF_CORE_READ(times, i_ctime.tv_nsec);
}

// The path goes into the first section.
static __always_inline void add_file(struct draft *draft, struct file *file) {
  struct inode *inode = BPF_CORE_READ(file, f_inode);
  draft->header.file = (struct file_identity){
      .inode = BPF_CORE_READ(inode, i_ino),
      .size = BPF_CORE_READ(inode, i_size),
      .change_time_ns = change_time_ns(inode),
      .device = BPF_CORE_READ(inode, i_sb, s_dev),
      .mode = BPF_CORE_READ(inode, i_mode),
  };
  add_path(draft, 0, ADDRESS_OF(file, f_path));
  if (draft->size > 0) return;
  // A file that is mounted nowhere, which is how container runtimes run themselves, still has its own name.
  draft->data[0] = '/';
  draft->size = 1;
  end_section(draft, 0, add_kernel_text(draft, (void *)BPF_CORE_READ(file, f_path.dentry, d_name.name), MAX_NAME_BYTES));
}

static __always_inline struct file *file_of(__u32 fd) {
  struct task_struct *task = current();
  struct fdtable *table = BPF_CORE_READ(task, files, fdt);
  struct file *file = 0;
  if (fd < BPF_CORE_READ(table, max_fds)) bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
  return file;
}

static __always_inline __u32 type_of(struct file *file) { return BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT; }
