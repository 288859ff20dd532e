#!/usr/bin/env bash
# mpiexec takes the standard's options, binds sensibly, and refuses what makes no sense.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

# shellcheck disable=SC2016 # the processes expand the variables
{
    say_rank='echo "$PMIX_RANK $0 ${COLOUR:-none} ${SHAPE:-none}"'
    say_folder='echo "$PWD"'
}
mpiexec=$build/bin/mpiexec
unset OMP_NUM_THREADS

lines() {
    "$mpiexec" "$@" | sort | paste -sd '|'
}

count() {
    "$mpiexec" "$@" echo | wc -l
}

crowd=$((2 * $(getconf _NPROCESSORS_ONLN) + 1))
equal "$(count -n $crowd)" $crowd
equal "$(count -np 02)" 2
equal "$(count --n=1 --timeout 60 --)" 1
equal "$(count -ppn 3)" 3
equal "$(count -n 3 -host localhost -arch "$(uname -m)" -memory-alloc-kinds mpi -initial-errhandler MPI_ERRORS_ARE_FATAL)" 3
echo "localhost slots=1" >hosts
equal "$(count -n 2 -file hosts)" 2
contains "$("$mpiexec" --show -n 9 -soft 1,2:16:3 true)" "-n 8 "
contains "$("$mpiexec" --show -soft '12:2:-5, -1' -n 9 true)" "-n 7 "

equal "$(lines -n 1 printf '[%s]' 'a b' '' -n '"' '*')" '[a b][][-n]["][*]'
equal "$(echo typed | lines -n 1 cat)" typed
equal "$(lines -n 1 -env COLOUR 'dark red' sh -c "$say_rank" a : -n 2 -genv SHAPE round sh -c "$say_rank" b)" \
    "0 a dark red round|1 b none round|2 b none round"
printf '%s\n' '# Two parts' "-n 1 sh -c '$say_rank' 'part one'" '' "-n 1 -env COLOUR blue \\" " sh -c '$say_rank' two" >parts
equal "$(lines -configfile parts)" "0 part one none none|1 two blue none"

mkdir "my folder"
printf '#!/bin/sh\n%s\n' "$say_folder" >"my folder/where"
chmod +x "my folder/where"
equal "$(lines -n 1 -path "/nowhere:my folder" -wdir / where)" /
equal "$(lines -n 1 -wdir "my folder" ./where)" "$(realpath "my folder")"

status=0
"$mpiexec" -n 2 sh -c 'exit 42' &>/dev/null || status=$?
equal $status 42

# Together the processes may use every processor, and two of them share some only where the cores cannot be halved.
allowed=(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
all=$("${allowed[@]}")
cores=$(lscpu --parse=core | grep -v '^#' | sort -u | wc -l)
equal "$(lines -n 1 "${allowed[@]}")" "$all"
equal "$("$mpiexec" -n $crowd "${allowed[@]}" | sort -u)" "$all"
equal "$(lines -n 2 --bind-to none "${allowed[@]}")" "$all|$all"
equal "$(OMP_NUM_THREADS=$crowd lines -n 2 "${allowed[@]}")" "$all|$all"
equal "$(taskset -c "${all##*[,-]}" "$mpiexec" -n 2 "${allowed[@]}" | sort -u)" "${all##*[,-]}"
if ((cores % 2 == 0)) && [[ $all == "$(</sys/devices/system/cpu/online)" ]]; then
    contains "$("$mpiexec" --show -n 2 true)" "PE=$((cores / 2)):"
    equal "$("$mpiexec" -n 2 "${allowed[@]}" | sort -u | wc -l)" 2
fi

# Files as other systems and other MPIs write them.
for hosts in $'\xef\xbb\xbflocalhost slots=2\r\n' $'# two\nlocalhost:2\n'; do
    printf %s "$hosts" >hosts
    equal "$(lines -f hosts echo here)" "here|here"
done
printf '\xef\xbb\xbf-n 1 printf %%s. last\r\n' >parts
equal "$("$mpiexec" -configfile parts)" last.
equal "$(WEFT_LAUNCHER=" $("$mpiexec" --show-launcher) " lines -n 1 echo spaced)" spaced
refuses '-wdir is "/nope"' "$mpiexec" -wdir /nope true

prints "Weft $version" "$mpiexec" --version
prints "usage: mpiexec" "$mpiexec" --help
refuses "no program" "$mpiexec"
refuses "no program" "$mpiexec" -n 2 true :
refuses "-n lacks a value" "$mpiexec" -n
for bad in 0 -1 two 1.5 '' 99999999999999999999; do
    refuses "-n is \"$bad\"" "$mpiexec" -n "$bad" true
done
refuses '-soft has "1:4:0"' "$mpiexec" -n 2 -soft 1:4:0 true
refuses "no count from 1 to 2" "$mpiexec" -n 2 -soft 3:8 true
refuses '-arch is "vax"' "$mpiexec" -arch vax true
refuses "accepts mpi_errors_are_fatal" "$mpiexec" -initial-errhandler mpi_errors_ignore true
refuses '"two words" is not the name' "$mpiexec" -genv "two words" 1 true
refuses 'cannot read the -configfile' "$mpiexec" -configfile absent
echo "-n 1 echo 'unclosed" >parts
refuses "cannot split this line" "$mpiexec" -configfile parts
refuses no-such-program "$mpiexec" -n 1 no-such-program
refuses "which is no program" env WEFT_LAUNCHER=/nowhere "$mpiexec" true
refuses "found no launcher" env -u WEFT_LAUNCHER PATH="$(path_with bash)" XDG_CACHE_HOME="$PWD" "$mpiexec" -n 1 true
