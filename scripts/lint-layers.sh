#!/usr/bin/env bash
# Checks the shape of the C sources under the current folder, and names each breach.
#
#   lint-layers.sh 'FOLDER LAYER...'...
#
# - A file includes only common/, and its own tool's layers up to its own. One that lies directly in
#   a tool's folder comes after all layers.
# - No files include each other in a circle, counting a .c and its .h as one.
# - No two types have the same tag, but for each tool's own `struct settings`.
set -euo pipefail

mapfile -t files < <(find "${@%% *}" -name '*.[ch]' -o -name '*.cu' | sort)
status=0

awk -v folders="$(printf '%s;' "$@")" '
    function complain(message) {
        print FILENAME ":" FNR ": " message
        failed = 1
    }
    function folder_of(path) {
        sub("/?[^/]*$", "", path)
        return path
    }
    function tool_of(path) {
        sub("/.*", "", path)
        return path
    }
    BEGIN {
        for (i = split(folders, rows, ";") - 1; i > 0; i--) {
            count = split(rows[i], words, " ")
            rank[words[1]] = count + 1
            for (k = 2; k <= count; k++)
                rank[words[1] "/" words[k]] = k
        }
    }
    FNR == 1 && !(folder_of(FILENAME) in rank) {
        complain(folder_of(FILENAME) " is not a layer that its makefile lists")
        nextfile
    }
    /^# *include *"/ {
        split($0, parts, "\"")
        from = folder_of(FILENAME)
        to = folder_of(parts[2])
        if (!(to in rank))
            complain("name " parts[2] " by its path from the top, in a listed layer")
        else if (tool_of(to) == tool_of(from) ? rank[to] > rank[from] : tool_of(to) != "common")
            complain(from " may not include " parts[2])
    }
    match($0, /(struct|union|enum) [a-z_0-9]+ \{/) {
        split(substr($0, RSTART, RLENGTH), words, " ")
        tag = words[2] == "settings" ? tool_of(FILENAME) " settings" : words[2]
        if (tag in defined)
            complain(words[2] " is also the name of a type in " defined[tag])
        defined[tag] = FILENAME
    }
    END { exit failed }' "${files[@]}" || status=1

# tsort names the members of each circle.
awk -F '"' '/^# *include *"/ { print FILENAME, $2 }' "${files[@]}" |
    sed -E 's/\.(c|h|cu)( |$)/\2/g' | tsort >/dev/null || status=1
exit "$status"
