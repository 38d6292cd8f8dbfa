// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

#include "noise.h"

// The agent looks at a new file a moment later, so what its creator writes at once needs no record of its own.
#define CREATION_NS 100000000ULL

static __always_inline struct sighting *of_file(struct draft *draft, __u64 what, struct file *file, __u64 detail) {
  struct inode *inode = BPF_CORE_READ(file, f_inode);
  return by_process(draft, what, (__u64)inode, BPF_CORE_READ(inode, i_ino), detail);
}

// values: two that depend on the kind.
__noinline int report_file(__u32 slot, __u32 kind, __u64 file, __u64 first, __u64 second) {
  struct draft *draft = at(&drafts, slot);
  if (!draft || !begin_activity(slot, kind)) return 0;
  add_file(draft, (void *)file);
  if ((kind == KIND_FILE || kind == KIND_IMAGE) && !draft->header.truncated && is_excluded(draft, EXCLUDE_PATH)) return 0;
  draft->header.values[0] = first;
  draft->header.values[1] = second;
  return submit(slot);
}

// A change through an open file. values: the change, and the new mode or owner.
__noinline int on_file_changed(__u32 slot, __u64 kernel_file, __u32 change, __u64 detail) {
  struct draft *draft = at(&drafts, slot);
  struct file *file = (void *)kernel_file;
  if (!draft || type_of(file) != S_IFREG) return 0;
  int grants_privilege = change == CHANGE_CHMOD && detail & (S_ISUID | S_ISGID);
  if (!grants_privilege && was_seen(of_file(draft, SEEN_CREATED, file, 0), CREATION_NS)) return 0;
  __u64 sort = change == CHANGE_TRUNCATE ? CHANGE_WRITE : change | detail << 8;
  if (is_repeat(of_file(draft, KIND_FILE, file, sort), merge_window())) return 0;
  // A file without a name is a memfd or a scratch file. Service managers write to control groups all the time.
  struct inode *inode = BPF_CORE_READ(file, f_inode);
  __u64 magic = BPF_CORE_READ(inode, i_sb, s_magic);
  if (BPF_CORE_READ(inode, i_nlink) == 0 || magic == CGROUP_SUPER_MAGIC || magic == CGROUP2_SUPER_MAGIC) return 0;
  return report_file(slot, KIND_FILE, kernel_file, change, detail);
}

// Of a regular file that was made, or opened to be changed.
static __always_inline int on_open(struct draft *draft) {
  struct file *file = (void *)draft->file;
  struct sighting *created = of_file(draft, SEEN_CREATED, file, 0);
  if (BPF_CORE_READ(file, f_mode) & FMODE_CREATED) {
    note(created);
    return report_file(draft->slot, KIND_FILE, draft->file, CHANGE_CREATE, 0);
  }
  // Whoever opens their new file a second time is changing it.
  bpf_map_delete_elem(&sightings, created);
  return draft->arguments[0] & O_TRUNC && on_file_changed(draft->slot, draft->file, CHANGE_WRITE, 0);
}

// values: the address and the length.
static __always_inline int on_image(struct draft *draft) {
  struct settings *given = at(&settings, 0);
  struct file *file = (void *)draft->file;
  if (!given || type_of(file) != S_IFREG) return 0;
  struct sighting *load = of_file(draft, KIND_IMAGE, file, change_time_ns(BPF_CORE_READ(file, f_inode)));
  struct task_struct *task = current();
  // Every run of a program loads the same libraries. What matters is a library that this program has not loaded.
  __u64 program = (__u64)BPF_CORE_READ(task, mm, exe_file, f_inode) + BPF_CORE_READ(task, mm, exe_file, f_inode, i_ino);
  load->process = given->image_window_ns ? program : load->process + program;
  if (is_repeat(load, given->image_window_ns ?: given->merge_window_ns)) return 0;
  return report_file(draft->slot, KIND_IMAGE, draft->file, draft->result, draft->arguments[1]);
}

// A name as the caller gave it, then the folder that it starts from.
static __always_inline void add_name(struct draft *draft, int section, int folder_fd, __u64 name) {
  char *text = free_space(draft);
  end_section(draft, section, add_user_text(draft, name));
  struct task_struct *task = current();
  struct fs_struct *fs = BPF_CORE_READ(task, fs);
  __u64 folder = ADDRESS_OF(fs, pwd);
  if (*text == '/') {
    folder = ADDRESS_OF(fs, root);
  } else if (folder_fd != AT_FDCWD) {
    struct file *opened = file_of(folder_fd);
    folder = ADDRESS_OF(opened, f_path);
  }
  add_path(draft, section + 1, folder);
}

// A change by name. arguments: folder, name, the source's folder and name, and a flag, mode or owner.
static __always_inline int on_name_changed(struct draft *draft) {
  if (!begin_activity(draft->slot, KIND_NAMED_FILE)) return 0;
  draft->header.values[0] = draft->call.detail;
  draft->header.values[1] = draft->arguments[4];
  add_name(draft, 0, draft->arguments[0], draft->arguments[1]);
  if (draft->arguments[3]) add_name(draft, 2, draft->arguments[2], draft->arguments[3]);
  return submit(draft->slot);
}
