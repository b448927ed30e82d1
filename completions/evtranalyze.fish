# The program knows its own words; where it offers none, a file's name is wanted.
function __evtranalyze_offer
    set -l before (commandline -opc)
    set -l program (string replace -r '^~/' "$HOME/" -- $before[1])
    set -l typed (commandline -ct)
    set -l option (string match -r -- '^--[^=]+=' "$typed")
    if set -q option[1]
        set -a before (string trim -r -c = -- $option)
        set typed (string replace -- $option '' $typed)
    end
    set -l offered
    if command -q $program
        set offered ($program --complete $before[2..-1] "$typed" 2>/dev/null)
    end
    set -q offered[1]; or set offered (__fish_complete_path "$typed")
    string join \n -- "$option"$offered
end
complete -c evtranalyze -f -a '(__evtranalyze_offer)'
