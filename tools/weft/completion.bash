# Completion of the weft command for bash.

_weft() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices
    COMPREPLY=()

    # Bash splits --picture=FILE into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $before in
    -t | --topology | -o | --picture | -H | --html)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "$word")
        return
        ;;
    -p | --processes | -e | --endpoints | -f | --fifos | -i | --interval | -c | --count | -n | --ranks | --seeds | --timeout) return ;;
    esac

    if ((COMP_CWORD == 1)); then
        choices='plan fifos why report top explore run jobs settings ways algorithms --help --version'
    else
        choices='--json --help'
        case ${COMP_WORDS[1]} in
        plan) choices+=' --processes --endpoints --fifos --topology --picture' ;;
        fifos) choices+=' --watch --interval --count --picture' ;;
        why) choices+=' --hosts' ;;
        top) choices+=' --watch --interval --count' ;;
        report) choices+=' --html' ;;
        explore) choices+=' --ranks --seeds --timeout' ;;
        run) choices='--help --ranks-per-process --abi --env --wdir' ;;
        esac
        if [[ ${COMP_WORDS[1]} =~ ^(report|explore|run)$ && $word != -* ]]; then
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -- "$word")
            return
        fi
        if [[ ${COMP_WORDS[1]} =~ ^(fifos|why|top)$ && $word != -* ]]; then
            # Only handles: compgen would expand whatever else a job calls itself.
            choices=$("${1:-weft}" jobs 2>/dev/null | grep -Eo '^[a-z]+ ')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _weft weft
