# Libraries come from CMAKE_PREFIX_PATH alone, since this machine's are for another system.
set(CMAKE_SYSTEM_IGNORE_PREFIX_PATH / /usr /usr/local)
