// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Building a record and handing it to the agent. records.ts reads this layout, and sensor.ts writes the settings.
#pragma once

#include "kernel.h"
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#define MAX_NAMESPACE_DEPTH 33
#define MAX_PATH_BYTES 4096
#define MAX_NAME_BYTES 256
#define MAX_CHUNK_BYTES 32768
#define DATA_MASK 0xffff

struct file_identity {
  __u64 inode;
  __u64 size;
  __u64 change_time_ns;
  __u32 device;
  __u32 mode;
};

struct header {
  __u8 kind;
  __u8 truncated; // one bit for each section
  __u16 is_nested; // the process numbers pids differently from the agent
  __u32 pid;
  __u64 time_ns;
  __u64 start_ns;
  __u32 uid;
  __u32 euid;
  __u32 mount_namespace;
  __u32 unused;
  __s64 values[3];
  struct file_identity file;
  __u16 section_end[8];
};

struct exclusion {
  __u32 bits;
  char text[SIZE_EXCLUSION];
};

// One end of a socket or both. Ports are in host order.
struct ends {
  __u8 protocol;
  __u8 local_family, remote_family;
  __u8 unused;
  __u16 local_port, remote_port;
  __u64 local[2], remote[2];
};

// The key under which noise.h remembers that something was reported.
struct sighting {
  __u64 what;
  __u64 process;
  __u64 subject[3];
};

// From call-tables.ts: what to do, and which register holds each argument. So one object serves every architecture.
struct call {
  __u8 treatment;
  __u8 detail;
  __u8 register_of[5];
  __u8 unused;
};

// As a 64-bit program lays them out.
struct user_vector { __u64 base, length; };
struct user_message { __u64 name, name_length, vectors, vector_count, control, control_length, flags; __u32 length, pad; };
struct user_address { __u16 family; __be16 port; __be32 v4; __u64 v6[2]; };

// A record in the making, with its working space. Structures go here, because a chain of calls has 512 bytes of stack.
struct draft {
  // Kept in map memory, where the verifier forgets their values and so can merge the branches of a loop.
  volatile __u32 size;
  volatile __u32 path_start;
  __u32 slot;
  __u32 unused;
  struct call call;
  __u64 registers[8];
  __u64 arguments[5];
  __s64 result;
  __u64 file; // that the call opened or worked on
  struct sighting sighting;
  struct user_vector vectors[2];
  struct user_message message;
  struct user_address address;
  __u64 socket_inode;
  struct ends ends;
  struct exclusion probe;
  char path[MAX_PATH_BYTES + MAX_PATH_BYTES];
  struct header header;
  char data[DATA_MASK + 1 + MAX_CHUNK_BYTES];
};

struct settings {
  __u32 pid_namespace;
  __u32 own_pid;
  __u32 enabled_kinds;
  __u32 excludes_programs;
  __u64 merge_window_ns;
  __u64 image_window_ns; // 0 reports every process's own loads
};

#define ARRAY(name, type_of_value, entries) \
  struct {                                  \
    __uint(type, BPF_MAP_TYPE_ARRAY);       \
    __uint(max_entries, entries);           \
    __type(key, __u32);                     \
    __type(value, type_of_value);           \
  } name SEC(".maps")

ARRAY(settings, struct settings, 1);
ARRAY(dropped, __u64, 1);
// A draft is too large for the stack or a per-CPU map. Programs can preempt each other, so each has its own.
// The agent sets the size of this map and of the ring.
ARRAY(drafts, struct draft, 1);

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 4096);
} ring SEC(".maps");

static __always_inline void *at(void *map, __u32 index) { return bpf_map_lookup_elem(map, &index); }

static __always_inline struct task_struct *current(void) { return (void *)bpf_get_current_task(); }

#define NESTED (1ULL << 32)

