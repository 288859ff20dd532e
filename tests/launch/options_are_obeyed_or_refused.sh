#!/usr/bin/env bash
# mpiexec takes the standard's options and those of other launchers, and refuses what makes no sense.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

say_rank='echo "$WEFT_RANK $0 ${COLOUR:-none} ${SHAPE:-none}"'
crowd=$((2 * $(getconf _NPROCESSORS_ONLN) + 1))
equal "$(count -n $crowd)" $crowd
for spelling in '-np 02' '--n=2 --timeout 60 --' -np2 '--np 2' '-c 2' '-ppn 2' '-perhost 2' '--npernode 2' '-H localhost:2' \
    '-hosts localhost,localhost' '--map-by ppr:2:node' '-launcher fork -hosts a,b' \
    '-n 2 -mca btl ^openib --mca pml ucx --oversubscribe --allow-run-as-root -genvall -iface lo -bind-to core:1 -rmk user'; do
    # shellcheck disable=SC2086 # they are several words
    equal "$(count $spelling)" 2
done
equal "$(count -n 3 -host localhost -arch "$(uname -m)" -memory-alloc-kinds mpi -initial-errhandler MPI_ERRORS_ARE_FATAL)" 3
equal "$(count -n 9 -soft 1,2:16:3)" 8
equal "$(count -soft '12:2:-5, -1' -n 9)" 7
equal "$("$build/bin/mpirun" -n 1 -usize 17 "$member" universe)" 17
equal "$(lines -n 1 "$member" introduce : -n 2 "$member" introduce)" \
    "0 of 3 sum 3 part 0 node 3|1 of 3 sum 3 part 1 node 3|2 of 3 sum 3 part 1 node 3"

# Words and variables arrive as typed.
equal "$(lines -n 1 printf '[%s]' 'a b' '' -n '"' '*' $'\xff\r')" $'[a b][][-n]["][*][\xff\r]'
equal "$(lines -n 1 -env COLOUR 'dark red' sh -c "$say_rank" a : -n 2 -genv SHAPE round sh -c "$say_rank" b)" \
    "0 a dark red round|1 b none round|2 b none round"
equal "$(lines -n 1 -genv 'COLOUR=a=b c' -env SHAPE=flat sh -c "$say_rank" a)" "0 a a=b c flat"
equal "$(lines -n 1 -mca mca_base_env_list 'COLOUR=red;SHAPE=thin' sh -c "$say_rank" a)" "0 a red thin"
export COLOUR=green SHAPE=oval
equal "$(lines -n 1 -envnone sh -c "$say_rank" a : -n 1 -envlist SHAPE sh -c "$say_rank" b : -n 1 sh -c "$say_rank" c)" \
    "0 a none none|1 b none oval|2 c green oval"
equal "$(lines -n 1 -genvexcl COLOUR --prepend-env SHAPE long sh -c "$say_rank" a)" "0 a none long:oval"
unset COLOUR SHAPE
equal "$(lines -n 1 -iface eth7 printenv UCX_NET_DEVICES)" eth7
equal "$(lines -n 2 sh -c 'echo $WEFT_LOCAL_RANK$OMPI_COMM_WORLD_RANK$OMPI_COMM_WORLD_LOCAL_RANK$PMI_RANK$MPI_LOCALRANKID \
    $WEFT_SIZE$WEFT_LOCAL_SIZE$OMPI_COMM_WORLD_SIZE$OMPI_COMM_WORLD_LOCAL_SIZE$PMI_SIZE$MPI_LOCALNRANKS')" "00000 222222|11111 222222"

printf '%s\n' '# Two parts' '-genv SHAPE round' "-n 1 sh -c '$say_rank' 'part one'" '' "-n 1 -env COLOUR blue \\" \
    " sh -c '$say_rank' two # the last" >parts
equal "$(lines -configfile parts)" "0 part one none round|1 two blue round"
printf '\xef\xbb\xbf-n 1 printf %%s. last\r\n' >parts
equal "$("$mpiexec" --app parts)" last.
printf '%s\n' '-x COLOUR=grey' '-mca btl self' >tuning
equal "$(lines -n 1 --tune tuning sh -c "$say_rank" a)" "0 a grey none"

mkdir "my folder" Re=100
printf '#!/bin/sh\necho "$PWD"\n' >"my folder/where"
chmod +x "my folder/where"
equal "$(lines -n 1 -path "/nowhere:my folder" -wdir / where)" /
equal "$(lines -n 1 -wdir "my folder" ./where)" "$PWD/my folder"
equal "$(cd "my folder" && lines -n 1 where)" "$PWD/my folder"
cp "$member" Re=100/app
equal "$("$mpiexec" -n 2 -env A 1 ./Re=100/app introduce | wc -l)" 2

prints "Weft $version" "$mpiexec" --version
prints "usage: mpiexec" "$mpiexec" --help
prints "-genvlist" "$mpiexec" --help-all
refuses "no program" "$mpiexec"
refuses "no program" "$mpiexec" -n 2 true :
refuses "-n lacks a value" "$mpiexec" -n
for bad in 0 -1 two 1.5 '' 99999999999999999999; do
    refuses "-n is \"$bad\"" "$mpiexec" -n "$bad" true
done
refuses "no option --tag-ouput; the nearest is --tag-output" "$mpiexec" --tag-ouput true
refuses "-gdb is not supported. Put the tool before" "$mpiexec" -gdb true
refuses '-bind-to is "cor"' "$mpiexec" -bind-to cor true
refuses '--map-by has "PX"' "$mpiexec" --map-by slot:PX=2 true
refuses '-wdir is "/nope"' "$mpiexec" -wdir /nope true
refuses '-soft has "1:4:0"' "$mpiexec" -n 2 -soft 1:4:0 true
refuses "no count from 1 to 2" "$mpiexec" -n 2 -soft 3:8 true
refuses '-arch is "vax"' "$mpiexec" -arch vax true
refuses "accepts mpi_errors_are_fatal" "$mpiexec" -initial-errhandler mpi_errors_ignore true
refuses '"two words" is not the name' "$mpiexec" -genv "two words" 1 true
refuses "3 ranks for its 2 slots" "$mpiexec" --nooversubscribe -host localhost:2 -n 3 true
refuses 'cannot read the -configfile' "$mpiexec" -configfile absent
echo "-n 1 echo 'unclosed" >parts
refuses "cannot split this line" "$mpiexec" -configfile parts
echo "-configfile parts" >parts
refuses "name itself" "$mpiexec" -configfile parts
equal "$(status_of "$mpiexec" -n 1 no-such-program)" 127
contains "$(<output)" 'found no program "no-such-program"'
equal "$(status_of "$mpiexec" -n 1 ./parts)" 126
refuses "which is no program" env WEFT_LAUNCHER=/nowhere "$mpiexec" true

# One host needs no other launcher.
bare=(env PATH="$(path_with echo)" XDG_CACHE_HOME="$PWD" "$mpiexec")
equal "$("${bare[@]}" -n 1 echo alone)" alone
refuses "found no launcher for other hosts" "${bare[@]}" -host a,b echo

"$mpiexec" --help-as markdown | diff - "$checkout/spec/reference/mpiexec.md" || fail "the manual's page of options is stale"
"$mpiexec" --help-as man >mpiexec.1
MANWIDTH=200 LC_ALL=C man --warnings --local-file mpiexec.1 >manual 2>faults
equal "$(<faults)" ""
contains "$(<manual)" "-outfile-pattern"
