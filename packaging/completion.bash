# shellcheck shell=bash
# Completion for foldry. The options are read from its own help.
_foldry() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --target) choices='generic aarch64 hexagon' ;;
    --format) choices='c alive2 lit smtlib tablegen' ;;
    --simd) choices='portable avx2 avx512' ;;
    --report)
        # With no page to offer, the shell completes any path.
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -X '!*.html' -- "$word")
        return
        ;;
    *)
        if [ "$COMP_CWORD" -eq 1 ]; then
            choices='synth superopt verify audit emit rewrite compile instructions'
        elif [[ $word == -* ]]; then
            choices=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _foldry foldry
