// Numbers that the BPF program and the agent share. The build passes them to the compiler, as KIND_FORK and so on.

function numbered<const Name extends string>(...names: Name[]): Record<Name, number> {
  return Object.fromEntries(names.map((name, index) => [name, index + 1])) as Record<Name, number>;
}

/** What a record reports. */
export const KIND = numbered(
  'fork',
  'exec',
  'exit',
  'file',
  'named_file',
  'image',
  'connect',
  'listen',
  'dns',
  'process_access',
  'memory_file',
  'raw_device',
  'memfd',
  'bpf',
  'io_uring',
  'module',
);

/** How the sensor treats a system call. It relies on the order from `write` to `read_messages`. */
export const CALL = numbered(
  'open',
  'open_how',
  'change_fd',
  'change_name',
  'map',
  'write',
  'write_message',
  'write_messages',
  'read',
  'read_message',
  'read_messages',
  'connect',
  'accept',
  'listen',
  'bind',
  'ptrace',
  'process_vm',
  'memfd',
  'bpf',
  'io_uring',
  'module',
);

/** What happened to a file. */
export const CHANGE = numbered('create', 'write', 'truncate', 'chmod', 'chown', 'delete', 'rename', 'link', 'symlink');

/** What one process did to another. */
export const REACH = numbered('ptrace_attach', 'ptrace_write', 'process_vm_readv', 'process_vm_writev');

/** The first byte of a key in the map of exclusions. */
export const EXCLUDE = numbered('path', 'program');

/** The programs that `on_call` jumps to, and their places in the map of handlers. */
export const HANDLER = numbered('on_file', 'on_library', 'on_socket', 'on_access', 'on_kernel');

export const SIZE = {
  handlers: Object.keys(HANDLER).length + 1,
  drafts_per_cpu: 4,
  call_table: 512,
  exclusion: 252,
  exclusions: 512,
};

export const SHARED_WITH_C = { KIND, CALL, CHANGE, REACH, EXCLUDE, HANDLER, SIZE };
