import koffi from 'koffi';

// The process's own symbols, whichever C library Node was built against.
const library = koffi.load(null);

export const libc = {
  close: library.func('int close(int)'),
  inotifyAdd: library.func('int inotify_add_watch(int, const void *, uint32_t)'),
  inotifyInit: library.func('int inotify_init1(int)'),
  inotifyRemove: library.func('int inotify_rm_watch(int, int)'),
  getpagesize: library.func('int getpagesize()'),
  mmap: library.func('void *mmap(void *, size_t, int, int, int, long)'),
  munmap: library.func('int munmap(void *, size_t)'),
  poll: library.func('int poll(void *, unsigned long, int)'),
  syscall: library.func('long syscall(long, long, long, long, long)'),
};
