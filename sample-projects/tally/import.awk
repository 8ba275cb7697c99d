# Reads sources.txt and history.txt, and writes a stream for `git fast-import`. A commit is a set of
# features, and a merge is the union of two, so nothing ever conflicts.

function has(feature) {
    return index(features[branch] " ", " " feature " ") > 0
}

function holds(condition) {
    return condition ~ /^!/ ? !has(substr(condition, 2)) : has(condition)
}

# The lines that an `@each KIND` line stands for.
function repeat(kind, pattern,    text, line, i) {
    for (i = 1; i <= made[kind]; i++) {
        if (!has(kind i))
            continue
        line = pattern
        gsub(/%NAME/, names[kind, i], line)
        gsub(/%VALUE/, values[kind, i], line)
        text = text line "\n"
    }
    return text
}

function render(path,    text, line, wanted, words, i) {
    for (i = 1; i <= length_of[path]; i++) {
        line = template[path, i]
        for (wanted = 1; wanted && match(line, /^@!?[a-z_]+ ?/) && line !~ /^@each /;) {
            split(substr(line, 2), words, " ")
            line = substr(line, RLENGTH + 1)
            wanted = holds(words[1])
        }
        if (wanted && match(line, /^@each [a-z]+ /))
            text = text repeat(substr(line, 7, RLENGTH - 7), substr(line, RLENGTH + 1))
        else if (wanted)
            text = text line "\n"
    }
    gsub(/%LEN/, has("len") ? "len" : "size", text)
    gsub(/%SKIP/, has("remark") ? "skip_remark" : "skip_note", text)
    gsub(/%TOOL/, has("tool") ? "tally" : "sum", text)
    return text
}

function render_module(number,    text, edition, i) {
    for (i = 1; i <= made["tune"]; i++)
        edition += has("tune" i) && values["tune", i] == number
    text = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
    for (i = 1; i <= 25; i++)
        text = text sprintf("\nlong format_%d_%d(char *out, const char *text, size_t size)\n{\n" \
            "    long sum = %d;\n    for (size_t i = 0; i < size && text[i]; i++) {\n" \
            "        if (text[i] == '\\n')\n            sum += strtol(text + i, NULL, 10);\n" \
            "        else if (text[i] > %d)\n            out[i] = text[i] ^ sum;\n" \
            "        else\n            sum += snprintf(out, size, \"%%ld\", sum);\n    }\n" \
            "    return sum;\n}\n", number, i, i == 1 ? edition : i, 40 + i)
    return text
}

function put(path, text) {
    if (text != "")
        printf "M 100644 inline %s\ndata %d\n%s\n", path, length(text), text
}

function commit(message, merged,    i) {
    printf "commit refs/heads/%s\nmark :%d\n", branch, ++commits
    printf "committer The tally project <tally@example.invalid> %d +0000\n", 1600000000 + commits * 86400
    printf "data %d\n%s\n", length(message) + 1, message
    if (tip[branch])
        print "from :" tip[branch]
    if (merged)
        print "merge :" merged
    print "deleteall"
    for (i = 1; i <= n_paths; i++)
        put(paths[i], render(paths[i]))
    for (i = 1; i <= modules; i++)
        put("src/format" i ".c", render_module(i))
    tip[branch] = commits
}

function add(kind, name, value) {
    features[branch] = features[branch] " " kind (++made[kind])
    names[kind, made[kind]] = name
    values[kind, made[kind]] = value
}

# Everyday commits. As in real projects, a few of the modules get most of the changes.
function chore(    n, size, name, module) {
    n = made["unit"] + 1
    size = 10 ^ (int((n - 1) / n_bases) % 4)
    name = prefixes[int((n - 1) / n_bases) % 4 + 1] bases[(n - 1) % n_bases + 1]
    if (++chores % 3 == 1) {
        add("unit", name, size * base_sizes[(n - 1) % n_bases + 1])
        commit("Add the unit " name)
    } else if (chores % 3 == 0) {
        add("doc", names["unit", n - 1], values["unit", n - 1])
        commit("Document the unit " names["unit", n - 1])
    } else if (modules) {
        module = 1 + int(modules * ((chores * 0.618034) % 1) ^ 3)
        add("tune", "", module)
        commit("Tune format" module)
    } else {
        add("example", names["unit", n - 1], values["unit", n - 1])
        commit("Give an example of " names["unit", n - 1])
    }
}

function merge(other,    list, count, i) {
    count = split(features[other], list, " ")
    for (i = 1; i <= count; i++) {
        if (!has(list[i]))
            features[branch] = features[branch] " " list[i]
    }
    commit("Merge branch '" other "'", tip[other])
}

BEGIN {
    split("|deca|hecto|kilo", prefixes, "|")
    n_bases = split("metre yard fathom rod chain furlong cable mile league pace span ell li verst ri", bases)
    split("1000 914 1829 5029 20117 201168 185200 1609344 4828032 762 229 1143 500000 1066800 3927273", base_sizes)
    CONVFMT = "%.0f"
    branch = "main"
}

FNR == NR && /^=== / { path = paths[++n_paths] = $2; next }
FNR == NR { if (path) template[path, ++length_of[path]] = $0; next }

$1 == "on" && !($2 in tip) { tip[$2] = tip[branch]; features[$2] = features[branch] }
$1 == "on" { branch = $2 }
$1 == "chores" { for (left = $2; left > 0; left--) chore() }
$1 == "merge" { merge($2) }
$1 == "tag" { printf "reset refs/tags/%s\nfrom :%d\n\n", $2, tip[branch] }
$1 ~ /^\+/ { features[branch] = features[branch] " " substr($1, 2); sub(/^[^ ]+ +/, ""); commit($0) }
