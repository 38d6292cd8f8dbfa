// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

#include "noise.h"

#define DNS_PORT 53
#define MAX_DNS_BYTES 4096
#define MAX_MESSAGES 16
// A UDP conversation is over after this much silence.
#define FLOW_NS 120000000000ULL

enum direction { OUTBOUND, INBOUND };

// Fills draft->ends. Returns 0 for anything but a TCP or UDP socket.
__noinline int read_socket(__u32 slot, __u64 kernel_file) {
  struct draft *draft = at(&drafts, slot);
  struct file *file = (void *)kernel_file;
  if (!draft || type_of(file) != S_IFSOCK) return 0;
  struct socket *socket = BPF_CORE_READ(file, private_data);
  struct sock *sock = BPF_CORE_READ(socket, sk);
  __u16 family = BPF_CORE_READ(sock, __sk_common.skc_family);
  if (family != AF_INET && family != AF_INET6) return 0;
  int is_stream = BPF_CORE_READ(sock, sk_type) == SOCK_STREAM;
  if (!is_stream && BPF_CORE_READ(sock, sk_protocol) != IPPROTO_UDP) return 0;

  struct ends *ends = &draft->ends;
  *ends = (struct ends){
      .protocol = is_stream ? IPPROTO_TCP : IPPROTO_UDP,
      .local_family = family,
      .remote_family = family,
      .local_port = BPF_CORE_READ(sock, __sk_common.skc_num),
      .remote_port = __builtin_bswap16(BPF_CORE_READ(sock, __sk_common.skc_dport)),
  };
  if (family == AF_INET) {
    ends->local[0] = BPF_CORE_READ(sock, __sk_common.skc_rcv_saddr);
    ends->remote[0] = BPF_CORE_READ(sock, __sk_common.skc_daddr);
  } else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
    bpf_core_read(ends->local, sizeof(ends->local), &sock->__sk_common.skc_v6_rcv_saddr);
    bpf_core_read(ends->remote, sizeof(ends->remote), &sock->__sk_common.skc_v6_daddr);
  }
  draft->socket_inode = BPF_CORE_READ(file, f_inode, i_ino);
  return 1;
}

// A socket that is not connected, or failed to connect, has its peer only in the call's arguments.
__noinline int read_peer(__u32 slot, __u64 pointer) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  struct user_address *address = &draft->address;
  *address = (struct user_address){};
  if (!pointer || bpf_probe_read_user(address, 8, (void *)pointer) != 0) return 0;
  if (address->family == AF_INET6) bpf_probe_read_user(address->v6, sizeof(address->v6), (void *)pointer + 8);
  else if (address->family == AF_INET) address->v6[0] = address->v4;
  else return 0;
  draft->ends.remote_family = address->family;
  draft->ends.remote_port = __builtin_bswap16(address->port);
  draft->ends.remote[0] = address->v6[0];
  draft->ends.remote[1] = address->v6[1];
  return 1;
}

// values: the direction and the call's result. The first section is the ends.
static __always_inline int begin_socket(struct draft *draft, __u32 kind, __u64 direction, long result) {
  if (!begin_activity(draft->slot, kind)) return 0;
  __builtin_memcpy(draft->data, &draft->ends, sizeof(draft->ends));
  draft->size = sizeof(draft->ends);
  end_section(draft, 0, 1);
  draft->header.values[0] = direction;
  draft->header.values[1] = result;
  return 1;
}

__noinline int report_connection(__u32 slot, __u64 direction, long result) {
  struct draft *draft = at(&drafts, slot);
  if (!draft || !draft->ends.remote_port) return 0;
  struct ends *ends = &draft->ends;
  __u64 service = direction == INBOUND ? ends->local_port : ends->remote_port;
  __u64 sort = service | ends->protocol << 16 | direction << 24 | (__u64)result << 32;
  if (is_repeat(by_process(draft, KIND_CONNECT, ends->remote[0], ends->remote[1], sort), merge_window())) return 0;
  return begin_socket(draft, KIND_CONNECT, direction, result) && submit(slot);
}

