#!/usr/bin/env bash
# The peer: a shell loop around `claude`. It is given its best case: short prompts, with the request and the last review
# inline, and the review taken from standard output. Arguments go to claude.
set -euo pipefail

ask() { claude -p --model "$MODEL" --permission-mode dontAsk "$@"; }

review=""
for round in 1 2 3 4 5; do
    printf 'Implement this request, and fix any findings below it. Test with `%s`.\n\n%s\n\n%s\n' \
        "$CHECK" "$REQUEST" "$review" | ask "$@" --allowedTools Bash,Read,Write,Edit
    git add -A
    git commit -qm "Round $round"
    review=$(printf 'Review the change since %s against this request. Test with `%s`. Answer with ## Must Fix, ## Should Fix and ## Nitpicks.\n\n%s\n' \
        "$BASE" "$CHECK" "$REQUEST" | ask "$@" --allowedTools Bash,Read)
    grep -q '^### ' <<<"$review" || exit 0
done
exit 1
