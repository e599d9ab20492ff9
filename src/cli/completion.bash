# shellcheck shell=bash
# Completes kbench's commands, problems, flags and values, in bash or under zsh's bashcompinit.
# If kbench prints no completion, the shell completes a file name.

_kbench() {
  # shellcheck disable=SC2207  # zsh has no mapfile, and no completion has a space or a wildcard.
  COMPREPLY=($(kbench --complete "${COMP_LINE:0:$COMP_POINT}" "$2" 2>/dev/null))
}

complete -o default -F _kbench kbench
