# The program knows its own words; where it offers none, a file's name is wanted.
function __evtranalyze_offer
    set -l before (commandline -opc)
    set -l typed (commandline -ct)
    set -l offered ($before[1] --complete $before[2..-1] "$typed" 2>/dev/null)
    if set -q offered[1]
        printf '%s\n' $offered
    else
        __fish_complete_path "$typed"
    end
end
complete -c evtranalyze -f -a '(__evtranalyze_offer)'
