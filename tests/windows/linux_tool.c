/* Under Wine, a copy of this named NAME.exe runs Linux's NAME, since no package has those tools for Windows.
 * So snugc.exe finds, starts and reads real Windows processes. For gcc.exe it runs MinGW's compiler. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { most_words = 1024, failed = 127 };

typedef char* unix_name_function(const wchar_t*);
typedef int spawn_function(char* const*, int waits);
typedef int install_function(uint64_t, const void*, int, char**);

static void* exported(HMODULE module, const char* name) { return (void*)GetProcAddress(module, name); }

static char* unix_name(const wchar_t* path) {
  return ((unix_name_function*)exported(GetModuleHandleW(L"kernel32"), "wine_get_unix_file_name"))(path);
}

static char* in_utf8(const wchar_t* word) {
  const int bytes = WideCharToMultiByte(CP_UTF8, 0, word, -1, NULL, 0, NULL, NULL);
  char* text = malloc(bytes);
  WideCharToMultiByte(CP_UTF8, 0, word, -1, text, bytes, NULL, NULL);
  return text;
}

/* Linux's QEMU cannot load a DLL, and gets the Linux build's plugin. The DLL is installed here first, as QEMU
 * would, and must call these. */
static int registered;
__declspec(dllexport) void qemu_plugin_register_vcpu_tb_trans_cb(void) { ++registered; }
__declspec(dllexport) void qemu_plugin_register_atexit_cb(void) { ++registered; }

static char* linux_plugin(const wchar_t* path) {
  const HMODULE plugin = LoadLibraryW(path);
  const int* version = exported(plugin, "qemu_plugin_version");
  install_function* install = exported(plugin, "qemu_plugin_install");
  if (plugin && version && *version == 1 && install && install(0, NULL, 0, NULL) == 0 && registered == 2)
    return getenv("SNUGC_LINUX_PLUGIN");
  fputs("the DLL could not be installed\n", stderr);
  exit(failed);
}

int wmain(int count, wchar_t** words) {
  wchar_t self[MAX_PATH], folder[MAX_PATH], log[MAX_PATH];
  if (count > most_words || !GetModuleFileNameW(NULL, self, MAX_PATH) || !GetTempPathW(MAX_PATH, folder) ||
      !GetTempFileNameW(folder, L"log", 0, log))
    return failed;
  *wcsrchr(self, L'.') = 0;
  const char* name = in_utf8(wcsrchr(self, L'\\') + 1);

  /* Wine's pipes are not Linux's, so the output passes through a file. */
  const char* command[most_words + 8] = {"/bin/sh",
                                         "-c",
                                         "cd \"$1\" && shift && exec \"$@\" >\"$0\" 2>&1",
                                         unix_name(log),
                                         unix_name(L"."),
                                         strcmp(name, "gcc") == 0 ? "x86_64-w64-mingw32-gcc-posix" : name};
  for (int i = 1; i < count; ++i) {
    command[5 + i] = wcscmp(words[i - 1], L"-plugin") == 0 ? linux_plugin(words[i])
                     : wcsstr(words[i], L":\\")            ? unix_name(words[i])
                                                           : in_utf8(words[i]);
  }
  const int status =
      ((spawn_function*)exported(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp"))((char**)command, 1);

  FILE* output = _wfopen(log, L"rb");
  if (!output) return failed;
  for (int c; (c = getc(output)) != EOF;) putchar(c); /* with Windows's line ends */
  fclose(output);
  _wremove(log);
  return status;
}
