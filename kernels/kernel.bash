# shellcheck shell=bash
exec 9<&0 </dev/null
__cloche_end() { printf '\036%se\n' "$0"; printf '\036%se\n' "$0" >&2; }
__cloche_end
while IFS= read -rd '' -u 9 __cloche_part; do
    [ -z "$__cloche_part" ] || continue
    IFS= read -rd '' -u 9 __cloche_part
    eval "$__cloche_part"
    __cloche_end
done