// One message sent or received. `buffer` is the data, or with a `vector_count` the vectors that hold it.
__noinline int on_transfer(__u32 slot, __u64 direction, __u64 buffer, __u64 vector_count, __u64 length) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  struct ends *ends = &draft->ends;
  // UDP has no connections: whoever speaks first to a peer has opened the conversation.
  if (ends->protocol == IPPROTO_UDP) {
    struct sighting *flow = by_process(draft, SEEN_FLOW, ends->remote[0], ends->remote[1], ends->remote_port);
    flow->process = draft->socket_inode;
    if (!was_seen(flow, FLOW_NS / 8)) {
      int is_new = !was_seen(flow, FLOW_NS);
      note(flow);
      if (is_new) report_connection(slot, direction, 0);
    }
  }
  if (ends->remote_port != DNS_PORT || !begin_socket(draft, KIND_DNS, direction, 0)) return 0;

  // Over TCP, resolvers send the length and the message as two vectors.
  struct user_vector *vectors = draft->vectors;
  vectors[0] = (struct user_vector){buffer, length};
  vectors[1] = (struct user_vector){};
  if (vector_count > 0) bpf_probe_read_user(&vectors[0], sizeof(vectors[0]), (void *)buffer);
  if (vector_count > 1) bpf_probe_read_user(&vectors[1], sizeof(vectors[1]), (void *)buffer + sizeof(vectors[0]));
  __u64 first = vectors[0].length < length ? vectors[0].length : length;
  add_user_bytes(draft, vectors[0].base, first, MAX_DNS_BYTES);
  add_user_bytes(draft, vectors[1].base, vectors[1].length < length - first ? vectors[1].length : length - first, MAX_DNS_BYTES);
  end_section(draft, 1, 1);
  return submit(slot);
}

// With an address, a send on a TCP socket connects it (Fast Open).
static __always_inline void aim(struct draft *draft, __u64 direction, __u64 peer, long result) {
  if (!peer) return;
  if (draft->ends.protocol == IPPROTO_UDP) read_peer(draft->slot, peer);
  else if (direction == OUTBOUND) report_connection(draft->slot, OUTBOUND, result < 0 ? result : 0);
}

// `length` is that of a single message. With several, each has its own.
__noinline int on_messages(__u32 slot, __u64 direction, __u64 messages, long count, long length) {
  struct draft *draft = at(&drafts, slot);
  if (!draft) return 0;
  for (int index = 0; index < MAX_MESSAGES && index < count; index++) {
    struct user_message *message = &draft->message;
    void *address = (void *)messages + index * sizeof(*message);
    bpf_probe_read_user(message, 4 * sizeof(__u64), address);
    if (length) message->length = length;
    else bpf_probe_read_user(&message->length, sizeof(message->length), address + __builtin_offsetof(struct user_message, length));
    aim(draft, direction, message->name, length);
    if (length >= 0) on_transfer(slot, direction, message->vectors, message->vector_count, message->length);
  }
  return 0;
}

static __always_inline int on_connect(struct draft *draft) {
  long result = draft->result;
  // Connecting a UDP socket sends nothing, and a repeated call only asks how the first one went.
  if (result == -EISCONN || result == -EALREADY || !read_socket(draft->slot, (__u64)file_of(draft->arguments[0]))) return 0;
  if (draft->ends.protocol != IPPROTO_TCP) return 0;
  if (result != 0 && result != -EINPROGRESS) read_peer(draft->slot, draft->arguments[1]);
  return report_connection(draft->slot, OUTBOUND, result);
}

static __always_inline int on_listen(struct draft *draft, __u8 protocol) {
  if (!read_socket(draft->slot, (__u64)file_of(draft->arguments[0])) || draft->ends.protocol != protocol) return 0;
  // A UDP client binds too, but leaves the port to the kernel.
  if (protocol == IPPROTO_UDP && !(read_peer(draft->slot, draft->arguments[1]) && draft->ends.remote_port)) return 0;
  return begin_socket(draft, KIND_LISTEN, INBOUND, 0) && submit(draft->slot);
}

// arguments: the descriptor, the data, how many vectors, and the peer's address.
static __always_inline int on_data(struct draft *draft) {
  __u64 *arguments = draft->arguments;
  __u8 treatment = draft->call.treatment;
  __u64 direction = treatment >= CALL_READ ? INBOUND : OUTBOUND;
  long result = draft->result;
  if (!read_socket(draft->slot, draft->file)) return 0;
  if (treatment == CALL_WRITE_MESSAGE || treatment == CALL_READ_MESSAGE) {
    return on_messages(draft->slot, direction, arguments[1], 1, result);
  }
  if (treatment == CALL_WRITE_MESSAGES || treatment == CALL_READ_MESSAGES) {
    return on_messages(draft->slot, direction, arguments[1], result, 0);
  }
  aim(draft, direction, arguments[3], result);
  return result > 0 && on_transfer(draft->slot, direction, arguments[1], arguments[2], result);
}
