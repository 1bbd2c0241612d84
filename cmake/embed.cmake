# The script behind snugc_embed(): writes FILES, named relative to DIRECTORY, as C++ to OUTPUT.
set(entries "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH name ${DIRECTORY} ${file})
  file(READ ${file} text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"

namespace snugc {
std::span<const EmbeddedFile> ${FUNCTION}() {
  static const EmbeddedFile files[] = {
${entries}  };
  return files;
}
}  // namespace snugc
")
