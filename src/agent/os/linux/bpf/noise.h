// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What is not worth a record: excluded paths and programs, and repeats.
#pragma once

#include "path.h"

struct {
  __uint(type, BPF_MAP_TYPE_LPM_TRIE);
  __uint(max_entries, SIZE_EXCLUSIONS);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, struct exclusion);
  __type(value, __u8);
} exclusions SEC(".maps");

enum { SEEN_CREATED = 100, SEEN_FLOW };

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 16384);
  __type(key, struct sighting);
  __type(value, __u64);
} sightings SEC(".maps");

// Whether the path that was resolved last starts with an exclusion. One that ends in NUL must match whole.
static __always_inline int is_excluded(struct draft *draft, char list) {
  draft->probe.bits = 8 * SIZE_EXCLUSION;
  draft->probe.text[0] = list;
  bpf_probe_read_kernel(draft->probe.text + 1, SIZE_EXCLUSION - 1, draft->path + (draft->path_start & PATH_MASK));
  return bpf_map_lookup_elem(&exclusions, &draft->probe) != 0;
}

// Starts a record of what the current process did, unless that kind is off or the program is excluded.
__noinline int begin_activity(__u32 slot, __u32 kind) {
  struct draft *draft = at(&drafts, slot);
  struct settings *given = at(&settings, 0);
  if (!draft || !given || !(given->enabled_kinds >> (kind & 31) & 1)) return 0;
  struct task_struct *task = current();
  if (given->excludes_programs) {
    struct file *program = BPF_CORE_READ(task, mm, exe_file);
    if (resolve_path(slot, ADDRESS_OF(program, f_path)) && is_excluded(draft, EXCLUDE_PROGRAM)) return 0;
  }
  begin(draft, kind, task);
  return 1;
}

static __always_inline struct sighting *by_process(struct draft *draft, __u64 what, __u64 a, __u64 b, __u64 c) {
  draft->sighting = (struct sighting){what, draft->header.start_ns + draft->header.pid, {a, b, c}};
  return &draft->sighting;
}

static __always_inline int was_seen(struct sighting *key, __u64 window_ns) {
  __u64 *last = bpf_map_lookup_elem(&sightings, key);
  return last && bpf_ktime_get_ns() - *last < window_ns;
}

static __always_inline void note(struct sighting *key) {
  __u64 now = bpf_ktime_get_ns();
  bpf_map_update_elem(&sightings, key, &now, BPF_ANY);
}

static __always_inline __u64 merge_window(void) {
  struct settings *given = at(&settings, 0);
  return given ? given->merge_window_ns : 0;
}

// The first of a run is reported, and the next one after the window.
static __always_inline int is_repeat(struct sighting *key, __u64 window_ns) {
  if (was_seen(key, window_ns)) return 1;
  note(key);
  return 0;
}
