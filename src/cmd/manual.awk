# Makes the C string that manual.c reads, from the Markdown of the manual pages.
# An example is an indented block under EXAMPLES, with the sentence before it.

function emit(line) {
    gsub(/[\\"?]/, "\\\\&", line)
    print "\"  " line "\\n\""
}

function end_example() {
    if (in_block)
        print "\"\\0\""
    in_block = 0
}

FNR == 1 {
    end_example()
    if (NR > 1)
        print "\"\\0\""
    name = FILENAME
    gsub(/.*\/|\.md$/, "", name)
    print "\"" name "\\0\""
}

/^# / { wanted = $0 == "# EXAMPLES" }
!/^    / { end_example() }
!wanted || /^#/ || /^$/ { next }

/^    / {
    in_block = 1
    emit(substr($0, 5))
    next
}

{
    gsub(/`|\*\*|:$/, "")
    emit("# " $0)
}

END {
    end_example()
    print "\"\\0\""
}
