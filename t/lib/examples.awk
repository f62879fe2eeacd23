# Prints the examples of a Markdown page as a shell script.  They are
#
# - in a manual page, the indented blocks under EXAMPLES;
# - blocks fenced as sh.  One that starts with #! is saved instead, under the
#   last NAME.sh before it;
# - in a table's column "Efflux", each cell that starts with a flux command.
#
# An indented block that starts with a prompt shows output too, which is left out.

function trimmed(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

/^```/ {
    if (saving)
        print "END-OF-FILE\nchmod +x " script
    fence = fence ? "" : $0
    opened = FNR
    saving = 0
    next
}

fence == "```sh" && FNR == opened + 1 && /^#!/ {
    print "cat >" script " <<\\END-OF-FILE"
    saving = 1
}

fence == "```sh" { print }
fence { next }

match($0, /[a-z]+\.sh/) { script = substr($0, RSTART, RLENGTH) }

/^# / { in_examples = $0 == "# EXAMPLES" }
!/^    / { has_output = continued = 0 }
in_examples && /^    / {
    prompted = sub(/^    \$ /, "")
    has_output = has_output || prompted
    if (prompted || continued || !has_output) {
        print
        continued = /\\$/
    }
}

!/^\|/ { column = 0 }
/^\|/ {
    count = split($0, cells, "|")
    if (column && split(cells[column], spans, "`") > 2 &&
        trimmed(spans[1]) == "" && spans[2] ~ /^(FLUX_[^ ]* )?flux /)
        print spans[2]
    for (i = 1; i <= count; i++)
        if (trimmed(cells[i]) == "Efflux")
            column = i
}