// The pid as the agent's namespace knows it, with NESTED for one of a namespace below. 0 if the agent is not to see it.
static __always_inline __u64 visible_pid(struct task_struct *leader) {
  struct settings *given = at(&settings, 0);
  if (!given) return 0;
  struct pid *pid = BPF_CORE_READ(leader, thread_pid);
  __u32 deepest = BPF_CORE_READ(pid, level);
  void *numbers = (void *)pid + bpf_core_field_offset(pid->numbers);
  for (__u32 level = 0; level < MAX_NAMESPACE_DEPTH && level <= deepest; level++) {
    struct upid *number = numbers + level * bpf_core_type_size(struct upid);
    if (BPF_CORE_READ(number, ns, ns.inum) != given->pid_namespace) continue;
    return (__u32)BPF_CORE_READ(number, nr) | (level < deepest ? NESTED : 0);
  }
  return 0;
}

static __always_inline __u32 slot_of(__u32 program) { return bpf_get_smp_processor_id() * SIZE_DRAFTS_PER_CPU + program; }

// Returns nothing for a process outside the agent's namespace, before anything else of it is read.
static __always_inline struct draft *draft_for(__u32 program, struct task_struct *task) {
  struct task_struct *leader = BPF_CORE_READ(task, group_leader);
  __u64 pid = visible_pid(leader);
  if (!pid) return 0;
  __u32 slot = slot_of(program);
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  draft->slot = slot;
  draft->header.pid = pid;
  draft->header.is_nested = pid >> 32;
  draft->header.start_ns = BPF_CORE_READ(leader, start_boottime);
  return draft;
}

static __always_inline void begin(struct draft *draft, __u8 kind, struct task_struct *task) {
  struct header *header = &draft->header;
  const struct cred *cred = BPF_CORE_READ(task, cred);
  draft->size = 0;
  header->kind = kind;
  header->truncated = 0;
  header->time_ns = bpf_ktime_get_ns();
  header->uid = BPF_CORE_READ(cred, uid.val);
  header->euid = BPF_CORE_READ(cred, euid.val);
  header->mount_namespace = BPF_CORE_READ(task, nsproxy, mnt_ns, ns.inum);
  __builtin_memset(header->values, 0, sizeof(header->values));
  __builtin_memset(&header->file, 0, sizeof(header->file));
  __builtin_memset(header->section_end, 0, sizeof(header->section_end));
}

static __always_inline char *free_space(struct draft *draft) { return draft->data + (draft->size & DATA_MASK); }

static __always_inline void end_section(struct draft *draft, int section, int complete) {
  draft->header.section_end[section] = draft->size;
  draft->header.truncated |= !complete << section;
}

static __always_inline int add_user_bytes(struct draft *draft, __u64 address, __u64 length, __u64 limit) {
  int complete = length <= limit;
  barrier_var(length);
  if (length > limit) length = limit;
  if (bpf_probe_read_user(free_space(draft), length, (void *)address) != 0) return 0;
  draft->size += length;
  return complete;
}

static __always_inline int add_user_text(struct draft *draft, __u64 address) {
  long length = bpf_probe_read_user_str(free_space(draft), MAX_PATH_BYTES, (void *)address);
  if (length > 0) draft->size += length - 1;
  return length > 0;
}

static __always_inline int add_kernel_text(struct draft *draft, const char *text, __u32 limit) {
  long length = bpf_probe_read_kernel_str(free_space(draft), limit, text);
  if (length > 0) draft->size += length - 1;
  return length > 0;
}

// The agent drains on a timer, which costs far less than waking it for each record.
__noinline int submit(__u32 slot) {
  struct draft *draft = at(&drafts, slot);
  __u64 *losses = at(&dropped, 0);
  if (!draft || !losses) return 0;
  // The end of the ring is kept for what matters most, so that no flood of other records can hide a program's start.
  __u8 kind = draft->header.kind;
  __u64 eighths = 7;
  if (kind == KIND_FILE || kind == KIND_NAMED_FILE || kind == KIND_IMAGE) eighths = 6;
  if (kind == KIND_FORK || kind == KIND_EXEC || kind == KIND_EXIT) eighths = 8;
  int yields = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / 8 * eighths;
  __u64 size = sizeof(struct header) + (draft->size & DATA_MASK);
  if (yields || bpf_ringbuf_output(&ring, &draft->header, size, BPF_RB_NO_WAKEUP) != 0) __sync_fetch_and_add(losses, 1);
  return 0;
}
