/* The system calls of Linux on each machine. RISC-V and Xtensa have no C library for it. */
#ifndef PROCESS_H
#define PROCESS_H

#ifdef __xtensa__
enum { SYS_OPENAT = 288, SYS_READ = 12, SYS_WRITE = 13, SYS_EXIT = 118, SYS_MPROTECT = 82 };
#elif defined __s390x__
enum { SYS_OPENAT = 288, SYS_READ = 3, SYS_WRITE = 4, SYS_EXIT = 1 };
#else
enum { SYS_OPENAT = 56, SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 93, SYS_MPROTECT = 226 };
#endif

long system_call(long number, long first, long second, long third, long fourth);

#endif
