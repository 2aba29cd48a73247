# Writes the files of FOLDER into the source file OUTPUT, for src/front/admin/web_files.hpp.
#   cmake -DFOLDER=… -DOUTPUT=… -P WebFiles.cmake
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/[a-z]*)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND rows "    {\"${name}\", R\"web_file(${text})web_file\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"front/admin/web_files.hpp\"

using namespace std::string_view_literals;

std::span<const mcpkeep::front::WebFile> mcpkeep::front::web_files() {
  static constexpr WebFile files[] = {
${rows}  };
  return files;
}
")
