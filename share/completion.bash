# Bash completion for simrun and simrun-mpi. Commands, options and keys come from simrun's own help.
# shellcheck shell=bash

_simrun_commands() {
    "$program" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

_simrun_options() {
    "$program" "$@" --help | sed -n 's/^  .\{4\}\(--[a-z-]*=\{0,1\}\).*/\1/p'
}

# Prints "section.key=" and then the key's values, if they are keywords.
_simrun_keys() {
    "$program" --help-config | awk -F ' *[|] *' '
        /^### / { section = substr($0, 6, length($0) - 6) }
        $2 ~ /^`[a-z_]+`$/ {
            gsub(/`/, "", $2)
            if ($3 == "yes or no") $3 = "yes no"
            else if (!sub(/^one of /, "", $3)) $3 = ""
            gsub(/,/, "", $3)
            print section "." $2 "=", $3
        }'
}

# _simrun_words WORD CANDIDATES
_simrun_words() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$2" -- "$1")
}

# _simrun_files WORD ENDING offers those files, and folders.
_simrun_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(
        compgen -f -X "!*$2" -- "$1"
        compgen -d -- "$1"
    )
}

_simrun() {
    # simrun-mpi would start MPI to answer, so the simrun beside it is asked.
    local program=${1%-mpi}
    program=${program/#\~\//$HOME/}
    local word=$2 before=$3 command=${COMP_WORDS[1]} named=no
    COMPREPLY=()
    # Bash splits key=value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} = = ]]; then
        word='' before=${COMP_WORDS[COMP_CWORD - 1]}=
    elif [[ $before = = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}=
    fi
    [[ $COMP_CWORD -gt 1 ]] && _simrun_commands | grep -qxF -- "$command" || command=
    [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *.ini[\ \"\']* ]] || named=yes

    case $command,$before,$word in
    *,-o,* | *,--output,* | *,--output=,*) _simrun_files "$word" '' ;;
    *,-[pd],* | *,--platform* | *,--device* | *,--task* | *,--world*) ;;
    *,--only*) _simrun_words "$word" 'sizes needs oclgrind run gradient sampler spaces precision' ;;
    *,*=,*)
        _simrun_words "$word" "$(_simrun_keys | awk -v key="$before" '$1 == key { $1 = ""; print }')"
        [[ ${#COMPREPLY[@]} -gt 0 ]] || _simrun_files "$word" ''
        ;;
    *,*,-*) _simrun_words "$word" "$(_simrun_options ${command:+"$command"})" ;;
    new,new,*) _simrun_words "$word" 'posterior world trial chain' ;;
    summary,* | report,* | merge,* | predict,predict,*) _simrun_files "$word" .h5 ;;
    ,* | check,* | predict,* | calibrate,*)
        if [[ $named = yes ]]; then
            _simrun_words "$word" "$(_simrun_keys | cut -d ' ' -f 1)"
        else
            [[ $COMP_CWORD -gt 1 ]] || _simrun_words "$word" "$(_simrun_commands)"
            _simrun_files "$word" .ini
        fi
        ;;
    esac
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -F _simrun simrun simrun-mpi
