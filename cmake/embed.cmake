# The script behind snugc_embed(): writes FILES, named relative to DIRECTORY, as C++ to OUTPUT.
set(entries "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH name ${DIRECTORY} ${file})
  file(READ ${file} digits HEX)
  file(SIZE ${file} bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND entries "      {\"${name}\", {\"${escaped}\", ${bytes}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

namespace snugc {
std::span<const EmbeddedFile> ${FUNCTION}() {
  static const EmbeddedFile files[] = {
${entries}  };
  return files;
}
}  // namespace snugc
")
