// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel types that the sensor reads, with only the fields that it needs.
// The loader finds each field's real offset in the running kernel's BTF.
#pragma once

typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

enum { BPF_MAP_TYPE_ARRAY = 2, BPF_MAP_TYPE_PROG_ARRAY = 3, BPF_MAP_TYPE_LRU_HASH = 9 };
enum { BPF_MAP_TYPE_LPM_TRIE = 11, BPF_MAP_TYPE_RINGBUF = 27 };
enum { BPF_ANY = 0, BPF_F_NO_PREALLOC = 1, BPF_RB_NO_WAKEUP = 1, BPF_RB_AVAIL_DATA = 0, BPF_RB_RING_SIZE = 1 };
enum { S_IFMT = 0170000, S_IFSOCK = 0140000, S_IFREG = 0100000, S_IFBLK = 0060000, S_ISUID = 04000, S_ISGID = 02000 };
enum { FMODE_READ = 1, FMODE_WRITE = 2, FMODE_CREATED = 0x100000 };
enum { AT_FDCWD = -100, O_TRUNC = 01000, PROT_WRITE = 2, PROT_EXEC = 4, MAP_SHARED = 1, MAP_ANONYMOUS = 0x20 };
enum { PF_FORKNOEXEC = 0x40 };
enum { AF_INET = 2, AF_INET6 = 10, SOCK_STREAM = 1, IPPROTO_TCP = 6, IPPROTO_UDP = 17 };
enum { EEXIST = 17, EISCONN = 106, EALREADY = 114, EINPROGRESS = 115, MAX_ERRNO = 4095 };
enum { PROC_SUPER_MAGIC = 0x9fa0, CGROUP_SUPER_MAGIC = 0x27e0eb, CGROUP2_SUPER_MAGIC = 0x63677270 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct { int counter; } atomic_t;
typedef struct { __u32 val; } kuid_t;

struct ns_common { unsigned int inum; };
struct pid_namespace { struct ns_common ns; };
struct mnt_namespace { struct ns_common ns; };
struct nsproxy { struct mnt_namespace *mnt_ns; };
struct upid { int nr; struct pid_namespace *ns; };
struct pid { unsigned int level; struct upid numbers[1]; };

struct super_block { __u32 s_dev; unsigned long s_magic; };
struct inode { __u16 i_mode; unsigned int i_nlink; unsigned long i_ino; __s64 i_size; struct super_block *i_sb; };
// The change time has moved twice. The loader ignores what follows three underscores in a name.
struct timespec64 { __s64 tv_sec; long tv_nsec; };
struct inode___before_6_6 { struct timespec64 i_ctime; };
struct inode___before_6_11 { struct timespec64 __i_ctime; };
struct inode___recent { __s64 i_ctime_sec; __u32 i_ctime_nsec; };

struct qstr { __u32 len; const unsigned char *name; };
struct dentry { struct dentry *d_parent; struct qstr d_name; };
struct vfsmount { struct dentry *mnt_root; };
struct mount { struct mount *mnt_parent; struct dentry *mnt_mountpoint; struct vfsmount mnt; };
struct path { struct vfsmount *mnt; struct dentry *dentry; };
struct file { struct path f_path; struct inode *f_inode; unsigned int f_mode; void *private_data; };
struct fs_struct { struct path root, pwd; };
struct fdtable { unsigned int max_fds; struct file **fd; };
struct files_struct { struct fdtable *fdt; };

struct in6_addr { union { __u8 u6_addr8[16]; } in6_u; };
struct sock_common {
  __be32 skc_daddr, skc_rcv_saddr;
  __be16 skc_dport;
  __u16 skc_num, skc_family;
  struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};
struct sock { struct sock_common __sk_common; __u16 sk_type, sk_protocol; };
struct socket { struct sock *sk; };

struct pt_regs___x86 { unsigned long di, si, dx, r10, r8, r9, bx, cx, bp, orig_ax; };
struct pt_regs___arm64 { __u64 regs[31], orig_x0; __s32 syscallno; };
struct thread_info { unsigned long flags; __u32 status; };

struct list_head { struct list_head *next; };
struct kernfs_node { const char *name; };
struct cgroup_subsys_state { struct cgroup *cgroup; struct cgroup_subsys_state *parent; };
struct cgroup { struct cgroup_subsys_state self; struct kernfs_node *kn; };
struct cgrp_cset_link { struct cgroup *cgrp; struct list_head cgrp_link; };
struct css_set { struct list_head cgrp_links; };

struct linux_binprm { const char *filename, *interp; };
struct cred { kuid_t uid; kuid_t euid; };
struct signal_struct { atomic_t live; int group_exit_code; };
struct mm_struct { unsigned long arg_start, arg_end, env_start, env_end; struct file *exe_file; };
struct task_struct {
  struct thread_info thread_info;
  unsigned int flags;
  int pid, tgid, exit_code;
  struct task_struct *group_leader, *real_parent;
  struct pid *thread_pid;
  __u64 start_boottime;
  const struct cred *cred;
  struct signal_struct *signal;
  struct mm_struct *mm;
  struct fs_struct *fs;
  struct files_struct *files;
  struct nsproxy *nsproxy;
  struct css_set *cgroups;
};

#pragma clang attribute pop
