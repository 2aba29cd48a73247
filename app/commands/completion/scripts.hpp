// The scripts that join each shell to `mcpkeep completion SHELL -- WORD...`. They know no command
// and no option. The answer is the line "files", or the line "words" and then one for each.
#pragma once

#include <string_view>

namespace mcpkeep::app {

inline constexpr std::string_view bash_script = R"sh(# Completion of mcpkeep for bash.
_mcpkeep() {
  local -a answer
  mapfile -t answer < <("${1/#\~\//$HOME/}" completion bash -- "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  COMPREPLY=("${answer[@]:1}")
  if [[ ${answer[0]-} == files ]]; then
    compopt -o default
  elif [[ ${COMPREPLY[0]-} == *= ]]; then
    compopt -o nospace
  fi
}
complete -F _mcpkeep mcpkeep
)sh";

inline constexpr std::string_view zsh_script = R"sh(#compdef mcpkeep
_mcpkeep() {
  local -a answer keys
  local program=${(Q)words[1]}
  answer=(${(f)"$(${program/#\~\//$HOME/} completion zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null </dev/null)"})
  if [[ $answer[1] == files ]]; then
    compset -P 1 '*='
    compset -P 1 '@'
    _files
    return
  fi
  shift answer 2>/dev/null
  keys=(${(M)answer:#*=})
  answer=(${answer:#*=})
  _describe mcpkeep answer -- keys -S ''
}
if [[ $funcstack[1] == _mcpkeep ]]; then _mcpkeep "$@"; else compdef _mcpkeep mcpkeep; fi
)sh";

inline constexpr std::string_view fish_script = R"sh(# Completion of mcpkeep for fish.
function __mcpkeep_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    command -q $program; or return
    set -l answer ($program completion fish -- $words[2..] "$current" 2>/dev/null)
    if test "$answer[1]" = files
        set -l head (string match -r -- '^[^=]*=@?' "$current")
        printf '%s\n' "$head"(__fish_complete_path (string replace -r -- '^[^=]*=@?' '' "$current"))
    else
        printf '%s\n' $answer[2..]
    end
end
complete -c mcpkeep -f -a '(__mcpkeep_complete)'
)sh";

}  // namespace mcpkeep::app
