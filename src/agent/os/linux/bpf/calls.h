// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Everything but a process's start and end is seen as its system call returns. One small program picks a handler, and
// jumps to it. The handlers are programs too, so a kernel that refuses one still runs the others.
#pragma once

#include "files.h"
#include "network.h"
#include "privileged.h"

enum { TS_COMPAT = 2, X32_CALL_BIT = 0x40000000, TIF_32BIT = 1 << 22 };

// The native calls by number, then those of 32-bit x86.
ARRAY(calls, struct call, 2 * SIZE_CALL_TABLE);

struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, SIZE_HANDLERS);
  __type(key, __u32);
  __type(value, __u32);
} handlers SEC(".maps");

enum { NO_HANDLER = 0, CALL_DRAFT = 3 };

static __always_inline int is_x86(void) { return bpf_core_field_exists(((struct pt_regs___x86 *)0)->orig_ax); }

static __always_inline __u32 call_index(void *registers) {
  struct task_struct *task = current();
  __u32 number, is_compat;
  if (is_x86()) {
    number = ((struct pt_regs___x86 *)registers)->orig_ax & ~X32_CALL_BIT;
    is_compat = BPF_CORE_READ(task, thread_info.status) & TS_COMPAT;
  } else {
    number = ((struct pt_regs___arm64 *)registers)->syscallno;
    is_compat = BPF_CORE_READ(task, thread_info.flags) & TIF_32BIT;
  }
  return number < SIZE_CALL_TABLE ? number + (is_compat ? SIZE_CALL_TABLE : 0) : -1;
}

#define SET_REGISTERS(a, b, c, d, e, f) (to[0] = a, to[1] = b, to[2] = c, to[3] = d, to[4] = e, to[5] = f)

static __always_inline void read_arguments(struct draft *draft, struct call *call, void *registers, int is_compat) {
  __u64 *to = draft->registers;
  struct pt_regs___x86 *x86 = registers;
  struct pt_regs___arm64 *arm = registers;
  if (!is_x86()) SET_REGISTERS(arm->orig_x0, arm->regs[1], arm->regs[2], arm->regs[3], arm->regs[4], arm->regs[5]);
  else if (is_compat) SET_REGISTERS(x86->bx, x86->cx, x86->dx, x86->si, x86->di, x86->bp);
  else SET_REGISTERS(x86->di, x86->si, x86->dx, x86->r10, x86->r8, x86->r9);
  // What the table names where a call lacks an argument.
  to[6] = AT_FDCWD;
  to[7] = 0;
  __u64 mask = is_compat ? 0xffffffffULL : ~0ULL;
#pragma unroll
  for (int index = 0; index < 5; index++) draft->arguments[index] = to[call->register_of[index] & 7] & mask;
}

// The flags end up in the first argument.
static __always_inline __u32 handler_of_open(struct draft *draft) {
  __u64 *flags = draft->arguments;
  struct file *file = file_of(draft->result);
  __u32 mode = BPF_CORE_READ(file, f_mode);
  __u32 type = type_of(file);
  draft->file = (__u64)file;
  if (!(mode & (FMODE_READ | FMODE_WRITE))) return NO_HANDLER;
  if (type == S_IFBLK) return HANDLER_ON_KERNEL;
  if (type != S_IFREG) return NO_HANDLER;
  if (is_process_memory(file)) return HANDLER_ON_ACCESS;
  if (draft->call.treatment == CALL_OPEN_HOW) bpf_probe_read_user(flags, sizeof(*flags), (void *)*flags);
  if (draft->call.detail) *flags = O_TRUNC;
  return mode & (FMODE_CREATED | FMODE_WRITE) || *flags & O_TRUNC ? HANDLER_ON_FILE : NO_HANDLER;
}

// arguments: the descriptor, the length, the protection and the flags.
static __always_inline int maps_for_writing(struct draft *draft) {
  return draft->arguments[2] & PROT_WRITE && draft->arguments[3] & MAP_SHARED;
}

