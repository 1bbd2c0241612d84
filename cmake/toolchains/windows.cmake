# Debian's MinGW.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# GNU ld takes minutes over this program, and lld a second.
add_link_options(-B/usr/lib/llvm-22/bin -fuse-ld=lld)
include(${CMAKE_CURRENT_LIST_DIR}/own_libraries.cmake)
