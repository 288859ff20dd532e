# Every option in the help is in the manual page and is completed; a wrong command line gets a message.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# shellcheck source=/dev/null
source "$here/../../tools/weft/completion.bash"

completions() {
    COMP_WORDS=(weft "$@")
    COMP_CWORD=$#
    _weft weft
    printf '%s\n' "${COMPREPLY[@]}" | sort
}

MANWIDTH=200 LC_ALL=C man --warnings --local-file "$here/../../tools/weft/weft.1" >manual.txt 2>error.txt
[[ ! -s error.txt ]] || fail "the manual page has faults: $(cat error.txt)"
weft --help >overview.txt
for command in plan fifos why report top explore run jobs settings ways algorithms; do
    expect_text overview.txt "  $command "
    expect_text manual.txt "weft $command"
    [[ $(completions "${command%?}") == "$command" ]] || fail "$command is not completed"
    weft "$command" --help >help.txt
    expect_text help.txt "Usage: weft $command" Example
    mapfile -t options < <({ grep -oE -- '--[a-z][a-z-]+' help.txt && echo --help; } | sort -u)
    expect_text manual.txt "${options[@]}"
    [[ $(completions "$command" --) == "$(printf '%s\n' "${options[@]}")" ]] || fail "options of $command"
done
touch node.xml
[[ $(completions plan --topology no) == node.xml ]] || fail "files are not completed"
[[ $(completions plan --topology '=' no) == node.xml ]] || fail "files are not completed after ="
[[ $(weft --version) =~ ^weft\ [0-9]+\.[0-9]+ ]] || fail "--version"

expect_refusal 2 'Usage: weft COMMAND'
expect_refusal 2 'there is no command "wyh"' wyh
expect_refusal 2 'there is no option --colour' why --colour
expect_refusal 2 'there is no option -z' why -zj
expect_refusal 2 'why does not take --watch' why --watch
expect_refusal 2 '--processes needs a value' plan --processes
expect_refusal 2 '"4" is one argument too many' plan 4
expect_refusal 2 'seconds from 0.01 to 3600' fifos --interval nan
