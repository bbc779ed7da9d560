# Writes the manual page `page` from the help of `program`, so that the two cannot differ.

function(help_of result)
  execute_process(COMMAND "${program}" ${ARGN} OUTPUT_VARIABLE text OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Options become tagged paragraphs, and all else keeps its lines.
function(append_section title text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REGEX REPLACE "\n  (-.), +" "\n  \\1," text "${text}")
  string(REGEX REPLACE "(\n +-[^ \n]+( [^ \n]+)?) ?\n  +([^ -])" "\\1  \\3" text "${text}")
  string(REPEAT " " 20 hanging_indent)
  string(REGEX REPLACE "\n${hanging_indent} *" " " text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX REPLACE "\n +([^ \n]+( [^ \n]+)*)  +([^\n]+)" "\n.TP\n.B \\1\n\\\\&\\3" text "${text}")
  string(REGEX REPLACE "\n([A-Za-z]+:)" "\n.PP\n\\1" text "${text}")
  string(REGEX REPLACE "\n  +" "\n.br\n\\\\&" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
  string(REPLACE ".PP\n.PP\n" ".PP\n" text "${text}")
  file(APPEND "${page}" ".SH ${title}\n${text}\n")
endfunction()

help_of(version --version)
help_of(overview --help)
file(WRITE "${page}" ".TH OOMBENCH 1 \"\" \"${version}\"\n.ad l\n.SH NAME\n"
                     "oombench \\- find the batch size that survives a long training run on a GPU\n")
append_section(DESCRIPTION "${overview}")
string(REGEX MATCHALL "\n  [a-z]+  " commands "${overview}")
foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  help_of(text ${command} --help)
  string(TOUPPER "oombench ${command}" title)
  append_section("${title}" "${text}")
endforeach()
file(APPEND "${page}" [[
.SH ENVIRONMENT
.TP
.B OOMBENCH_LIBS_FROM
The default of \-\-libs\-from.
.TP
.B OOMBENCH_WORKER
The worker to run, in place of those beside oombench.
.SH FILES
.TP
.B ~/.cache/oombench
cuDNN's answers about workspace. It may be deleted at any time.
.TP
.B PREFIX/share/oombench
The full manual in docs, and the scripts for validation, nightly runs and Slurm.
]])
