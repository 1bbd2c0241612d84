#define NOMINMAX 1
#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <random>
#include <system_error>

#include "base/os.h"
#include "base/os_mappings.h"
#include "base/text.h"

namespace snugc::os {
namespace {

namespace fs = std::filesystem;

// In the C library's words where it has some, so that messages are the same on every system.
[[noreturn]] void fail_call() {
  const auto cause = std::system_category().default_error_condition(static_cast<int>(GetLastError()));
  throw std::system_error(cause.value(), cause.category());
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): it was one
HANDLE as_handle(intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

// Others may still write, rename and remove it. It may be a directory.
HANDLE open_shared(const fs::path& path, DWORD access, DWORD flags = 0) {
  return CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                     OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr);
}

uint64_t joined(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }

std::optional<FileStatus> status_from(HANDLE file) {
  if (GetFileType(file) != FILE_TYPE_DISK) return FileStatus{.has_name = true};
  BY_HANDLE_FILE_INFORMATION identity{};
  FILE_STANDARD_INFO state{};
  if (!GetFileInformationByHandle(file, &identity) ||
      !GetFileInformationByHandleEx(file, FileStandardInfo, &state, sizeof state))
    return std::nullopt;
  constexpr int64_t ticks_to_1970 = 116'444'736'000'000'000;  // of 100 ns, from 1601
  const uint64_t ticks =
      joined(identity.ftLastWriteTime.dwHighDateTime, identity.ftLastWriteTime.dwLowDateTime);
  return FileStatus{state.Directory ? fs::file_type::directory : fs::file_type::regular,
                    joined(identity.nFileIndexHigh, identity.nFileIndexLow), state.EndOfFile.QuadPart,
                    static_cast<int64_t>((ticks - ticks_to_1970) * 100),
                    !state.DeletePending && state.NumberOfLinks > 0};
}

HANDLE handle_of(std::FILE* stream) { return as_handle(_get_osfhandle(_fileno(stream))); }

std::atomic<bool> is_held = false;

// It runs in a thread of its own. When a window closes, the process ends as soon as this returns.
BOOL WINAPI note_interrupt(DWORD event) {
  is_held = true;
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

std::optional<FileStatus> status_of(const fs::path& path) {
  const HANDLE file = open_shared(path, FILE_READ_ATTRIBUTES);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  const std::optional<FileStatus> status = status_from(file);
  CloseHandle(file);
  return status;
}

// MinGW's std::filesystem sees no links. A junction counts as one, and a file that OneDrive keeps does not.
bool is_link(const fs::path& path) {
  const HANDLE file = open_shared(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
  if (file == INVALID_HANDLE_VALUE) return false;
  FILE_ATTRIBUTE_TAG_INFO info{};
  GetFileInformationByHandleEx(file, FileAttributeTagInfo, &info, sizeof info);
  CloseHandle(file);
  return (info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
         IsReparseTagNameSurrogate(info.ReparseTag);
}

// It names the volume as the kernel does, since not every volume can tell its drive letter.
std::optional<fs::path> real_path(const fs::path& path) {
  const HANDLE file = open_shared(path, FILE_READ_ATTRIBUTES);
  if (file == INVALID_HANDLE_VALUE) {
    const DWORD cause = GetLastError();
    if ((cause != ERROR_FILE_NOT_FOUND && cause != ERROR_PATH_NOT_FOUND) || !path.has_relative_path())
      return std::nullopt;
    const std::optional<fs::path> parent = real_path(path.parent_path());
    return parent ? std::optional(*parent / path.filename()) : std::nullopt;
  }
  std::wstring name(GetFinalPathNameByHandleW(file, nullptr, 0, VOLUME_NAME_NT), L'\0');
  const DWORD length = GetFinalPathNameByHandleW(file, name.data(), name.size(), VOLUME_NAME_NT);
  CloseHandle(file);
  if (length == 0 || length >= name.size()) return std::nullopt;
  // A volume's root ends with a separator.
  name.resize(name[length - 1] == L'\\' ? length - 1 : length);
  return name;
}

File::File(const fs::path& path) : handle_(reinterpret_cast<intptr_t>(open_shared(path, GENERIC_READ))) {
  if (as_handle(handle_) == INVALID_HANDLE_VALUE) fail_call();
}

File::~File() {
  CloseHandle(as_handle(handle_));
  if (lock_ == 0) return;
  ReleaseMutex(as_handle(lock_));
  CloseHandle(as_handle(lock_));
}

FileStatus File::status() const {
  const std::optional<FileStatus> status = status_from(as_handle(handle_));
  if (!status) fail_call();
  return *status;
}

bool File::read_at(int64_t position_bytes, std::span<uint8_t> out) const {
  while (!out.empty()) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(position_bytes);
    place.OffsetHigh = static_cast<DWORD>(position_bytes >> 32);
    DWORD count = 0;
    if (!ReadFile(as_handle(handle_), out.data(), std::min<size_t>(out.size(), 1 << 30), &count, &place) &&
        GetLastError() != ERROR_HANDLE_EOF)
      fail_call();
    if (count == 0) return false;
    out = out.subspan(count);
    position_bytes += count;
  }
  return true;
}

// Windows lets nobody shorten a file that is mapped.
void* File::map(size_t bytes) const {
  const HANDLE mapping = CreateFileMappingW(as_handle(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (mapping == nullptr) fail_call();
  void* start = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, bytes);
  const DWORD cause = GetLastError();
  CloseHandle(mapping);
  SetLastError(cause);
  if (start == nullptr) fail_call();
  const std::scoped_lock guard(live_mappings().mutex);
  live_mappings().sizes[start] = bytes;
  return start;
}

// A directory has no lock of its own here, so a mutex is named after it.
void File::lock() const {
  BY_HANDLE_FILE_INFORMATION identity{};
  if (!GetFileInformationByHandle(as_handle(handle_), &identity)) return;
  const std::string name = fmt::format("Global\\snugc-{}-{}", identity.dwVolumeSerialNumber,
                                       joined(identity.nFileIndexHigh, identity.nFileIndexLow));
  lock_ = reinterpret_cast<intptr_t>(CreateMutexA(nullptr, FALSE, name.c_str()));
  if (lock_ != 0) WaitForSingleObject(as_handle(lock_), INFINITE);
}

void unmap(void* start) {
  const std::scoped_lock lock(live_mappings().mutex);
  live_mappings().sizes.erase(start);
  UnmapViewOfFile(start);
}

// Unlocking pages that are not locked takes them out of the working set.
void release_mapped_pages() {
  const std::scoped_lock lock(live_mappings().mutex);
  for (const auto& [first, size] : live_mappings().sizes) VirtualUnlock(first, size);
}

fs::path make_unique_directory(const fs::path& parent, const std::string& stem) {
  for (std::random_device random;;) {
    fs::path path = parent / fmt::format("{}{:08x}", stem, random());
    if (CreateDirectoryW(path.c_str(), nullptr)) return path;
    if (GetLastError() != ERROR_ALREADY_EXISTS) fail_call();
  }
}

void prepare_standard_streams() {
  for (std::FILE* stream : {stdout, stderr}) {
    _setmode(_fileno(stream), _O_BINARY);
    if (DWORD mode = 0; GetConsoleMode(handle_of(stream), &mode))
      SetConsoleMode(handle_of(stream), mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  // The console is the shell's too.
  static const UINT earlier_code_page = GetConsoleOutputCP();
  if (!SetConsoleOutputCP(CP_UTF8)) return;
  std::atexit([] {
    std::fflush(nullptr);
    SetConsoleOutputCP(earlier_code_page);
  });
}

bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::optional<size_t> terminal_columns(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(handle_of(stream), &screen)) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void hold_interrupts() { SetConsoleCtrlHandler(note_interrupt, TRUE); }

bool is_interrupt_held() { return is_held; }

void release_interrupts() {
  // The handlers' list may be locked until a handler returns.
  if (!is_held) SetConsoleCtrlHandler(note_interrupt, FALSE);
  if (is_held) ExitProcess(STATUS_CONTROL_C_EXIT);
}

int64_t process_id() { return GetCurrentProcessId(); }

}  // namespace snugc::os