static __always_inline __u32 handler_of(struct draft *draft) {
  __u64 *arguments = draft->arguments;
  __u8 treatment = draft->call.treatment;
  if (treatment >= CALL_WRITE && treatment <= CALL_READ_MESSAGES) {
    if (draft->result == 0) return NO_HANDLER;
    draft->file = (__u64)file_of(arguments[0]);
    __u32 type = type_of((void *)draft->file);
    if (type == S_IFSOCK) return HANDLER_ON_SOCKET;
    return type == S_IFREG && treatment < CALL_READ ? HANDLER_ON_FILE : NO_HANDLER;
  }
  if (treatment == CALL_CONNECT) return HANDLER_ON_SOCKET;
  if (treatment == CALL_MODULE) return HANDLER_ON_KERNEL;
  if (draft->result == -EINPROGRESS) return NO_HANDLER;
  switch (treatment) {
    case CALL_OPEN:
    case CALL_OPEN_HOW:
      return handler_of_open(draft);
    case CALL_CHANGE_FD:
    case CALL_CHANGE_NAME:
      return HANDLER_ON_FILE;
    case CALL_MAP:
      if (arguments[3] & MAP_ANONYMOUS) return NO_HANDLER;
      draft->file = (__u64)file_of(arguments[0]);
      if (arguments[2] & PROT_EXEC) return HANDLER_ON_LIBRARY;
      return maps_for_writing(draft) ? HANDLER_ON_FILE : NO_HANDLER;
    case CALL_ACCEPT:
    case CALL_LISTEN:
    case CALL_BIND:
      return HANDLER_ON_SOCKET;
    case CALL_PTRACE:
    case CALL_PROCESS_VM:
      return HANDLER_ON_ACCESS;
  }
  return HANDLER_ON_KERNEL;
}

// It calls no function, because arm64 before Linux 6.0 allows no jump from a program that does.
SEC("tp_btf/sys_exit")
int on_call(__u64 *context) {
  void *registers = (void *)context[0];
  long result = context[1];
  __u32 index = call_index(registers);
  struct call *call = at(&calls, index);
  if (!call || !call->treatment) return 0;
  int has_failed = result < 0 && result >= -MAX_ERRNO && result != -EINPROGRESS;
  if (has_failed && call->treatment != CALL_CONNECT && call->treatment != CALL_MODULE) return 0;
  struct settings *given = at(&settings, 0);
  struct draft *draft = draft_for(CALL_DRAFT, current());
  if (!draft || !given || draft->header.pid == given->own_pid) return 0;
  read_arguments(draft, call, registers, index >= SIZE_CALL_TABLE);
  draft->call = *call;
  draft->result = result;
  __u32 handler = handler_of(draft);
  if (handler != NO_HANDLER) bpf_tail_call(context, &handlers, handler);
  return 0;
}

// A handler goes on with the draft that on_call has begun on this CPU.
#define HANDLER(name)                                       \
  static __always_inline int name##_with(struct draft *);   \
  SEC("tp_btf/sys_exit")                                    \
  int name(__u64 *context) {                                \
    struct draft *draft = at(&drafts, slot_of(CALL_DRAFT)); \
    if (draft) name##_with(draft);                          \
    return 0;                                               \
  }                                                         \
  static __always_inline int name##_with(struct draft *draft)

HANDLER(on_file) {
  __u64 *arguments = draft->arguments;
  switch (draft->call.treatment) {
    case CALL_OPEN:
    case CALL_OPEN_HOW:
      return on_open(draft);
    case CALL_CHANGE_FD:
      return on_file_changed(draft->slot, (__u64)file_of(arguments[0]), draft->call.detail, arguments[1]);
    case CALL_CHANGE_NAME:
      return on_name_changed(draft);
  }
  return on_file_changed(draft->slot, draft->file, CHANGE_WRITE, 0);
}

HANDLER(on_library) {
  if (maps_for_writing(draft)) on_file_changed(draft->slot, draft->file, CHANGE_WRITE, 0);
  return on_image(draft);
}

HANDLER(on_socket) {
  switch (draft->call.treatment) {
    case CALL_CONNECT:
      return on_connect(draft);
    case CALL_ACCEPT:
      return read_socket(draft->slot, (__u64)file_of(draft->result)) && report_connection(draft->slot, INBOUND, 0);
    case CALL_LISTEN:
      return on_listen(draft, IPPROTO_TCP);
    case CALL_BIND:
      return on_listen(draft, IPPROTO_UDP);
  }
  return on_data(draft);
}

HANDLER(on_access) {
  switch (draft->call.treatment) {
    case CALL_PTRACE:
      return on_ptrace(draft);
    case CALL_PROCESS_VM:
      return on_reach(draft, draft->call.detail, draft->arguments[0]);
  }
  return on_raw_open(draft, KIND_MEMORY_FILE);
}

HANDLER(on_kernel) {
  switch (draft->call.treatment) {
    case CALL_MEMFD:
      return on_memfd(draft);
    case CALL_BPF:
      return on_bpf(draft);
    case CALL_IO_URING:
      return on_io_uring(draft);
    case CALL_MODULE:
      return on_module(draft);
  }
  return on_raw_open(draft, KIND_RAW_DEVICE);
}
